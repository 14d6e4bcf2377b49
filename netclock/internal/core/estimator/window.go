package estimator

import "math"

// The directions, as indexes.
const (
	up = iota
	down
)

// sign is how the offset enters each direction's points: as delay + offset, or delay - offset.
var sign = [2]float64{up: 1, down: -1}

const (
	blockLength = 1.0
	// windowBlocks span just under a minute, which is how long a change of drift is felt.
	windowBlocks = 48
)

// A point is one packet: when it was stamped locally, and its delay as two unsynced clocks see it.
type point struct{ t, y float64 }

func (p point) at(t, slope float64) float64 { return p.y + slope*(t-p.t) }

// A block is a second of samples, of which only the fastest packet each way counts.
type block struct {
	start  float64
	count  int
	lowest [2]point
	gap    [2]float64 // up to the second fastest: a measure of the noise
	known  belief     // of the drift, when the block closed
}

// A window holds the newest blocks.
type window struct {
	blocks [windowBlocks]block // oldest first
	count  int
	closed int // blocks ever
	open   block
	// before is what was believed of the drift before any of these blocks.
	before belief
}

func (w *window) full(now float64) bool {
	return w.open.count >= 2 && now-w.open.start >= blockLength
}

// newest returns a window that knows only the newest n blocks.
func (w *window) newest(n int) window {
	cut := window{closed: w.closed, open: w.open, before: unknownDrift}
	cut.count = copy(cut.blocks[:], w.blocks[w.count-n:w.count])
	return cut
}

// corridor returns what the newest n blocks alone leave.
func (w *window) corridor(n int, drift float64) corridor {
	return corridorUnder(w.blocks[w.count-1].start, drift, n, func(i int) [2]point { return w.blocks[w.count-n+i].lowest })
}

func (w *window) start() float64 { return w.blocks[0].start }

func (w *window) add(points [2]point, drift float64) {
	b := &w.open
	b.count++
	if b.count == 1 {
		b.start, b.lowest, b.gap = points[down].t, points, [2]float64{math.Inf(1), math.Inf(1)}
		return
	}
	for d, p := range points {
		if above := p.y - b.lowest[d].at(p.t, sign[d]*drift); above < 0 {
			b.lowest[d], b.gap[d] = p, -above
		} else {
			b.gap[d] = min(b.gap[d], above)
		}
	}
}

func (w *window) close(known belief) {
	if w.count == windowBlocks {
		if w.blocks[0].known.spread < unknownDrift.spread {
			w.before = w.blocks[0].known
		}
		w.count = copy(w.blocks[:], w.blocks[1:w.count])
	}
	w.open.known = known
	w.blocks[w.count], w.open = w.open, block{}
	w.count++
	w.closed++
}
