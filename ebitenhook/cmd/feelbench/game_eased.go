package main

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/predict"
)

// An easedGame is the plain one with the calls of the manual's page on feel.
type easedGame struct{ *plainGame }

func newEasedGame(s seat) game {
	g := wireGame(s, nil)
	g.own.Ease(teleport)
	g.other.Smooth(predict.Motion[float64]{
		Blend:    lerp,
		Distance: func(a, b float64) float64 { return math.Abs(a - b) },
		Teleport: teleport,
	})
	return easedGame{g}
}

func (g easedGame) draw() picture {
	f := g.hook.BeginDraw()
	return picture{own: g.drawOwn(f), other: sprite{g.other.At(f.Interpolated), f.Interpolated.Float()}}
}
