package estimator

import "math"

const (
	// routeSamples are enough to place both floors of a new route.
	routeSamples = 12
	// Two routes agree if their middles are within sameMiddle.
	sameMiddle = 3e-3
)

// outvoter looks for three routes in a row. When one floor alone falls, it is taken for a queue that has drained. If a
// third route then has the first one's middle, the second was lopsided, and the belief from the first is returned.
func (w *window) outvoter() (first belief, found bool) {
	if w.count < 2*routeSamples {
		return first, false
	}
	now, second := w.now(), &w.entries[w.count-2].belief
	third := corridorOf(w.all()[w.count-routeSamples:], now, second.drift)
	shift := math.Abs(third.middle - second.at(now))
	if shift < 2*sameMiddle+second.noise {
		return first, false
	}
	for i := w.count - routeSamples; i >= routeSamples; i-- {
		b := &w.entries[i].belief
		agrees := math.Abs(third.middle-b.offset-second.drift*(now-b.t)) < min(sameMiddle, shift/4)
		oneFloorFell := math.Abs(b.width-second.width-2*shift) < shift/2
		if agrees && oneFloorFell && third.width > b.width+shift {
			return *b, true
		}
	}
	return first, false
}
