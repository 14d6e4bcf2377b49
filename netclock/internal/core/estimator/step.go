package estimator

import (
	"math"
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
	// A step within the limits must show in the newest stepBlocks: by leastStep over stepNoise times the noise, or by leastCrossing.
	stepBlocks, leastStep, stepNoise, leastCrossing = 6, 0.6e-3, 1.5, 3e-3
)

// heldSamples are outside the limits, which no route can explain. Later ones say whether a clock has stepped, or the stamps were wild.
type heldSamples struct {
	block
	lastSent time.Duration
}

func (e *Estimator) breaksLimits(s Sample) bool {
	return max(e.estimate.Earliest.At(s.Sent)-s.Host, s.Host-e.estimate.Latest.At(s.Received)).Seconds() > clockResolution
}

// widthWith returns the width of the corridor with one more sample. It is below 0 if they cannot all be of one clock.
func (h *heldSamples) widthWith(sample *block, drift float64) float64 {
	all := merged(drift, h.block, *sample)
	_, width := all.corridor(drift)
	return width
}

// hold reports whether the held samples now prove a step.
func (h *heldSamples) hold(s Sample, sample *block, known *belief) bool {
	if s.Sent-h.lastSent > forgetAfter || h.widthWith(sample, known.drift) < -clockResolution {
		h.block = block{}
	}
	h.block = merged(known.drift, h.block, *sample)
	h.lastSent = s.Sent
	_, width := h.corridor(known.drift)
	return h.count >= maxHeld || (h.count >= minStepSamples && width < known.width+maxWidening)
}

// refute drops the held samples if a later one, which is within the limits, cannot be of the same clock.
func (h *heldSamples) refute(s Sample, sample *block, drift float64) {
	if h.count > 0 && s.Sent > h.lastSent && h.widthWith(sample, drift) < 0 {
		h.block = block{}
	}
}

// followSmallStep starts again from the newest blocks if they show a step within the limits, and reports that. Such a step moves
// the corridor and keeps its width and the round trip, which a queue or a new route hardly does; or it leaves no corridor at all.
func (h *history) followSmallStep(coarseness float64) bool {
	for first := len(h.blocks) - 1; first >= max(len(h.blocks)-stepBlocks, 4); first-- {
		known := h.blocks[first-2].belief // the step may be within the block between
		recent := merged(known.drift, h.blocks[first:]...)
		center, width := recent.corridor(known.drift)
		shift := math.Abs(center - known.offsetAt(recent.end))
		hasMoved := shift > leastStep+coarseness+stepNoise*known.noise+3*known.spread*(recent.end-known.t)
		sameRoute := math.Abs(width-known.width) < shift/5 && recent.leastTrip()-h.steady.leastTrip < shift/2
		crosses := h.steady.width < min(width, 0)-leastCrossing-coarseness
		if hasMoved && sameRoute || crosses {
			h.forget(first, known.drift, usualDrift)
			return true
		}
	}
	return false
}
