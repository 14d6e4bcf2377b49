package estimator

import "math"

// The directions, as indexes.
const (
	up = iota
	down
)

// sign is how the offset enters each direction's points: as delay + offset, or delay - offset.
var sign = [2]float64{up: 1, down: -1}

// A window spans windowLength, which is how long a change of drift is felt, with leastSamples to mostSamples in it.
const windowLength, leastSamples, mostSamples = 48, 32, 256

// A point is one packet: when it was stamped locally, and its delay as two unsynced clocks see it.
type point struct{ t, y float64 }

func (p point) at(t, slope float64) float64 { return p.y + slope*(t-p.t) }

// An entry is a sample, and what was believed once it had been taken.
type entry struct {
	points [2]point
	belief belief
}

// A window holds the newest samples.
type window struct {
	entries [mostSamples]entry // oldest first
	count   int
	// before is what was believed from the samples that have left it.
	before belief
}

func (w *window) all() []entry { return w.entries[:w.count] }

func (w *window) now() float64 { return w.entries[w.count-1].points[down].t }

func (w *window) add(points [2]point) {
	gone := 0
	for w.count-gone == mostSamples || (w.count-gone >= leastSamples && points[down].t-w.entries[gone].points[down].t > windowLength) {
		w.before = w.entries[gone].belief
		gone++
	}
	w.count = copy(w.entries[:], w.entries[gone:w.count])
	w.entries[w.count] = entry{points: points}
	w.count++
}

// A corridor is the range of offsets that the fastest packet each way leaves.
type corridor struct{ middle, width, leastTrip float64 }

func corridorOf(entries []entry, t, drift float64) corridor {
	floors := [2]float64{math.Inf(1), math.Inf(1)}
	leastTrip := math.Inf(1)
	for i := range entries {
		leastTrip = min(leastTrip, entries[i].points[up].y+entries[i].points[down].y)
		for d, p := range entries[i].points {
			floors[d] = min(floors[d], p.at(t, sign[d]*drift))
		}
	}
	return corridor{(floors[up] - floors[down]) / 2, floors[up] + floors[down], leastTrip}
}
