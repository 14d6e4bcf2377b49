package main

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A unityGame models Unity's rules on this library. It draws the other ship two ticks behind the mean arrival of a snapshot.
type unityGame struct {
	*plainGame
	transit time.Duration
}

func newUnityGame(s seat) game {
	return unityGame{wireGame(s, &predict.Options{PeekInPartialTicks: true, Slack: 2}), s.link.Down.Delay + s.link.Down.Jitter}
}

func (g unityGame) draw() picture {
	f := g.hook.BeginDraw()
	rate := g.clock.Rate()
	behind := g.clock.TimeIn(0) - g.transit - rate.Duration(2)
	return picture{own: g.drawOwn(f), other: g.drawOther(rate.Position(behind))}
}
