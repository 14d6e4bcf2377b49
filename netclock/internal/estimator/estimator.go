// Package estimator finds the host's clock from pings and pongs.
//
// Delay only ever adds. So each sample bounds the offset from above and from
// below, and the truth lies in the corridor between the tightest bounds.
package estimator

import (
	"math"
	"time"
)

// A Sample is one answered ping.
type Sample struct {
	Sent, Received time.Duration // local time
	Host           time.Duration // the host's stamp
}

// A Line gives host time as a function of local time.
type Line struct {
	Local, Host time.Duration // one point on the line
	Drift       float64       // how much faster host time runs: 1e-6 is 1 ppm
}

// At returns the host time at a local time.
func (l Line) At(local time.Duration) time.Duration {
	elapsed := local - l.Local
	return l.Host + elapsed + time.Duration(float64(elapsed)*l.Drift)
}

// An Estimate is the best guess at host time, between two limits that part as they age.
type Estimate struct {
	Line
	Earliest, Latest Line
}

// Bound returns how far from the truth a reading of host time can be.
func (e Estimate) Bound(local, reading time.Duration) time.Duration {
	return max((reading - e.Earliest.At(local)).Abs(), (e.Latest.At(local) - reading).Abs())
}

const (
	window   = 240
	maxDrift = 300e-6
)

// An Estimator turns samples into an Estimate, in constant memory. The zero value is ready.
type Estimator struct {
	samples  []Sample
	steps    stepDetector
	estimate Estimate
}

// Estimate returns the current estimate, which means nothing before the first sample.
func (e *Estimator) Estimate() Estimate { return e.estimate }

// Add takes a sample, and reports whether it proved that one of the clocks has stepped.
func (e *Estimator) Add(s Sample) (stepped bool) {
	if len(e.samples) > 0 && e.steps.suspect(s, e.estimate) {
		proof := e.steps.proof()
		if proof == nil {
			return false
		}
		e.samples, stepped = append(e.samples[:0], proof...), true
	} else {
		if len(e.samples) == window {
			e.samples = e.samples[:copy(e.samples, e.samples[1:])]
		}
		e.samples = append(e.samples, s)
	}
	e.fit(s)
	return stepped
}

// fit picks the drift that leaves the widest corridor, and takes its middle.
func (e *Estimator) fit(newest Sample) {
	best := math.Inf(-1)
	for step := -30; step <= 30; step++ {
		drift := maxDrift * float64(step) / 30
		low, high := time.Duration(math.MinInt64), time.Duration(math.MaxInt64)
		for _, s := range e.samples {
			low = max(low, Line{s.Received, s.Host, drift}.At(newest.Received))
			high = min(high, Line{s.Sent, s.Host, drift}.At(newest.Received))
		}
		// The penalty favours no drift while the samples span too little time to show one.
		if score := (high - low).Seconds() - 2*math.Abs(drift); score > best {
			best = score
			e.estimate = Estimate{
				Line:     Line{newest.Received, low + (high-low)/2, drift},
				Earliest: Line{newest.Received, low, -maxDrift},
				Latest:   Line{newest.Received, high, maxDrift},
			}
		}
	}
}
