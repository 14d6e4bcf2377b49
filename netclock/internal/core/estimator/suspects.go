package estimator

import (
	"math"
	"slices"
	"time"
)

const (
	// coarseness is how far a sample may break the limits and prove nothing:
	// two clocks that tick every 15.6 ms, as on Windows, can disagree by this much.
	coarseness = 32e-3
	// witnesses must agree on a step, so that one wild stamp moves nothing.
	witnesses = 3
	// Witnesses that sat in a queue say that a clock stepped, but not how far. They count
	// once they are within sharpness of the old corridor's width, or maxSuspects are in.
	sharpness   = 100e-3
	maxSuspects = 128
	// A step within the limits is known by its symmetry alone, which takes more witnesses.
	quietWitnesses = 6
	// patience is how long a doubtful route must last to be believed.
	patience = 30 * time.Second
	// forgetAfter this long with no new suspect, the doubtful route is over.
	forgetAfter = 4 * time.Second
)

// suspects are samples in which one direction got faster than ever while the other got slower.
// That is what a step of a clock looks like, and a lopsided new route, and a wild stamp.
// They are held back until later samples say which.
type suspects struct {
	held   []Sample
	faster int  // the direction
	broken bool // they are outside the limits, which no route can explain
	single [1]Sample
}

// screen returns the samples to take now, which are valid until the next call.
func (e *Estimator) screen(s Sample) (released []Sample, stepped bool) {
	h := &e.suspects
	faster, suspect := e.doubt(s)
	broken := e.breaksLimits(s)
	if !suspect && !broken {
		return e.acquit(s), false
	}
	if faster != h.faster || (h.broken && !broken && s.Sent > h.last().Sent) {
		h.held = h.held[:0]
	}
	h.held, h.faster, h.broken = append(h.held, s), faster, broken
	for e.span(h.held).width < -coarseness {
		h.held = slices.Delete(h.held, 0, 1)
	}
	if !e.proven() {
		return nil, false
	}
	released, h.held = h.held, h.held[:0]
	return released, true
}

func (h *suspects) last() Sample {
	if len(h.held) == 0 {
		return Sample{}
	}
	return h.held[len(h.held)-1]
}

// rises returns how far a sample lies above each floor of the best route.
func (e *Estimator) rises(s Sample) [2]float64 {
	own := e.span([]Sample{s})
	return e.routes.best.at(own.t, e.fit.drift).rises(own)
}

func (e *Estimator) tolerance(direction int, s Sample) float64 {
	return e.fit.tolerance(direction) + 3*e.fit.spread*max(e.points(s)[direction].t-e.fit.t, 0)
}

func (e *Estimator) doubt(s Sample) (faster int, suspect bool) {
	rises := e.rises(s)
	if rises[down] < rises[up] {
		faster = down
	}
	return faster, e.window.count > 0 && -rises[faster] > e.tolerance(faster, s)/4 && rises[1-faster] > e.tolerance(1-faster, s)
}

func (e *Estimator) breaksLimits(s Sample) bool {
	return max(e.estimate.Earliest.At(s.Sent)-s.Host, s.Host-e.estimate.Latest.At(s.Received)).Seconds() > coarseness
}

// acquit returns a sample that fits, and with it the suspects that it shows to be merely fast.
func (e *Estimator) acquit(s Sample) []Sample {
	h := &e.suspects
	if len(h.held) > 0 && s.Sent > h.last().Sent {
		held := h.held
		if slower := 1 - h.faster; !h.broken && e.rises(s)[slower] <= e.tolerance(slower, s) {
			h.held = held[:0]
			return append(held, s)
		}
		if e.span([]Sample{s, h.last()}).width < 0 || s.Sent-h.last().Sent > forgetAfter {
			h.held = held[:0]
		}
	}
	h.single[0] = s
	return h.single[:]
}

// span returns the corridor that all of the samples allow: of negative width if they disagree.
func (e *Estimator) span(samples []Sample) corridor {
	return corridorUnder(e.points(samples[0])[up].t, e.fit.drift, len(samples), func(i int) [2]point { return e.points(samples[i]) })
}

func (e *Estimator) proven() bool {
	h := &e.suspects
	theirs := e.span(h.held)
	shift, widening := math.Abs(theirs.middle-e.routes.best.at(theirs.t, e.fit.drift).middle), theirs.width-e.routes.best.width
	switch n := len(h.held); {
	case n < witnesses:
		return false
	case n >= maxSuspects || h.last().Sent-h.held[0].Sent >= patience:
		return true
	case h.broken:
		return widening < sharpness || n >= maxSuspects/4
	default:
		return n >= quietWitnesses && math.Abs(widening) < shift/8
	}
}
