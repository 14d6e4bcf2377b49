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
	// their corridor is less than maxWidening wider than the old one, or once enough are held.
	maxWidening = 100e-3
	maxHeld     = 128
	// A step within the limits shows only as one floor falling by as much as the other rises, which takes more samples.
	minSmallStepSamples = 6
	// Samples that have been held for maxHoldTime are accepted, whatever caused them.
	maxHoldTime = 30 * time.Second
	// The held samples are dropped once forgetAfter passes with no new one.
	forgetAfter = 4 * time.Second
)

// heldSamples are those in which one direction got faster than ever while the other got slower.
// The cause may be a step of a clock, a lopsided new route or a bad stamp.
// They are held back until later samples say which.
type heldSamples struct {
	samples       []Sample
	faster        int       // the direction that got faster
	outsideLimits bool      // they are outside the limits, which no route can explain
	single        [1]Sample // lets one sample be returned as a slice without allocating
}

// filter holds s back or lets it through. It returns the samples to take now, which are valid until the next call.
func (e *Estimator) filter(s Sample) (released []Sample, stepped bool) {
	h := &e.held
	faster, shifted := e.looksShifted(s)
	outsideLimits := e.breaksLimits(s)
	if !shifted && !outsideLimits {
		return e.releaseHeld(s), false
	}
	if faster != h.faster || (h.outsideLimits && !outsideLimits && s.Sent > h.last().Sent) {
		h.samples = h.samples[:0]
	}
	h.samples = append(h.samples, s)
	h.faster, h.outsideLimits = faster, outsideLimits
	for e.span(h.samples).width < -clockResolution {
		h.samples = slices.Delete(h.samples, 0, 1)
	}
	if !e.stepConfirmed() {
		return nil, false
	}
	released, h.samples = h.samples, h.samples[:0]
	return released, true
}

func (h *heldSamples) last() Sample {
	if len(h.samples) == 0 {
		return Sample{}
	}
	return h.samples[len(h.samples)-1]
}

// rises returns how far a sample lies above each floor of the best route.
func (e *Estimator) rises(s Sample) [2]float64 {
	own := e.span([]Sample{s})
	return e.routes.best.at(own.t, e.fit.drift).rises(own)
}

func (e *Estimator) tolerance(direction int, s Sample) float64 {
	return e.fit.tolerance(direction) + 3*e.fit.spread*max(e.points(s)[direction].t-e.fit.t, 0)
}

// looksShifted reports whether a sample lies below one floor and above the other, and which direction got faster.
func (e *Estimator) looksShifted(s Sample) (faster int, shifted bool) {
	rises := e.rises(s)
	if rises[down] < rises[up] {
		faster = down
	}
	return faster, e.window.count > 0 && -rises[faster] > e.tolerance(faster, s)/4 && rises[1-faster] > e.tolerance(1-faster, s)
}

func (e *Estimator) breaksLimits(s Sample) bool {
	return max(e.estimate.Earliest.At(s.Sent)-s.Host, s.Host-e.estimate.Latest.At(s.Received)).Seconds() > clockResolution
}

// releaseHeld returns s, which fits the estimate, after any held samples that are now known not to be a step of a clock.
func (e *Estimator) releaseHeld(s Sample) []Sample {
	h := &e.held
	if len(h.samples) > 0 && s.Sent > h.last().Sent {
		held := h.samples
		if slower := 1 - h.faster; !h.outsideLimits && e.rises(s)[slower] <= e.tolerance(slower, s) {
			h.samples = held[:0]
			return append(held, s)
		}
		if e.span([]Sample{s, h.last()}).width < 0 || s.Sent-h.last().Sent > forgetAfter {
			h.samples = held[:0]
		}
	}
	h.single[0] = s
	return h.single[:]
}

// span returns the corridor that all of the samples allow: of negative width if they disagree.
func (e *Estimator) span(samples []Sample) corridor {
	return corridorUnder(e.points(samples[0])[up].t, e.fit.drift, len(samples), func(i int) [2]point { return e.points(samples[i]) })
}

// stepConfirmed reports whether the held samples are enough to conclude that a clock has stepped.
func (e *Estimator) stepConfirmed() bool {
	h := &e.held
	theirs := e.span(h.samples)
	shift := math.Abs(theirs.middle - e.routes.best.at(theirs.t, e.fit.drift).middle)
	widening := theirs.width - e.routes.best.width
	switch n := len(h.samples); {
	case n < minStepSamples:
		return false
	case n >= maxHeld || h.last().Sent-h.samples[0].Sent >= maxHoldTime:
		return true
	case h.outsideLimits:
		return widening < maxWidening || n >= maxHeld/4
	default:
		return n >= minSmallStepSamples && math.Abs(widening) < shift/8
	}
}
