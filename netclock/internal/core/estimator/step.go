package estimator

import (
	"math"
	"slices"
	"time"
)

const (
	// clockResolution is how far a sample may break the limits and prove nothing:
	// two clocks that tick every 15.6 ms, as on Windows, can disagree by this much.
	clockResolution = 32e-3
	// This many samples must agree on a step of a clock, so that one bad stamp moves nothing.
	minStepSamples = 3
	// Samples that sat in a queue show that a clock stepped, but not how far. They count once
	// their corridor is less than maxWidening wider than the old one, or once there are maxHeld.
	maxWidening, maxHeld = 100e-3, 32
	// The held samples are dropped once forgetAfter passes with no new one.
	forgetAfter = 4 * time.Second
	// leastStep is the smallest that is looked for. A smaller one is followed within a window.
	leastStep = 2e-3
)

// heldSamples are outside the limits, which no route can explain. Later ones say whether a clock has stepped, or the stamps were wild.
type heldSamples struct {
	entries  []entry
	lastSent time.Duration
}

func (e *Estimator) breaksLimits(s Sample) bool {
	return max(e.estimate.Earliest.At(s.Sent)-s.Host, s.Host-e.estimate.Latest.At(s.Received)).Seconds() > clockResolution
}

// hold reports whether the held samples now prove a step.
func (h *heldSamples) hold(s Sample, points [2]point, known *belief) bool {
	if s.Sent-h.lastSent > forgetAfter {
		h.entries = h.entries[:0]
	}
	h.entries, h.lastSent = append(h.entries, entry{points: points}), s.Sent
	width := func() float64 { return corridorOf(h.entries, points[down].t, known.drift).width }
	for width() < -clockResolution {
		h.entries = slices.Delete(h.entries, 0, 1)
	}
	return len(h.entries) >= maxHeld || (len(h.entries) >= minStepSamples && width() < known.width+maxWidening)
}

// refute drops the held samples if a later one, which is within the limits, cannot be of the same clock.
func (h *heldSamples) refute(s Sample, points [2]point, drift float64) {
	if n := len(h.entries); n > 0 && s.Sent > h.lastSent {
		if both := [...]entry{h.entries[n-1], {points: points}}; corridorOf(both[:], points[down].t, drift).width < 0 {
			h.entries = h.entries[:0]
		}
	}
}

// sinceSmallStep returns how many of the newest samples show a step within the limits, or 0.
// Such a step moves the corridor and keeps its width and the round trip, which a queue or a new route hardly ever does.
func (w *window) sinceSmallStep(leastTrip float64) int {
	now := w.now()
	for count := 8; count <= 32 && count+leastSamples <= w.count; count *= 2 {
		known := &w.entries[w.count-count-1].belief
		recent := corridorOf(w.all()[w.count-count:], now, known.drift)
		shift := math.Abs(recent.middle - known.at(now))
		hasMoved := shift > leastStep+known.noise+3*known.spread*(now-known.t)
		if hasMoved && math.Abs(recent.width-known.width) < shift/8 && recent.leastTrip-leastTrip < shift/2 {
			return count
		}
	}
	return 0
}
