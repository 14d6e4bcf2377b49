package predict

import (
	"cmp"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// maxWaiting is how many states wait for a match; one more replaces the oldest.
	maxWaiting = 8
	// refusedMemory is how long a refused state is kept, in case the clock is about to learn that it fits.
	refusedMemory = 3 * time.Second
)

// states is the store behind a History and a Snapshots.
type states[T any] struct {
	window *window
	tally  *tally

	entries         []entry[T] // by tick
	initial, before T          // before stands for all ticks ahead of the entries
	waiting         []entry[T] // in order of arrival
	hasConfirmed    bool       // in this match
	restarts        int        // of the window's, as last seen
}

type entry[T any] struct {
	tick  netclock.Tick
	state T

	confirmed bool          // it is the host's
	arrived   time.Duration // local time
	refused   bool          // it waits although a match was running
	// For a prediction: an earlier tick has been corrected since. For the host's state: it has been compared with one.
	settled bool
}

func newStates[T any](loop *Loop, initial T) states[T] {
	return states[T]{window: &loop.window, tally: &loop.tally, initial: initial, before: initial, restarts: loop.window.restarts}
}

// catchUp applies the restarts since the last use, and reports whether there were any.
func (s *states[T]) catchUp() bool {
	w, seen := s.window, s.restarts
	if seen == w.restarts {
		return false
	}
	s.restarts = w.restarts
	if seen < w.lastStop {
		s.entries, s.waiting, s.before, s.hasConfirmed = nil, nil, s.initial, false
		return true
	}
	since := w.lastJump
	if seen < w.lastMatch.count {
		since = w.lastMatch
		s.startMatch(since)
	}
	// After a jump back, what is newer than the host is of a future that will not come.
	s.entries = slices.DeleteFunc(s.entries, func(e entry[T]) bool { return !e.fits(w.lastJump) })
	for _, e := range s.waiting {
		switch {
		case e.refused && since.at-e.arrived > refusedMemory:
		case e.fits(since):
			s.put(e)
		case !e.refused && w.matches == 1: // sent in a lobby, with the last tick of a match before ours
			s.before = e.state
		}
	}
	s.waiting = nil
	return true
}

// fits reports whether the host had reached the entry's tick by a restart, give or take the clock's error.
func (e *entry[T]) fits(r restart) bool {
	return e.tick <= r.hostTick || (e.confirmed && e.tick == r.hostTick+1)
}

// startMatch keeps only the states that came for the new match before this end had heard of it.
func (s *states[T]) startMatch(r restart) {
	if !s.window.options.CarryOver {
		s.before = s.initial
	} else if len(s.entries) > 0 {
		s.before = s.entries[len(s.entries)-1].state
	}
	s.entries = slices.DeleteFunc(s.entries, func(e entry[T]) bool {
		return !e.confirmed || e.arrived < r.began || e.tick < r.origin || !e.fits(r)
	})
	s.hasConfirmed = len(s.entries) > 0
}

// admit decides on a state from the host. If it is not usable now, it waits; ok says that it will be used.
func (s *states[T]) admit(e *entry[T]) (now, ok bool) {
	e.confirmed, e.arrived = true, s.window.now()
	verdict := s.window.judge(e.tick)
	if verdict == tooOld && !s.hasConfirmed && e.tick >= 0 { // old news is better than none
		e.tick = max(s.window.oldest(), s.window.lastMatch.origin)
		verdict = usable
	}
	s.tally.countSnapshot(verdict, s.window.lastJump.at > e.arrived-refusedMemory)
	if verdict == usable {
		return true, true
	}
	if e.tick < 0 {
		return false, false
	}
	e.refused = verdict != early
	if len(s.waiting) == maxWaiting {
		s.waiting = slices.Delete(s.waiting, 0, 1)
	}
	s.waiting = append(s.waiting, *e)
	return false, !e.refused
}

// find returns the number of entries before a tick, and whether the next is the tick's own.
func (s *states[T]) find(tick netclock.Tick) (int, bool) {
	return slices.BinarySearchFunc(s.entries, tick, func(e entry[T], tick netclock.Tick) int { return cmp.Compare(e.tick, tick) })
}

// put stores an entry, but never a prediction in place of the host's state.
func (s *states[T]) put(e entry[T]) {
	i, found := s.find(e.tick)
	if !found {
		s.entries = slices.Insert(s.entries, i, e)
	} else if e.confirmed || !s.entries[i].confirmed {
		s.entries[i] = e
	}
	s.hasConfirmed = s.hasConfirmed || e.confirmed
	// In bulk, so that a tick does not cost a copy of them all.
	if depth := int(s.window.depth) + 2; len(s.entries) > depth+depth/4 {
		surplus := len(s.entries) - depth
		s.before = s.entries[surplus-1].state
		s.entries = slices.Delete(s.entries, 0, surplus)
	}
}

func (s *states[T]) at(tick netclock.Tick) T {
	i, found := s.find(tick)
	switch {
	case found:
		return s.entries[i].state
	case i > 0:
		return s.entries[i-1].state
	}
	return s.before
}

func (s *states[T]) between(p netclock.Position) (from, to T, factor float64, ok bool) {
	i, _ := s.find(p.Tick)
	switch i {
	case len(s.entries):
		newest := s.at(p.Tick)
		return newest, newest, 1, false
	case 0:
		return s.entries[0].state, s.entries[0].state, 1, true
	}
	a, b := &s.entries[i-1], &s.entries[i]
	return a.state, b.state, (float64(p.Tick-1-a.tick) + p.Fraction) / float64(b.tick-a.tick), true
}
