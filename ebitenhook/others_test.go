package ebitenhook_test

import (
	"math"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func TestTheOthersAreDrawnAsSmoothlyOnAHostAsOnAClient(t *testing.T) {
	for _, s := range []seating{
		{rate: 60, every: 3, hertz: 60},
		{rate: 60, every: 3, hertz: 144},
		{rate: 30, every: 1, hertz: 144},
		{rate: 30, every: 4, hertz: 75},
		{link: "lan", rate: 60, every: 3, hertz: 60},
	} {
		atTable(t, s, func(g *table) {
			g.play(6*time.Second, g.hertz)
			var drawn []float64
			g.onDraw = func(f ebitenhook.Frame) { drawn = append(drawn, g.others(f)) }
			g.play(4*time.Second, g.hertz)
			g.wantSteps(drawn, g.ticksPerDraw())
			lag := g.host.TimeIn(0) - time.Duration(drawn[len(drawn)-1]/float64(g.rate)*float64(time.Second))
			g.Logf("drawn %v late", lag.Round(time.Millisecond))
			if lag > g.host.Rate().Duration(g.every+1)+50*time.Millisecond {
				g.Error("want no more than the snapshots' interval needs")
			}
		})
	}
}

func TestTheOthersAreDrawnToTheEndOfAMatch(t *testing.T) {
	for _, s := range []seating{
		{link: "wifi", rate: 60, every: 1, hertz: 60},
		{link: "far", rate: 60, every: 3, hertz: 144},
		{link: "lan", rate: 30, every: 2, hertz: 144},
	} {
		atTable(t, s, func(g *table) {
			last := netclock.Tick(10 * g.rate)
			g.host.OnTick(func(s netclock.Step) {
				if s.Tick == last {
					must(g, g.host.Host().EndMatch())
				}
			})
			g.play(9*time.Second, g.hertz)
			calls := 0
			g.loop.Schedule(predict.Interpolated, last-1, func(netclock.Tick) { calls++ })
			var shown, least, worst float64
			g.onDraw = func(f ebitenhook.Frame) {
				if shown > 0 {
					step := (f.Interpolated.Float() - shown) / g.ticksPerDraw()
					least, worst = min(least, step), max(worst, step)
				}
				shown = f.Interpolated.Float()
			}
			g.play(3*time.Second, g.hertz)
			g.Logf("%d calls, steps of %.2f to %.2f, at rest on %.2f of %d", calls, least, worst, shown, last)
			if calls != 1 || least < 0 || worst > 1.5 || math.Abs(shown-float64(last)) > 1 {
				g.Error("want one call, no leap, and the end of the match")
			}
		})
	}
}
