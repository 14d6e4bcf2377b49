package predict

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// Snapshots holds the host's recent states, for drawing at the interpolated time, which waits for the
// slowest such buffer. They are kept as a [History] keeps its states. It belongs to the game's goroutine.
type Snapshots[T any] struct {
	states    *states[T] // a pointer, so that Snapshots stays comparable
	pacer     *pacer
	timelines *timelines
	smoothing *smoothing[T] // nil without Smooth
	feed      feed
	noWait    bool
	carriesOn bool
	// The newest snapshot is where the thing has stopped, if restsAt is its tick.
	rests   bool
	restsAt netclock.Tick
	// readsAhead counts the calls in a row that asked for more than the interpolated timeline has.
	readsAhead int
}

// NewSnapshots returns an empty buffer.
func NewSnapshots[T any](loop *Loop) *Snapshots[T] {
	var zero T
	return &Snapshots[T]{states: new(newStates(loop, zero)), pacer: &loop.pacer, timelines: &loop.timelines}
}

// NoWait keeps this buffer from holding back the interpolated timeline, for things that may stand still between
// snapshots. One that is fed less than four times a second never holds back a faster one.
func (s *Snapshots[T]) NoWait() { s.noWait = true }

func (s *Snapshots[T]) catchUp() {
	if s.states.catchUp() {
		s.feed.started = false
		if s.rests = false; s.smoothing != nil {
			s.smoothing.easer.Reset()
		}
	}
}

// Add stores the snapshot of a tick; they may come in any order. A host may add its own.
// On a client it waits, or is refused, as in [History.Restore].
func (s *Snapshots[T]) Add(tick netclock.Tick, snapshot T) bool {
	s.catchUp()
	window := s.states.window
	e := entry[T]{tick: tick, state: snapshot, confirmed: true}
	if window.clock.IsHost() {
		e.arrived = window.now()
	} else if usable, ok := s.states.admit(&e); !usable {
		return ok
	}
	s.states.put(e)
	if s.smoothing != nil && e.tick <= s.smoothing.drawnUpTo {
		s.smoothing.drawnUpTo = 0
	}
	if a, ok := s.feed.add(e.tick); ok && !s.noWait {
		a.smooth = s.carriesOn
		s.pacer.noteSnapshot(e.arrived, a)
	}
	return true
}

// Between returns the snapshots to blend at a position, as [History.Between] does. With
// nothing new to draw, ok is false and both are the newest, or else the zero T. Across a teleport, both are one.
func (s *Snapshots[T]) Between(p netclock.Position) (from, to T, factor float64, ok bool) {
	s.catchUp()
	from, to, factor, ok = s.states.between(p)
	s.checkPosition(p, ok)
	if s.isTeleport(from, to) && factor < 1 {
		return from, from, 1, ok
	}
	if s.isTeleport(from, to) {
		return to, to, 1, ok
	}
	return from, to, factor, ok
}

// checkPosition warns of a game that draws its snapshots by the clock's own time.
func (s *Snapshots[T]) checkPosition(p netclock.Position, ok bool) {
	const patience, frame = 120, 20 * time.Millisecond
	window := s.states.window
	if ok || !window.open || window.clock.IsHost() || p.Tick > window.full+1 {
		s.readsAhead = 0
		return
	}
	if p.Float() > window.interpolated.Float()+1+frame.Seconds()*s.ticksPerSecond() {
		s.readsAhead++
	} else {
		s.readsAhead = 0
	}
	if s.readsAhead == patience {
		s.states.tally.warn(warnReadsAhead)
	}
}
