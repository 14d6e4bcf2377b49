package ebitenhook

import (
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock"
)

// A Frame is the instant that one Draw shows: Factor of the way from Tick-1 to Tick.
//
// Under SyncWithFPS it trails the clock by one tick. Under a fixed TPS it trails
// by an Update more, so Tick may be older than the clock's: a [Value] keeps the
// states that this takes. It never passes the newest tick, and goes back only at a jump.
type Frame struct {
	Tick   netclock.Tick
	Factor float64 // in [0, 1]
	// Time is the same instant in simulation time, for whatever is a function of time alone.
	Time time.Duration

	// Predicted is the instant shown of the predicted timeline, and Interpolated the one
	// to sample snapshots at. On a host both are Tick and Factor. The same goes for a client
	// without Options.Prediction, where no snapshot is then ever new enough to blend toward.
	Predicted, Interpolated netclock.Position
}

// BeginDraw returns the frame to draw. Call it once, at the top of Draw.
func (h *Hook) BeginDraw() Frame {
	busy := h.frames.beginDraw()
	if !h.clock.InMatch() {
		still := netclock.Position{Tick: h.clock.Tick(), Fraction: 1}
		return Frame{still.Tick, 1, h.clock.Time(), still, still}
	}
	rate, now := h.clock.Rate(), h.clock.Time()
	var back time.Duration // 0 stands for the instant of the last Update
	if tps := ebiten.TPS(); tps > 0 {
		// The last Update is at most this old, with Ebitengine's tolerance. Going back by
		// the time spent in Update, too, keeps the ticks' own work out of the motion.
		update := time.Second / time.Duration(tps)
		back = update + update/16 + busy
		now = h.clock.TimeIn(-back)
	}
	at := h.ticks.draw(now-rate.TickLength(), rate)
	position := rate.Position(at)
	f := Frame{position.Tick, position.Fraction, at, position, position}
	if h.prediction != nil && !h.clock.IsHost() {
		f.Predicted, f.Interpolated = h.drawPrediction(back, busy)
	}
	return f
}
