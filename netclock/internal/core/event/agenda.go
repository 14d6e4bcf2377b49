package event

import "slices"

type item[Match ~uint64, Tick ~int64] struct {
	match Match
	tick  Tick
	call  func(late Tick)
}

// An Agenda keeps callbacks that are each due once, at a tick of a match. It is for one goroutine.
// The zero value is empty.
type Agenda[Match ~uint64, Tick ~int64] struct {
	items []*item[Match, Tick] // by tick, then in the order they were added
}

// Add schedules a callback. A match of 0 means whichever comes next.
func (a *Agenda[Match, Tick]) Add(match Match, tick Tick, call func(late Tick)) (cancel func()) {
	if call == nil {
		panic("netclock: nil callback")
	}
	added, i := &item[Match, Tick]{match, tick, call}, len(a.items)
	for i > 0 && a.items[i-1].tick > tick {
		i--
	}
	a.items = slices.Insert(a.items, i, added)
	return func() {
		a.items = slices.DeleteFunc(a.items, func(other *item[Match, Tick]) bool { return other == added })
	}
}

// Begin gives a match the callbacks that were waiting for one, and drops those of any other.
func (a *Agenda[Match, Tick]) Begin(match Match) {
	a.items = slices.DeleteFunc(a.items, func(it *item[Match, Tick]) bool {
		if it.match == 0 {
			it.match = match
		}
		return it.match != match
	})
}

// Run calls what is due in a step that covers the ticks first to last, for as long as match returns the callback's own.
func (a *Agenda[Match, Tick]) Run(match func() Match, first, last Tick) {
	// Counted first, so that a callback that schedules a past tick cannot keep this going for ever.
	due := 0
	for due < len(a.items) && a.items[due].tick <= last {
		due++
	}
	for ; due > 0 && len(a.items) > 0 && a.items[0].tick <= last && a.items[0].match == match(); due-- {
		next := a.items[0]
		a.items = slices.Delete(a.items, 0, 1)
		next.call(max(first-next.tick, 0))
	}
}
