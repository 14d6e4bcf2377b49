package predict_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func TestThePredictedTimelinePausesOnTheSameTick(t *testing.T) {
	for _, link := range []string{"wifi", "mobile"} {
		inMatch(t, named(t, link), predict.Options{}, func(m *match) {
			m.play(10*time.Second, nil)
			m.loop.OnRestart(func() { m.Error("restarted") })
			m.ticks, m.missing = 0, 0
			for range 10 {
				last, err := m.host.Host().Pause()
				must(m, err)
				m.play(3*time.Second, nil)
				if s := m.loop.Timing(); s.Position != (netclock.Position{Tick: last, Fraction: 1}) || s.Interpolated.Tick >= last {
					m.Errorf("%s: %v, want a pause at %d", link, s, last)
				}
				must(m, m.host.Host().Resume())
				m.play(3*time.Second, nil)
			}
			if m.missing*100 > m.ticks {
				m.Errorf("%s: %d of %d inputs were late", link, m.missing, m.ticks)
			}
		})
	}
}

func TestAPredictionThatRanPastAPauseReturns(t *testing.T) {
	inMatch(t, rtt(400*ms), predict.Options{}, func(m *match) {
		m.play(5*time.Second, nil)
		m.client.OnJump(func(j netclock.Jump) { m.Errorf("the clock heard in time, but jumped: %v", j) })
		m.path.Cut(700 * ms)
		last, _ := m.host.Host().Pause()
		if m.play(3*time.Second, nil); m.loop.Timing().Tick != last || m.predicted[last+1] == 0 {
			m.Errorf("%v, want a return to %d", m.loop.Timing(), last)
		}
	})
}

func TestSlowMotionKeepsBothTimelinesSmoothAndFed(t *testing.T) {
	for _, link := range []string{"wifi", "mobile"} {
		inMatch(t, named(t, link), predict.Options{}, func(m *match) {
			m.play(20*time.Second, nil)
			must(m, m.host.Host().SetScale(0.25))
			m.play(1100*ms, nil)
			m.client.Advance()
			ahead, behind := m.loop.Times()
			last := time.Now()
			m.ticks, m.missing = 0, 0
			m.play(10*time.Second, func() {
				nowAhead, nowBehind := m.loop.Times()
				_, _, _, fed := m.snapshots.Between(m.loop.Timing().Interpolated)
				for _, step := range []time.Duration{nowAhead - ahead, nowBehind - behind} {
					if speed := float64(step) / float64(time.Since(last)); math.Abs(speed-0.25) > 0.01 || !fed {
						m.Fatalf("%s: a speed of %v; fed: %v; %v", link, speed, fed, m.loop.Timing())
					}
				}
				ahead, behind, last = nowAhead, nowBehind, time.Now()
			})
			if m.missing > 2 || m.ticks < 149 || m.ticks > 151 {
				m.Errorf("%s: %d of %d inputs were late", link, m.missing, m.ticks)
			}
		})
	}
}

func TestCallbacksFireOnceOnTheirTimeline(t *testing.T) {
	inMatch(t, rtt(200*ms), predict.Options{}, func(m *match) {
		var calls []string
		note := func(name string, now func() netclock.Tick) func(netclock.Tick) {
			return func(late netclock.Tick) { calls = append(calls, fmt.Sprint(name, now()-late, late > 0)) }
		}
		for _, tick := range []netclock.Tick{120, 240} {
			m.client.Schedule(tick, note("clock", m.client.Tick))
			m.loop.Schedule(predict.Predicted, tick, note("predicted", func() netclock.Tick { return m.loop.Timing().Tick }))
			m.loop.Schedule(predict.Interpolated, tick, note("interpolated", func() netclock.Tick { return netclock.Tick(m.loop.Timing().Interpolated.Float()) }))
		}
		m.hostLoop.Schedule(predict.Predicted, 60, note("host", m.host.Tick))
		m.play(3*time.Second, nil)
		linktest.Play(3*time.Second, nil, m.host)
		m.play(time.Second, nil)
		const want = "host60 false, predicted120 false, clock120 false, interpolated120 false, clock240 true, interpolated240 true, predicted240 true"
		if got := strings.Join(calls, ", "); got != want {
			m.Errorf("got %s", got)
		}
	})
}

func TestASuccessorTakesInputs(t *testing.T) {
	inMatch(t, rtt(80*ms), predict.Options{}, func(m *match) {
		m.play(2*time.Second, nil)
		successor, inputs := m.client, m.inputs
		m.link = linktest.CloseLater(m, netsim.NewHost())
		m.host.Stop()
		must(m, successor.Handover(m.link))
		m.host, m.conn = successor, linktest.CloseLater(m, m.link.Connect(m.path))
		m.startClient(predict.Options{})
		m.play(2*time.Second, nil)
		if tick := successor.Tick(); inputs.From(m.conn.ID(), tick).Missing || inputs.From(netclock.HostID, tick).Missing {
			m.Error("an input is missing")
		}
	})
}
