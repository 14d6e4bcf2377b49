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
// In a pause, and after a match, it comes to rest on the last tick.
type Frame struct {
	Tick   netclock.Tick
	Factor float64 // in [0, 1]
	// Time is the same instant in simulation time, for whatever is a function of time alone.
	Time time.Duration

	// Predicted is the instant shown of the predicted timeline, and Interpolated the one
	// to sample snapshots at. On a host both are Tick and Factor, but Interpolated waits for the host's own
	// Snapshots if those are more than a tick apart. Without Options.Prediction both are Tick and Factor too.
	Predicted, Interpolated netclock.Position
}

// BeginDraw returns the frame to draw. Call it once, at the top of Draw.
func (h *Hook) BeginDraw() Frame {
	busy := h.frames.beginDraw()
	now := h.now()
	if scale := h.clock.Scale(); scale > 0 {
		h.lastScale = scale
	}
	glide := time.Duration(float64(now.Sub(h.drawnAt)) * h.lastScale)
	h.drawnAt = now
	h.draws++

	var f Frame
	if h.clock.InMatch() {
		f = h.frame(busy, glide)
	} else {
		f = h.frameAfterMatch(busy, glide)
	}
	if h.prediction != nil {
		h.view = f.Interpolated
		h.prediction.SetView(h.view)
	}
	return f
}

// frameAfterMatch lets each timeline come to rest on its last step.
func (h *Hook) frameAfterMatch(busy, glide time.Duration) Frame {
	rate := h.clock.Rate()
	at, position := h.clock.Time(), netclock.Position{Tick: h.clock.Tick(), Fraction: 1}
	if h.ticks.steps > 0 {
		at = h.ticks.draw(0, glide, rate)
		position = rate.Position(at)
	}
	f := Frame{position.Tick, position.Fraction, at, position, position}
	switch {
	case h.prediction == nil:
	case h.prediction.Timing().Interpolated != (netclock.Position{}): // a client's plays on to the end
		f.Predicted, f.Interpolated = rate.Position(h.predicted.draw(at, glide, rate)), h.drawInterpolated(busy)
	case h.ticks.steps > 0:
		f.Interpolated = h.showInterpolated(min(at, h.interpolated+glide))
	}
	return f
}

// frame is given how far a timeline that has just stopped may glide.
func (h *Hook) frame(busy, glide time.Duration) Frame {
	rate, now := h.clock.Rate(), h.clock.Time()
	var back time.Duration // 0 stands for the instant of the last Update
	if tps := ebiten.TPS(); tps > 0 {
		// The last Update is at most this old, with Ebitengine's tolerance. Going back by
		// the time spent in Update, too, keeps the ticks' own work out of the motion.
		update := time.Second / time.Duration(tps)
		back = update + update/16 + busy
		now = h.clock.TimeIn(-back)
	}
	ticksGlide := glide
	if !h.clock.Paused() {
		ticksGlide = 0
	}
	at := h.ticks.draw(now-rate.TickLength(), ticksGlide, rate)
	position := rate.Position(at)
	f := Frame{position.Tick, position.Fraction, at, position, position}
	switch {
	case h.prediction == nil:
	case h.clock.IsHost():
		_, behind := h.prediction.Times()
		if back > 0 {
			_, behind = h.prediction.TimesIn(-back)
		}
		f.Interpolated = h.showInterpolated(min(at, behind))
	default:
		f.Predicted, f.Interpolated = h.drawPredicted(back, glide), h.drawInterpolated(busy)
	}
	return f
}
