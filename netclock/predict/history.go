package predict

import (
	"cmp"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
)

// A History keeps a state for each recent tick: on a client to replay from, on a host to
// rewind to. It reaches back by Options.MaxRollback, and a restart leaves only the newest
// state. States are copied by assignment, so one that holds slices or maps needs cloning first.
// It belongs to the game's goroutine.
type History[T any] struct {
	depth   func() netclock.Tick
	restore func(netclock.Tick) bool
	entries []entry[T] // by tick
	before  T          // stands for all earlier ticks
}

type entry[T any] struct {
	tick      netclock.Tick
	state     T
	confirmed bool
}

// NewHistory returns a history in which every tick has the initial state.
func NewHistory[T any](loop *Loop, initial T) *History[T] {
	h := &History[T]{depth: loop.depth, restore: loop.Restore, before: initial}
	loop.OnRestart(func() { h.forget(len(h.entries)) })
	return h
}

func (h *History[T]) forget(oldest int) {
	if oldest > 0 {
		h.before = h.entries[oldest-1].state
		h.entries = slices.Delete(h.entries, 0, oldest)
	}
}

// find returns the number of entries before a tick, and whether the next is the tick's own.
func (h *History[T]) find(tick netclock.Tick) (int, bool) {
	return slices.BinarySearchFunc(h.entries, tick, func(e entry[T], tick netclock.Tick) int { return cmp.Compare(e.tick, tick) })
}

func (h *History[T]) put(e entry[T]) {
	i, found := h.find(e.tick)
	if !found {
		h.entries = slices.Insert(h.entries, i, e)
	} else if e.confirmed || !h.entries[i].confirmed {
		h.entries[i] = e
	}
	// In bulk, so that a tick does not cost a copy of them all.
	if depth := int(h.depth()) + 2; len(h.entries) > depth+depth/4 {
		h.forget(len(h.entries) - depth)
	}
}

// Set stores the state at the end of a tick, unless Restore has given the true one.
func (h *History[T]) Set(tick netclock.Tick, state T) { h.put(entry[T]{tick, state, false}) }

// Restore stores the host's state at the end of a tick, and has the loop replay from there.
// Where [Loop.Restore] returns false, so does this, and nothing changes.
func (h *History[T]) Restore(tick netclock.Tick, state T) bool {
	ok := h.restore(tick)
	if ok {
		h.put(entry[T]{tick, state, true})
	}
	return ok
}

// At returns the state at the end of a tick: the last one stored at or before it.
func (h *History[T]) At(tick netclock.Tick) T {
	if i, _ := h.find(tick + 1); i > 0 {
		return h.entries[i-1].state
	}
	return h.before
}

// Between returns the states on either side of a position, and how far it is from the one to the other.
// ok is false past the newest state, which is then both. Before the oldest, that one is.
func (h *History[T]) Between(p netclock.Position) (from, to T, factor float64, ok bool) {
	i, _ := h.find(p.Tick)
	switch i {
	case len(h.entries):
		newest := h.At(p.Tick)
		return newest, newest, 1, false
	case 0:
		return h.entries[0].state, h.entries[0].state, 1, true
	}
	a, b := &h.entries[i-1], &h.entries[i]
	return a.state, b.state, (float64(p.Tick-1-a.tick) + p.Fraction) / float64(b.tick-a.tick), true
}
