package event

import "slices"

type item[Match ~uint64, Tick ~int64] struct {
	match  Match
	tick   Tick
	call   func(late Tick)
	number uint64 // in the order of adding, from 1
}

// An Agenda keeps callbacks that are each due once, at a tick of a match. It is for one goroutine.
// The zero value is empty.
type Agenda[Match ~uint64, Tick ~int64] struct {
	items []*item[Match, Tick] // by tick, then in the order they were added
	added uint64
}

// Add schedules a callback. A match of 0 means whichever comes next.
func (a *Agenda[Match, Tick]) Add(match Match, tick Tick, call func(late Tick)) (cancel func()) {
	if call == nil {
		panic("netclock: nil callback")
	}
	a.added++
	added := &item[Match, Tick]{match, tick, call, a.added}
	i := len(a.items)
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

// Run calls what is due in a step that covers the ticks first to last. It stops if match, which
// returns the match that is on, changes. What a callback adds waits for the next step.
func (a *Agenda[Match, Tick]) Run(match func() Match, first, last Tick) {
	newest := a.added
	for {
		i := slices.IndexFunc(a.items, func(it *item[Match, Tick]) bool { return it.number <= newest })
		if i < 0 || a.items[i].tick > last || a.items[i].match != match() {
			return
		}
		next := a.items[i]
		a.items = slices.Delete(a.items, i, i+1)
		next.call(max(first-next.tick, 0))
	}
}
