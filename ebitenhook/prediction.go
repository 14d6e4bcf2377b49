package ebitenhook

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func (h *Hook) followPrediction(loop *predict.Loop) {
	h.prediction = loop
	loop.OnRestart(func() {
		h.predicted.restart()
		h.interpolated = 0
	})
	loop.OnStep(func(predict.Timing) { h.noteStep() })
}

// noteStep gives the running step to its track, once, and reports whether there is one.
func (h *Hook) noteStep() bool {
	s := h.prediction.Timing()
	if s.InStep && s.Index != h.stepIndex {
		h.stepIndex = s.Index
		h.predicted.step(float64(s.From), s.Float())
	}
	return s.InStep
}

// drawPrediction reads both timelines. The interpolated one has no steps to wait for, so it does not trail.
func (h *Hook) drawPrediction(back, busy time.Duration) (predicted, interpolated netclock.Position) {
	rate := h.clock.Rate()
	ahead, behind := h.prediction.Times()
	if back > 0 {
		ahead, _ = h.prediction.TimesIn(-back)
		_, behind = h.prediction.TimesIn(-busy)
	}
	trail := rate.TickLength()
	if !h.prediction.Options().NoPartialTicks {
		trail /= 20 // the steps round a fraction this small to nothing
	}
	h.interpolated = max(h.interpolated, behind)
	return rate.Position(h.predicted.draw(ahead-trail, rate)), rate.Position(h.interpolated)
}
