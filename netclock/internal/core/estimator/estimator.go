// Package estimator finds the host's clock from pings and pongs. docs/accuracy.md explains the method.
//
// Each direction's packets are averaged with weights that favour the fast ones, as strongly as the delays seen call for.
// The offset is the middle of the two averages, and the drift is the slope under which they line up over time.
// Inside the package, times are seconds since the first sample.
package estimator

import (
	"math"
	"time"
)

const (
	// A full window is fitted again after fitGap.
	fitGap = 0.9
	// The least round trip is raised by tripLeak each second, so that a route that stays a little longer becomes the best.
	tripLeak = 2e-6
)

// An Estimator turns samples into an Estimate, in constant memory. The zero value is ready.
type Estimator struct {
	origin    Line // the first sample
	window    window
	floors    floors // room to work in
	belief    belief
	leastTrip point
	held      heldSamples
	limits    limits
	estimate  Estimate
}

// Estimate returns the current estimate, which means nothing before the first sample.
func (e *Estimator) Estimate() Estimate { return e.estimate }

// Add takes a sample, and reports whether it proved that one of the clocks has stepped.
func (e *Estimator) Add(s Sample) (stepped bool) {
	w := &e.window
	if w.count == 0 {
		e.origin = Line{Local: s.Sent, Host: s.Host}
	}
	points := e.points(s)
	switch {
	case w.count == 0:
		e.restart([]entry{{points: points}}, belief{})
		e.belief.spread = 2 * usualDrift
	case e.breaksLimits(s):
		if stepped = e.held.hold(s, points, &e.belief); !stepped {
			return false
		}
		e.restart(e.held.entries, e.belief)
		e.held.entries = e.held.entries[:0]
	default:
		e.held.refute(s, points, e.belief.drift)
		w.add(points)
		count := w.sinceSmallStep(e.leastTrip.y)
		if stepped = count > 0; stepped {
			e.restart(w.all()[w.count-count:], w.entries[w.count-count-1].belief)
		} else if former, found := w.outvoter(); found {
			e.restart(w.all()[w.count-routeSamples:], former)
			w.before.variance, w.before.t, w.before.offset = former.variance, former.t, former.offset
			e.leastTrip = point{w.now(), former.width}
		}
	}
	e.update(s, points)
	return stepped
}

// restart keeps what was known of the drift, which a step does not change.
func (e *Estimator) restart(entries []entry, known belief) {
	const unknown = 1e12
	w := &e.window
	known.variance, known.t, known.fitted = unknown, entries[0].points[down].t, entries[0].points[down].t-fitGap
	w.count, w.before, e.belief = copy(w.entries[:], entries), known, known
	for i := range w.all() {
		w.entries[i].belief = known
	}
	e.limits.tightest, e.leastTrip = w.entries[w.count-1].points, point{y: math.Inf(1)}
}

func (e *Estimator) points(s Sample) [2]point {
	return [2]point{
		up:   {(s.Sent - e.origin.Local).Seconds(), (s.Host - e.origin.At(s.Sent)).Seconds()},
		down: {(s.Received - e.origin.Local).Seconds(), (e.origin.At(s.Received) - s.Host).Seconds()},
	}
}

func (e *Estimator) update(s Sample, points [2]point) {
	w, b, now := &e.window, &e.belief, points[down].t
	e.leastTrip = point{now, min(e.leastTrip.at(now, tripLeak), (s.Received - s.Sent).Seconds())}
	if w.count <= leastSamples || now-b.fitted >= fitGap {
		*b = w.fit(&e.floors, b, e.leastTrip.y)
	}
	w.entries[w.count-1].belief = *b
	e.limits.add(s, points, b)
	earliest, latest := e.limits.offsets(e.leastTrip.y)
	line := func(offset, drift float64) Line {
		return Line{s.Received, e.origin.At(s.Received) + time.Duration(offset*1e9), drift}
	}
	e.estimate = Estimate{line(b.at(now), b.drift), line(earliest, b.drift-e.limits.margin), line(latest, b.drift+e.limits.margin)}
}
