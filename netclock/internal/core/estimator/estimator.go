// Package estimator finds the host's clock from pings and pongs. docs/clocks.md explains the method.
//
// Each direction's packets are averaged with weights that favour the fast ones, as strongly as the delays seen call for.
// The offset is the middle of the two averages, and the drift is the slope under which they line up over time.
// Inside the package, times are seconds since the first sample.
package estimator

import "time"

// An Estimator turns samples into an Estimate, in constant memory. The zero value is ready.
type Estimator struct {
	started  bool
	origin   Line // the first sample
	history  history
	held     heldSamples
	limits   limits
	estimate Estimate
}

// Estimate returns the current estimate, which means nothing before the first sample.
func (e *Estimator) Estimate() Estimate { return e.estimate }

// Add takes a sample, and reports whether it proved that one of the clocks has stepped.
func (e *Estimator) Add(s Sample) (stepped bool) {
	if !e.started {
		e.origin = Line{Local: s.Sent, Host: s.Host}
	}
	ping := point{(s.Sent - e.origin.Local).Seconds(), (s.Host - e.origin.At(s.Sent)).Seconds()}
	pong := point{(s.Received - e.origin.Local).Seconds(), (e.origin.At(s.Received) - s.Host).Seconds()}
	packets := [2]point{up: ping, down: pong}
	sample := blockOf(ping, pong)
	h := &e.history
	switch {
	case !e.started:
		h.restart(&sample, belief{spread: usualDrift})
	case e.breaksLimits(s):
		stepped = e.held.hold(s, &sample, &h.steady)
		if !stepped {
			return false
		}
		h.restart(&e.held.block, h.steady)
		e.held.block = block{}
	default:
		e.held.refute(s, &sample, h.steady.drift)
		if h.add(&sample) {
			stepped = h.followSmallStep(e.limits.coarseness())
			h.outvote()
		}
	}
	if stepped || !e.started {
		e.limits.tightest = packets
	}
	e.started = true
	e.update(s, packets)
	return stepped
}

// update leans the offset toward a likely turn, but not the drift, which a silence would carry far.
func (e *Estimator) update(s Sample, packets [2]point) {
	b, h := e.history.steady, &e.history
	b.y += h.turnChance * (h.turned.offsetAt(b.t) - b.y)
	e.limits.add(s, packets, &b)
	earliest, latest := e.limits.offsets(b.leastTrip)
	line := func(offset, drift float64) Line {
		return Line{s.Received, e.origin.At(s.Received) + time.Duration(offset*1e9), drift}
	}
	e.estimate = Estimate{line(b.offsetAt(packets[down].t), b.drift), line(earliest, b.drift-e.limits.margin), line(latest, b.drift+e.limits.margin)}
}
