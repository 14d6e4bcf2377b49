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

// The limits on the host's time move apart by the margin each second, so that they still hold if the drift changes by that much.
// The margin is marginCost over the noise, within this range, which keeps what it adds to the bound near 1 ms.
const minMargin, maxMargin, marginCost = 40e-6, 150e-6, 2e-7

// An Estimator turns samples into an Estimate, in constant memory. The zero value is ready.
type Estimator struct {
	started  bool
	origin   Line // the first sample
	window   window
	fit      fit
	routes   routes
	held     heldSamples
	limits   [2]point // the tightest bounds, loosened as they age
	estimate Estimate
}

// Estimate returns the current estimate, which means nothing before the first sample.
func (e *Estimator) Estimate() Estimate { return e.estimate }

// Add takes a sample, and reports whether it proved that one of the clocks has stepped.
func (e *Estimator) Add(s Sample) (stepped bool) {
	if !e.started {
		e.restart(s, unknownDrift)
		e.take(s)
		return false
	}
	released, stepped := e.filter(s)
	if stepped { // a step changes the offset, but not the drift
		e.restart(released[0], e.fit.belief)
	}
	for _, s := range released {
		e.take(s)
	}
	return stepped
}

func (e *Estimator) restart(first Sample, known belief) {
	e.started, e.origin = true, Line{Local: first.Sent, Host: first.Host}
	e.window = window{before: known}
	e.fit = fit{belief: known, floors: [2]float64{math.Inf(1), math.Inf(1)}}
	e.limits, e.routes = e.points(first), routes{roundTrip: math.Inf(1)}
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
	} else if e.window.open.count == 1 { // one sample later, so that no sample bears both costs
		e.lookForNewDrift()
	}
	e.window.add(points, e.fit.drift)
	e.routes.roundTrip = min(e.routes.roundTrip, (s.Received - s.Sent).Seconds())

	margin := 4*e.fit.spread + min(max(marginCost/max(e.fit.noise[up], e.fit.noise[down]), minMargin), maxMargin)
	var floors [2]float64
	for d := range points {
		slope := sign[d] * e.fit.drift
		floors[d] = min(e.fit.floor(d, now), e.window.open.lowest[d].at(now, slope))
		e.limits[d] = point{now, min(e.limits[d].at(now, slope+margin), points[d].at(now, slope+margin))}
	}
	line := func(offset, drift float64) Line {
		return Line{s.Received, e.origin.At(s.Received) + time.Duration(offset*1e9), drift}
	}
	e.estimate = Estimate{
		Line:     line(e.routes.offset(corridorOf(now, floors), &e.fit), e.fit.drift),
		Earliest: line(-e.limits[down].y, e.fit.drift-margin),
		Latest:   line(e.limits[up].y, e.fit.drift+margin),
	}
}

func (e *Estimator) lookForNewDrift() {
	if blocks := driftChanged(&e.window, &e.fit); blocks > 0 {
		e.window = e.window.newest(blocks)
		e.routes.advanceBest(e.window.start(), &e.fit)
		e.fit = fitWindow(&e.window, belief{e.fit.drift, unknownDrift.spread})
	}
}

func (e *Estimator) closeBlock() {
	w, guess := &e.window, e.fit.belief
	w.close(guess)
	if w.count > routeBlocks && e.routes.restoreFormer(w.corridor(routeBlocks, guess.drift), &e.fit) {
		*w = w.newest(routeBlocks)
		w.before = guess
	}
	e.routes.advanceBest(w.start(), &e.fit)
	if guess.spread < sureSpread && e.routes.lifted(w.corridor(min(routeBlocks, w.count), guess.drift), &e.fit) {
		e.fit.coast(w) // with a queue in each direction, a new fit would only spoil the drift
	} else {
		e.fit = fitWindow(w, guess)
	}
}
