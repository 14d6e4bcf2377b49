// Package estimator finds the host's clock from pings and pongs. docs/accuracy.md explains the method.
//
// Delay only ever adds. So each direction's fastest packets lie on a floor, whose
// slope is the drift, and the offset is the middle of the corridor between the
// two floors. Inside the package, times are seconds since the first sample.
package estimator

import (
	"math"
	"time"
)

const (
	// driftMargin is how far the drift may change before a limit that is ageing stops being one.
	driftMargin = 60e-6
	// roundTripLeak lets a route that has become a little longer for good count as the best again.
	roundTripLeak = 2e-6
	// A floor that is up by less than maxCleanRise, and by a small share of the other's rise, has not moved.
	maxCleanRise = 3e-3
	cleanShare   = 1.0 / 16
)

// An Estimator turns samples into an Estimate, in constant memory. The zero value is ready.
type Estimator struct {
	started  bool
	origin   Line // the first sample
	window   window
	fit      fit
	suspects suspects
	estimate Estimate

	// limits are the tightest bounds, loosened as they age.
	limits [2]point
	// best is the corridor on the best route seen. It outlives the window, and so any queue.
	best      corridor
	roundTrip float64 // the least, as of best.t
}

// A corridor is the range of offsets that two floors leave, at a time.
type corridor struct{ t, middle, width float64 }

func corridorOf(t float64, floors [2]float64) corridor {
	return corridor{t, (floors[up] - floors[down]) / 2, floors[up] + floors[down]}
}

func (c corridor) at(t, drift float64) corridor { return corridor{t, c.middle + drift*(t-c.t), c.width} }

// rise returns how far a direction's floor lies above the corridor's own.
func (c corridor) rise(direction int, floor float64) float64 {
	return floor - sign[direction]*c.middle - c.width/2
}

// Estimate returns the current estimate, which means nothing before the first sample.
func (e *Estimator) Estimate() Estimate { return e.estimate }

// Add takes a sample, and reports whether it proved that one of the clocks has stepped.
func (e *Estimator) Add(s Sample) (stepped bool) {
	if !e.started {
		e.fit.belief = ignorance
		e.restart(s)
		e.take(s)
		return false
	}
	released, stepped := e.screen(s)
	if stepped {
		e.restart(released[0])
	}
	for _, s := range released {
		e.take(s)
	}
	return stepped
}

// restart forgets the offset. The crystals are the same as before, so their drift is kept.
func (e *Estimator) restart(first Sample) {
	e.started, e.origin = true, Line{Local: first.Sent, Host: first.Host}
	e.window = window{before: e.fit.belief}
	e.fit = fit{belief: e.fit.belief, floors: [2]float64{math.Inf(1), math.Inf(1)}}
	e.limits, e.roundTrip = e.points(first), math.Inf(1)
	e.best = corridor{}
}

func (e *Estimator) points(s Sample) [2]point {
	return [2]point{
		up:   {(s.Sent - e.origin.Local).Seconds(), (s.Host - e.origin.At(s.Sent)).Seconds()},
		down: {(s.Received - e.origin.Local).Seconds(), (e.origin.At(s.Received) - s.Host).Seconds()},
	}
}

func (e *Estimator) take(s Sample) {
	points := e.points(s)
	now := points[down].t
	if e.window.full(now) {
		e.closeBlock()
	}
	e.window.add(points, e.fit.drift)
	e.roundTrip = min(e.roundTrip, (s.Received - s.Sent).Seconds())

	margin := driftMargin + 2*e.fit.spread
	var floors, limits [2]float64
	for d := range points {
		slope := sign[d] * e.fit.drift
		floors[d] = min(e.fit.floor(d, now), e.window.open.lowest[d].at(now, slope))
		limits[d] = min(e.limits[d].at(max(now, e.limits[d].t), slope+margin), points[d].at(now, slope+margin))
		e.limits[d] = point{now, limits[d]}
	}
	line := func(offset, drift float64) Line {
		return Line{s.Received, e.origin.At(s.Received) + time.Duration(offset*1e9), drift}
	}
	e.estimate = Estimate{
		Line:     line(e.offset(now, floors), e.fit.drift),
		Earliest: line(-limits[down], e.fit.drift-margin),
		Latest:   line(limits[up], e.fit.drift+margin),
	}
}

func (e *Estimator) closeBlock() {
	e.window.close(e.fit.belief)
	// The best corridor is pinned to the window's old end, where hindsight has the drift right.
	start := e.window.start()
	e.roundTrip += roundTripLeak * max(start-e.best.t, 0)
	e.best = e.best.at(start, e.fit.drift)
	e.fit = fitWindow(&e.window, e.fit.belief)
}

// offset is the middle of the window's corridor, unless a better one has been seen.
func (e *Estimator) offset(now float64, floors [2]float64) float64 {
	current := corridorOf(now, floors)
	if current.width <= e.roundTrip+(e.fit.noise[up]+e.fit.noise[down])/4 {
		e.best = current.at(e.best.t, e.fit.drift)
		return current.middle
	}
	// A queue or a longer route has lifted a floor for longer than the window. Coast
	// on the drift, but follow a floor that has stayed where it was.
	best := e.best.at(now, e.fit.drift)
	for d := range floors {
		rise, other := best.rise(d, floors[d]), best.rise(1-d, floors[1-d])
		if rise < min(maxCleanRise, cleanShare*other) {
			e.best.middle += sign[d] * rise
			return best.middle + sign[d]*rise
		}
	}
	return best.middle
}
