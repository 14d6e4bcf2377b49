package ebitenhook_test

import (
	"math"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/ebitenhook"
)

func TestAShotIsJudgedByTheDrawBeforeItsPress(t *testing.T) {
	for _, s := range []seating{
		{link: "broadband", rate: 30, every: 1, hertz: 60},
		{link: "awful", rate: 30, every: 2, hertz: 60},
		{link: "far", rate: 20, every: 1, hertz: 144},
		{link: "wifi", rate: 60, every: 3, hertz: 144, delay: 4},
		{rate: 30, every: 1, hertz: 60},
		{rate: 60, every: 3, hertz: 144},
		{rate: 20, every: 2, hertz: 144, delay: 3},
	} {
		atTable(t, s, func(g *table) {
			g.play(5*time.Second, g.hertz)
			var shown float64
			g.onDraw = func(f ebitenhook.Frame) { shown = f.Interpolated.Float() }
			seen := map[shot]float64{}
			next := time.Now().Add(100 * time.Millisecond)
			g.button = ebitenhook.NewButton(g.hook, func() ebitenhook.Reading {
				if time.Now().Before(next) {
					return ebitenhook.Reading{}
				}
				next = next.Add(137 * time.Millisecond)
				number := len(seen) + 1
				seen[shot(number)] = shown
				return ebitenhook.Reading{Pressed: true, X: number}
			})
			g.play(10*time.Second, g.hertz)
			var worst float64
			for number, view := range g.views {
				worst = max(worst, math.Abs(view.Float()-seen[number]))
			}
			g.Logf("%d shots, off by %.1f ms at worst", len(g.views), 1000*worst/float64(g.rate))
			if len(g.views) < 65 || worst > g.ticksPerDraw() {
				g.Error("want all of them, within a frame")
			}
		})
	}
}
