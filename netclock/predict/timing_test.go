package predict_test

import (
	"math"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func TestAStepsTimingCoversJustItsShareOfATick(t *testing.T) {
	inMatch(t, rtt(80*ms), predict.Options{}, func(m *match) {
		partials := 0
		m.loop.OnStep(func(s predict.Timing) {
			if s.Partial {
				partials++
			}
			if !s.InStep || s != m.loop.Timing() || math.Abs(60*s.Delta.Seconds()-s.Fraction) > 1e-6 || math.Abs(float64(s.Physics)-s.Fraction) > 1e-6 {
				m.Fatalf("%v: Delta %v, Physics %v", s, s.Delta, s.Physics)
			}
		})
		if m.play(2*time.Second, nil); partials < 100 {
			m.Errorf("%d partial steps", partials)
		}
	})
}

func TestTheTimingBetweenFramesDescribesTheLastFrame(t *testing.T) {
	inMatch(t, rtt(80*ms), predict.Options{}, func(m *match) {
		m.play(2*time.Second, nil)
		m.play(time.Second, func() {
			s := m.loop.Timing()
			_, behind := m.loop.Times()
			if s.Partial != (s.Fraction < 1) || s.Batch != 1 || math.Abs(s.Interpolated.Float()-60*behind.Seconds()) > 1e-4 {
				m.Fatalf("%v, interpolating at %v", s, behind)
			}
		})
		time.Sleep(100 * ms)
		if m.client.Advance(); m.loop.Timing().Batch < 6 || m.loop.Timing().Batch > 8 {
			m.Errorf("after a frame of six or seven ticks: %v", m.loop.Timing())
		}
	})
}

func TestAHostsTimingHasItsBatchesAndItsCatchingUp(t *testing.T) {
	var now linktest.ManualTime
	config := netclock.Config{TickRate: 10, MaxTicksPerFrame: 2, MaxBatch: 2, Now: now.Now, SuppressOfflineWarning: true}
	clock := linktest.Start(t, config, netclock.Offline())
	loop, err := predict.New(clock, nil)
	must(t, err)
	var got []string
	clock.OnTick(func(netclock.Step) { got = append(got, loop.Timing().String()) })
	now.Add(300 * ms)
	clock.Advance()
	const rest = ", lead 0s, delay 0s"
	if len(got) != 2 || got[0] != "tick 2 batch 2 catch-up, interpolated 2"+rest || got[1] != "tick 3, interpolated 3"+rest {
		t.Errorf("got %q", got)
	}
}
