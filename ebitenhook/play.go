package ebitenhook

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// inputIsPredicted reports whether presses go to the predicted timeline, and not to the clock's ticks.
func (h *Hook) inputIsPredicted() bool {
	return h.prediction != nil && h.clock.InMatch() && !h.clock.IsHost()
}

// isPlaying reports whether the timeline that presses go to is moving.
// The predicted one pauses and resumes before the clock does.
func (h *Hook) isPlaying() bool {
	if !h.inputIsPredicted() {
		return h.clock.Scale() > 0
	}
	now, _ := h.prediction.TimesIn(0)
	soon, _ := h.prediction.TimesIn(time.Millisecond)
	return soon > now
}

// progress returns how far the timeline that presses go to has come, in ticks from any origin.
func (h *Hook) progress() float64 {
	if !h.inputIsPredicted() {
		return float64(h.clock.LocalTick())
	}
	rate := h.clock.Rate()
	predicted, _ := h.prediction.Times()
	// Inputs are read at least the input delay ahead of the clock, and so for a while into the predicted pause.
	delayed := h.clock.Time() + rate.Duration(netclock.Tick(h.prediction.Options().InputDelay))
	return rate.Position(max(predicted, delayed)).Float()
}
