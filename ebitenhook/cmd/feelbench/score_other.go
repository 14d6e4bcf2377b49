package main

import (
	"math"
	"slices"
	"time"
)

// shortGap is the silence through which the other's ship must keep moving.
const shortGap = 150 * ms

// addOther counts a step of the other's ship on a viewer's screen, if its key is held.
func (s *shipSamples) addOther(m *match, viewer int, move stride) {
	log := &m.clients[viewer]
	first, last := basis(log.deliveredBy(move.at), move)
	steer := m.host.ship(opponent(viewer), last).input.Steer
	if steer == 0 {
		return
	}
	for tick := first + 1; tick < last; tick++ {
		if m.host.ship(opponent(viewer), tick).input.Steer != steer {
			return
		}
	}
	step := move.step(move.moved()) * float64(steer)
	s.addStep(step)
	if math.Abs(step) < frozenStep && gapAround(log, move.at) < shortGap {
		s.frozenInShortGaps++
	}
}

// basis returns the ticks that a stride is drawn from: from the two snapshots before it to the one after it, if
// that has come. A key counts as held if it is down for all of them, since no client can foresee a turn.
func basis(delivered []delivery, move stride) (first, last int) {
	const reordered = 128 // snapshots to look through
	var ticks []int
	for _, d := range delivered[max(len(delivered)-reordered, 0):] {
		ticks = append(ticks, d.tick)
	}
	slices.Sort(ticks)
	first, last = move.ticks()
	if before, _ := slices.BinarySearch(ticks, first); before >= 2 {
		first = ticks[before-2]
	}
	if after, _ := slices.BinarySearch(ticks, last); after < len(ticks) {
		last = ticks[after]
	}
	return first, last
}

// gapAround returns the time from the arrival of the game's newest snapshot to that of a newer one.
func gapAround(log *clientLog, at time.Duration) time.Duration {
	newest := log.newestBy(at)
	before, _ := log.firstNews(newest)
	after, ok := log.firstNews(newest + 1)
	if !ok {
		return math.MaxInt64
	}
	return after.arrived - before.arrived
}
