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
}

// BeginDraw returns the frame to draw. Call it once, at the top of Draw.
func (h *Hook) BeginDraw() Frame {
	busy := h.frames.beginDraw()
	if !h.clock.Ticking() {
		return Frame{Tick: h.clock.Tick(), Factor: 1, Time: h.clock.Time()}
	}
	rate, now := h.clock.Rate(), h.clock.Time()
	if tps := ebiten.TPS(); tps > 0 {
		// The last Update is at most this old, with Ebitengine's tolerance. Going back by
		// the time spent in Update, too, keeps the ticks' own work out of the motion.
		update := time.Second / time.Duration(tps)
		now = h.clock.TimeIn(-update - update/16 - busy)
	}
	at := h.ticks.draw(now-rate.TickLength(), rate)
	position := rate.Position(at)
	return Frame{Tick: position.Tick, Factor: position.Fraction, Time: at}
}
