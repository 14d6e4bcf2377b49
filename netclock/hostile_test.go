package netclock_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A liar answers pings with well-formed nonsense, and now and then with the same nonsense for a while.
type liar struct {
	random *rand.Rand
	host   uint32
	offset time.Duration
	line   timeline.Timeline
}

func (l *liar) time() time.Duration {
	return time.Duration(l.random.Int64N(int64(2*timeline.MaxTime))-int64(timeline.MaxTime)) >> l.random.IntN(50)
}

func (l *liar) answer(ping wire.Status, now time.Duration) []byte {
	switch r := l.random; r.IntN(40) {
	case 0:
		l.host++
	case 1, 2:
		l.offset = l.time()
	case 3, 4:
		l.line = timeline.Timeline{Version: l.line.Version + 1, Match: r.Uint64N(3), Rate: 1 + r.IntN(1000), Running: r.IntN(5) > 0}
		l.line.Segments = []timeline.Segment{{Start: l.time(), Sim: l.time().Abs(), Scale: []float64{0, 0.01, 1, 10, math.NaN()}[r.IntN(5)]}}
	case 5:
		ping.Seq += r.Uint32N(3)
	case 6, 7:
		now = l.time()
	}
	m := wire.Message{Kind: wire.KindPong, Host: l.host, Pong: wire.Pong{Client: ping.Client, Seq: ping.Seq, Time: now + l.offset}, Timeline: &l.line}
	return m.Append(nil)
}

func FuzzALyingHostCannotCrashOrHangAClient(f *testing.F) {
	for seed := range uint64(6) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		inWorld(t, netclock.Config{}, func(w *world) {
			w.host.Stop()
			l, start := liar{random: rand.New(rand.NewPCG(seed, 8))}, time.Now()
			l.line = timeline.Timeline{Version: 1, Rate: 30, Running: true, Segments: []timeline.Segment{{Scale: 1}}}
			_, err := w.link.Attach(func(from netclock.PeerID, channel netclock.Channel, data []byte) {
				if m, err := wire.Decode(data); err == nil && channel == netclock.ClockChannel && m.Kind == wire.KindPing {
					_ = w.link.SendDatagram(from, channel, l.answer(m.Status, time.Since(start))) // it may have left
				}
			})
			must(w, err)
			client := w.join(netclock.Config{NeverSkip: seed%2 == 1}, rtt(20*ms))
			loop, err := predict.New(client.Clock, nil)
			must(w, err)
			w.each = func() {
				if s := client.Stats(); !(s.Stretch > 0.79 && s.Stretch < 1.26) || loop.Timing().Index > 2003 || !(client.TickFactor() >= 0) {
					w.Fatalf("%+v; %v", s, loop.Timing())
				}
			}
			if w.play(time.Minute); client.mostPerFrame > 8*timeline.MaxScale {
				w.Errorf("%d ticks in a frame", client.mostPerFrame)
			}
		})
	})
}

func TestPeersCannotFloodTheLog(t *testing.T) {
	inWorld(t, netclock.Config{MismatchAction: netclock.MismatchWarn}, func(w *world) {
		for range 30 {
			w.join(netclock.Config{TickRate: 20}, rtt(20*ms))
			w.play(500 * ms)
		}
		want(w, "warnings in 15 s", strings.Count(w.host.log.String(), "\n"), 2)
	})
}

func TestAThousandMatchesRunInOneProcess(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		var ticks, wanted atomic.Int64
		done := make(chan error)
		for n := range 1000 {
			rate := 10 + n%50
			clock := linktest.Start(w, netclock.Config{TickRate: rate, SuppressOfflineWarning: true}, netclock.Offline())
			clock.OnTick(func(s netclock.Step) {
				if ticks.Add(1); s.Tick == netclock.Tick(rate) {
					clock.Stop()
				}
			})
			wanted.Add(int64(rate))
			go func() { done <- clock.Run(w.Context()) }()
		}
		start := time.Now()
		for range 1000 {
			must(w, <-done)
		}
		want(w, "ticks", ticks.Load(), wanted.Load())
		wantNear(w, "time", time.Since(start), time.Second, ms)
	})
}
