package estimator

import (
	"math"
	"slices"
)

const (
	// routeBlocks are enough to place both floors of a new route. One that has been the best for routeAge stays so.
	routeBlocks, routeAge = 2, 48
	// Two routes agree if their middles are within sameMiddle.
	sameMiddle = 3e-3
)

// outvote looks for three routes in a row. When one floor alone falls, it is taken for a queue that has drained. If a
// third route then has the first one's middle, the second was lopsided, and its blocks are dropped.
func (h *history) outvote() {
	second, newest := h.steady, max(len(h.blocks)-routeBlocks, 0)
	third := merged(second.drift, h.blocks[newest:]...)
	center, width := third.corridor(second.drift)
	for i := newest - 1; i >= 0 && second.t-h.blocks[i].end < routeAge; i-- {
		first := h.blocks[i].belief
		expected, shift := first.offsetAt(second.t), (first.width-second.width)/2
		oneFloorFell := shift > 2*sameMiddle+first.noise && math.Abs(second.y-expected) > 0.75*shift
		agrees := math.Abs(center-expected) < min(sameMiddle, shift/4)
		if oneFloorFell && agrees && width > first.width+shift {
			h.blocks = slices.Delete(h.blocks, i+1, newest)
			h.steady = first
			h.fit()
			return
		}
	}
}
