package estimator

// A sample adds to three series. Each direction's packets are weighted by their own delay. The middle is
// half their difference, weighted by the round trip: it is the steadiest where both directions slow down together.
const (
	up = iota
	down
	middle
	seriesCount
)

// The signs with which the offset enters each series' delays, and its values.
var (
	delaySign = [seriesCount]float64{up: 1, down: -1}
	valueSign = [seriesCount]float64{up: 1, down: -1, middle: 1}
)

// A block is the samples of a stretch of time. The zero value is empty.
type block struct {
	series     [seriesCount]summary
	count      int
	start, end float64
	belief     belief // at its end
	turn       guess  // the drift since its end, if it changed there
}

func blockOf(ping, pong point) block {
	t := (ping.t + pong.t) / 2
	return block{count: 1, start: pong.t, end: pong.t, series: [seriesCount]summary{
		up:     summaryOf(ping, ping),
		down:   summaryOf(pong, pong),
		middle: summaryOf(point{t, (ping.y + pong.y) / 2}, point{t, (ping.y - pong.y) / 2}),
	}}
}

// merged returns blocks, the oldest first, as one.
func merged(drift float64, blocks ...block) (all block) {
	for i := range blocks {
		next := &blocks[i]
		if all.count == 0 {
			all = *next
			continue
		}
		for s := range all.series {
			all.series[s].merge(&next.series[s], delaySign[s]*drift, valueSign[s]*drift)
		}
		all.count += next.count
		all.end, all.belief, all.turn = next.end, next.belief, next.turn
	}
	return all
}

func (b *block) leastTrip() float64 { return 2 * b.series[middle].fastest.y }

// corridor returns the range of offsets that the fastest packet each way leaves, at the block's end. A step can make its width negative.
func (b *block) corridor(drift float64) (center, width float64) {
	ping, pong := b.series[up].fastest.at(b.end, drift), b.series[down].fastest.at(b.end, -drift)
	return (ping - pong) / 2, ping + pong
}

// bringForward moves the packets to the block's end along the drift of their time, so that another may follow.
// They give way to newer ones: they count for less, and as slower by the doubt in that move.
func (b *block) bringForward(doubt float64) {
	const kept = 0.6
	b.count = 1 + int(kept*float64(b.count))
	for i := range b.series {
		s := &b.series[i]
		s.fastest = point{b.end, s.fastest.at(b.end, delaySign[i]*b.belief.drift) + doubt}
		for k, l := range s.levels {
			s.levels[k] = level{
				point: point{b.end, l.at(b.end, valueSign[i]*b.belief.drift)}, weight: kept * l.weight,
				ww: square(kept) * l.ww, wwy: square(kept) * l.wwy, wwyy: square(kept) * (l.wwyy + square(doubt*l.weight)),
			}
		}
	}
}
