package predict

import (
	"reflect"

	"github.com/ebitempo/ebitempo/netclock"
)

// A History keeps a state for each recent tick: on a client to replay from, on a host to rewind to.
// It reaches back by Options.MaxRollback. A new match, unless Options.CarryOver
// is set, and Stop return it to the initial state. It needs no release.
//
// States are copied by assignment, so one that holds slices or maps needs cloning first.
// It belongs to the game's goroutine.
type History[T any] struct {
	states  states[T]
	stepper *stepper
	size    func(predicted, confirmed T) float64

	comparable bool
	pair       [2]T
}

// NewHistory returns a history in which every tick has the initial state.
func NewHistory[T any](loop *Loop, initial T) *History[T] {
	return &History[T]{states: newStates(loop, initial), stepper: &loop.stepper, comparable: alwaysComparable(reflect.TypeFor[T]())}
}

// Compare has [Stats] count the wrong predictions. size says how far apart two states are: 0 if they agree.
func (h *History[T]) Compare(size func(predicted, confirmed T) float64) { h.size = size }

// Set stores the state at the end of a tick, unless Restore has given the true one.
func (h *History[T]) Set(tick netclock.Tick, state T) {
	s := &h.states
	s.catchUp()
	if s.window.inPartialStep && tick > h.stepper.full {
		s.tally.warn(warnSetInPartialStep)
	}
	if i, found := s.find(tick); found && s.entries[i].confirmed && !s.entries[i].settled { // it came before its step
		s.entries[i].settled = true
		h.compare(i, state, s.entries[i].state)
	}
	s.put(entry[T]{tick: tick, state: state})
}

// Restore stores the host's state at the end of a tick, and has the loop replay from there. A state
// that comes before the client has synced, or has entered its match, waits until then.
//
// It returns false on a host, and in a running match for a tick that is more than Options.MaxRollback old
// or that the host cannot have reached. Prediction then goes on as it was, but a jump or a new match in the
// next three seconds may still use the state. The first state of a match is never too old.
func (h *History[T]) Restore(tick netclock.Tick, state T) bool {
	s := &h.states
	if s.window.clock.IsHost() {
		return false
	}
	s.catchUp()
	e := entry[T]{tick: tick, state: state}
	usable, ok := s.admit(&e)
	if !usable {
		return ok
	}
	e.settled = e.tick <= h.stepper.full
	if i, found := s.find(e.tick); found && h.isNewestNews(i) {
		h.compare(i, s.entries[i].state, state)
	} else if e.settled && (!found || !h.same(s.entries[i].state, state)) {
		h.stepper.markCorrected(e.tick)
	}
	s.put(e)
	h.stepper.confirm(e.tick)
	return true
}

// isNewestNews reports whether an entry is a prediction that no other state from the host has judged.
func (h *History[T]) isNewestNews(i int) bool {
	for _, e := range h.states.entries[i:] {
		if e.confirmed {
			return false
		}
	}
	return !h.states.entries[i].settled
}

// same is false also for states that == cannot compare.
func (h *History[T]) same(a, b T) bool {
	h.pair = [2]T{a, b} // on the heap already, so that reflecting on them allocates nothing
	return h.comparable && reflect.ValueOf(&h.pair[0]).Elem().Equal(reflect.ValueOf(&h.pair[1]).Elem())
}

// alwaysComparable reports whether == works on every value of a type.
func alwaysComparable(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return alwaysComparable(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !alwaysComparable(field.Type) {
				return false
			}
		}
		return true
	default:
		return t.Comparable() && t.Kind() != reflect.Interface
	}
}

func (h *History[T]) compare(i int, predicted, confirmed T) {
	if !h.same(predicted, confirmed) {
		h.stepper.markCorrected(h.states.entries[i].tick)
	}
	if h.size == nil {
		return
	}
	entries, size := h.states.entries, h.size(predicted, confirmed)
	var last *entry[T] // that the host confirmed before
	for j := range entries {
		if j < i && entries[j].confirmed {
			last = &entries[j]
		} else if j > i && !entries[j].confirmed && size != 0 { // one error counts once
			entries[j].settled = true
		}
	}
	if last != nil { // or else it was predicted from the initial state
		h.states.tally.countComparison(size, tickSpan{last.tick + 1, entries[i].tick})
	}
}

// At returns the state at the end of a tick: the last one stored at or before it.
func (h *History[T]) At(tick netclock.Tick) T {
	h.states.catchUp()
	return h.states.at(tick)
}

// Between returns the states on either side of a position, and how far it is from the one to the other.
// ok is false past the newest state, which is then both. Before the oldest, that one is.
func (h *History[T]) Between(p netclock.Position) (from, to T, factor float64, ok bool) {
	h.states.catchUp()
	return h.states.between(p)
}
