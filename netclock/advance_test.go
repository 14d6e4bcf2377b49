package netclock_test

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestAdvanceAllocatesNothing(t *testing.T) {
	clock, ticks := newManual(t, netclock.Config{}), 0
	clock.OnTick(func(netclock.Step) { ticks++ })
	want(t, "allocations", testing.AllocsPerRun(99, func() { clock.after(100 * ms) }), 0)
	want(t, "ticks", ticks, 300)
}

// BenchmarkAdvance reports Advance's cost over that of a bare accumulator loop, taken in turns.
func BenchmarkAdvance(b *testing.B) {
	link := linktest.CloseLater(b, netsim.NewHost())
	host := linktest.Start(b, netclock.Config{}, link)
	client := linktest.Start(b, netclock.Config{}, linktest.CloseLater(b, link.Connect(nil)))
	linktest.Until(b, "sync", func() bool { client.Advance(); return client.Synced() })
	for name, clock := range map[string]*netclock.Clock{"host": host, "client": client} {
		b.Run(name, func(b *testing.B) {
			const frames = 1000
			var ours, bare, accumulated time.Duration
			last := time.Now()
			b.ReportAllocs()
			for b.Loop() {
				start := time.Now()
				for range frames {
					clock.Advance()
				}
				middle := time.Now()
				for range frames {
					now := time.Now()
					accumulated, last = accumulated+now.Sub(last), now
					for accumulated >= time.Second/30 {
						accumulated -= time.Second / 30
					}
				}
				ours, bare = ours+middle.Sub(start), bare+time.Since(middle)
			}
			b.ReportMetric(float64(ours)/float64(b.N*frames), "ns/op")
			b.ReportMetric(float64(ours)/float64(bare), "x-bare")
		})
	}
}
