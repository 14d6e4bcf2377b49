package netsim

import (
	"cmp"
	"slices"
	"time"
)

// The directions, as indexes.
const (
	up = iota
	down
)

// lost stands for the delay of a probe that did not arrive.
const lost time.Duration = -1

// A Trace is a series of measured delays, from [ReadTrace]. A packet takes the
// delay of the next probe at or after its send time, and the trace loops. It never changes, so any goroutine may use it.
type Trace struct {
	probes []probe // in order of time, from 0
	length time.Duration
}

type probe struct {
	at    time.Duration
	delay [2]time.Duration
}

// Length returns the time from the first probe to the first probe again.
func (t *Trace) Length() time.Duration { return t.length }

// A replay is one direction of a Trace, or of none.
type replay struct {
	trace     *Trace
	start     time.Duration
	direction int
}

func (r replay) at(elapsed time.Duration) (time.Duration, bool) {
	if r.trace == nil || r.trace.length == 0 {
		return 0, true
	}
	probes := r.trace.probes
	i, _ := slices.BinarySearchFunc(probes, (r.start+elapsed)%r.trace.length, func(p probe, at time.Duration) int {
		return cmp.Compare(p.at, at)
	})
	delay := probes[i%len(probes)].delay[r.direction]
	return delay, delay != lost
}
