package estimator

import "slices"

const (
	// A block lasts blockShare of the history so far, from shortestBlock to longestBlock, and has at least three samples.
	blockShare, shortestBlock, longestBlock = 0.08, 1.23, 2.9
	// Beyond mostBlocks, blocks are merged so that their lengths go by their age plus evenAge.
	mostBlocks, evenAge = 24, 53
	// Those older than historyLength become one, whose packets get slower by ageing each second, so that a newer route can win.
	historyLength, ageing = 250, 1e-6
)

// A history is all the samples since a clock last stepped, in ever longer blocks.
type history struct {
	blocks []block
	closed block // all of them, as one
	open   block // the samples since

	evidence       evidence
	steady, turned belief // if the drift has not changed lately, and if it has
	turnChance     float64
}

// restart keeps what was known of the drift, which a step does not change.
func (h *history) restart(first *block, known belief) {
	*h = history{open: *first, steady: first.believe(known.drift, known.spread)}
}

// add reports whether the sample closed a block.
func (h *history) add(sample *block) (closed bool) {
	if h.open.count == 0 && len(h.blocks) > 1 { // one sample after the fit, to spread the cost
		h.weighTurn()
	}
	drift := h.steady.drift
	h.open = merged(drift, h.open, *sample)
	all := merged(drift, h.closed, h.open)
	h.steady = all.believe(drift, h.steady.spread)
	length := min(max(blockShare*(all.end-all.start), shortestBlock), longestBlock)
	if h.open.end-h.open.start < length || h.open.count < 3 {
		return false
	}
	h.open.belief = h.steady
	h.open.turn = guess{drift: drift, spread: usualTurn / 3}
	h.blocks = append(h.blocks, h.open)
	h.open = block{}
	if len(h.blocks) > mostBlocks {
		h.compact()
	}
	h.fit()
	return true
}

func (h *history) fit() {
	if len(h.blocks) > 1 {
		h.findDrift()
	}
	h.closed = merged(h.steady.drift, h.blocks...)
	h.steady = h.closed.believe(h.steady.drift, h.steady.spread)
	h.blocks[len(h.blocks)-1].belief = h.steady
}

// forget drops the oldest blocks, and goes on from a rough guess at the drift.
func (h *history) forget(count int, drift, spread float64) {
	h.steady.drift, h.steady.spread = drift, spread
	h.turnChance = 0
	h.blocks = slices.Delete(h.blocks, 0, count)
	for i := range h.blocks {
		h.blocks[i].belief.drift, h.blocks[i].belief.spread = drift, usualDrift
	}
	h.fit()
}

// compact merges two blocks: the oldest if they are too old, and otherwise the shortest for their age.
func (h *history) compact() {
	blocks, now := h.blocks, h.steady.t
	length := func(i int) float64 { return (blocks[i+1].end - blocks[i].start) / (now - blocks[i+1].end + evenAge) }
	first := 0
	for i := range len(blocks) - 1 {
		if length(i) < length(first) {
			first = i
		}
	}
	if now-blocks[1].end > historyLength {
		first = 0
		blocks[0].bringForward(ageing * (blocks[1].end - blocks[0].end))
	}
	blocks[first] = merged(h.steady.drift, blocks[first:first+2]...)
	h.blocks = slices.Delete(blocks, first+1, first+2)
}
