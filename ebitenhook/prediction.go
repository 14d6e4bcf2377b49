package ebitenhook

import (
	"math"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// followPrediction takes nil for a loop that is not in use for now.
func (h *Hook) followPrediction(loop *predict.Loop) {
	if h.prediction = loop; loop == nil || loop == h.followed {
		return
	}
	h.followed = loop
	loop.OnRestart(h.restartPrediction)
	h.clock.OnStop(h.restartPrediction)
	loop.OnStep(func(predict.Timing) { h.noteStep() })
}

func (h *Hook) restartPrediction() {
	h.predicted.restart()
	h.interpolated, h.view = math.MinInt64, netclock.Position{}
}

// noteStep gives the running step to its track, once, and reports whether there is one.
func (h *Hook) noteStep() bool {
	s := h.followed.Timing()
	if s.InStep && s.Index != h.stepIndex {
		h.stepIndex = s.Index
		h.predicted.step(float64(s.From), s.Float())
	}
	return s.InStep
}

func (h *Hook) drawPredicted(back, glide time.Duration) netclock.Position {
	rate := h.clock.Rate()
	ahead, _ := h.prediction.Times()
	if back > 0 {
		ahead, _ = h.prediction.TimesIn(-back)
	}
	trail := rate.TickLength()
	if !h.prediction.Options().NoPartialTicks {
		trail /= 20 // the steps round a fraction this small to nothing
	}
	// The predicted timeline pauses before the clock does.
	now, _ := h.prediction.TimesIn(0)
	if soon, _ := h.prediction.TimesIn(time.Millisecond); soon != now {
		glide = 0
	}
	return rate.Position(h.predicted.draw(ahead-trail, glide, rate))
}

// drawInterpolated does not trail, since that timeline has no steps to wait for.
func (h *Hook) drawInterpolated(busy time.Duration) netclock.Position {
	_, behind := h.prediction.Times()
	if ebiten.TPS() > 0 {
		_, behind = h.prediction.TimesIn(-busy)
	}
	return h.showInterpolated(behind)
}

func (h *Hook) showInterpolated(at time.Duration) netclock.Position {
	h.interpolated = max(h.interpolated, at)
	return h.clock.Rate().Position(h.interpolated)
}

// showView tells the loop what the player saw, if anything has been drawn since its restart.
func (h *Hook) showView(view netclock.Position) {
	if h.prediction != nil && h.view != (netclock.Position{}) && view != (netclock.Position{}) {
		h.prediction.SetView(view)
	}
}

// warnOfUnknownLoop tells a game that predicts, but has not given the hook its loop. The loop's Inputs take the
// clock's predict channel, so a second claim fails.
func (h *Hook) warnOfUnknownLoop() {
	detach, err := h.clock.AttachPredict(func(netclock.PeerID, []byte) {})
	if err == nil {
		detach()
		return
	}
	h.clock.Config().Logger.Warn("ebitenhook: the clock has a predict.Loop, but Options.Prediction is not set, so nothing predicted or interpolated is drawn smoothly")
}
