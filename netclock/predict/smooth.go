package predict

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// Past its newest snapshot a thing keeps its speed until carryFull, and slows evenly to a stop at carryEnd.
	carryFull, carryEnd = 100 * time.Millisecond, 250 * time.Millisecond
	// After carryEnd it returns to that snapshot if the host is heard from, and otherwise at carryGiveUp.
	carryGiveUp = 3 * time.Second
)

// smoothing is what Snapshots.At remembers between Draws.
type smoothing[T any] struct {
	easer    *Easer[T]
	position netclock.Position
	at       time.Duration // local time
	// drawnUpTo is the later of the two snapshots that the last Draw was between, or 0 if the path there may have changed.
	drawnUpTo netclock.Tick
}

// Smooth prepares the buffer for [Snapshots.At]. Since that bridges gaps, the interpolated timeline
// then waits less for this buffer. It panics if the motion lacks a function.
func (s *Snapshots[T]) Smooth(motion Motion[T]) {
	s.smoothing = &smoothing[T]{easer: NewEaser(motion)}
	s.smoothing.easer.gentle, s.carriesOn = true, true
}

// At returns the state to draw at a position of the interpolated timeline, or the zero T before the first
// snapshot. Call it once in each Draw. It panics unless Smooth has been called.
//
// When snapshots stop, it carries on along their motion and comes to rest within a quarter of a second. When
// they return, it blends back. If the host has merely nothing more to say, it ends exactly on the last snapshot.
// Between two that are more than Motion.Teleport apart, nothing is drawn.
func (s *Snapshots[T]) At(p netclock.Position) T {
	sm := s.smoothing
	if sm == nil {
		panic("predict: Snapshots.At needs a call of Smooth first")
	}
	s.catchUp()
	s.checkPosition(p, false)
	if len(s.states.entries) == 0 {
		sm.easer.Reset()
		return s.states.before
	}
	now := s.states.window.now()
	s.noteRest(now, p)
	drawn := s.carried(p)
	next, _ := s.states.find(p.Tick)
	isBetween := 0 < next && next < len(s.states.entries) && !s.restsIn(&s.states.entries[next-1])
	if isBetween && sm.drawnUpTo != 0 && sm.easer.off.IsClosed() {
		sm.easer.pass(now-sm.at, drawn)
	} else {
		drawn = sm.easer.Draw(now-sm.at, s.carried(sm.position), drawn)
	}
	if sm.position, sm.at, sm.drawnUpTo = p, now, 0; isBetween {
		sm.drawnUpTo = s.states.entries[next].tick
	}
	return drawn
}

// Onward is At for a game that blends and eases by itself, and needs no Smooth. It returns the two snapshots that a position is
// between, or past the newest the last two, with a factor over 1. The interpolated timeline then waits less for this buffer.
func (s *Snapshots[T]) Onward(p netclock.Position) (from, to T, factor float64) {
	s.catchUp()
	if s.carriesOn = true; len(s.states.entries) == 0 {
		return s.states.before, s.states.before, 1
	}
	s.noteRest(s.states.window.now(), p)
	a, b, factor := s.onward(p)
	return a.state, b.state, factor
}

func (s *Snapshots[T]) restsIn(e *entry[T]) bool { return s.rests && s.restsAt == e.tick }

// overdue returns how far a position is past a tick: in real time, or in slow motion in simulation time.
func (s *Snapshots[T]) overdue(p netclock.Position, tick netclock.Tick) time.Duration {
	return time.Duration((float64(p.Tick-1-tick) + p.Fraction) / s.ticksPerSecond() * float64(time.Second))
}

func (s *Snapshots[T]) ticksPerSecond() float64 {
	return float64(s.states.window.clock.Rate()) * max(s.timelines.lastScale, 1)
}

func (s *Snapshots[T]) noteRest(now time.Duration, p netclock.Position) {
	newest := s.states.entries[len(s.states.entries)-1].tick
	overdue := s.overdue(p, newest)
	if overdue < carryEnd {
		return
	}
	if overdue > carryGiveUp || s.states.window.clock.IsHost() || s.pacer.linkHeldUp(now, overdue) {
		s.rests, s.restsAt = true, newest
	}
}

func (s *Snapshots[T]) isTeleport(from, to T) bool {
	if s.smoothing == nil || s.smoothing.easer.motion.Teleport == 0 {
		return false
	}
	motion := &s.smoothing.easer.motion
	return motion.tooFar(motion.Distance(from, to))
}

// carried returns the path at a position.
func (s *Snapshots[T]) carried(p netclock.Position) T {
	from, to, factor := s.onward(p)
	motion := &s.smoothing.easer.motion
	if from == to || (factor > 1 && motion.Distance(from.state, to.state) == 0) {
		return to.state
	}
	return motion.Blend(from.state, to.state, factor)
}

// onward is between two snapshots if it can be, and otherwise goes on from the two before.
func (s *Snapshots[T]) onward(p netclock.Position) (from, to *entry[T], factor float64) {
	entries := s.states.entries
	next, found := s.states.find(p.Tick)
	if next == 0 || (found && p.Fraction == 1) {
		return &entries[next], &entries[next], 1
	}
	last := &entries[next-1]
	if next < len(entries) && !s.isTeleport(last.state, entries[next].state) {
		moving := entries[next].tick - last.tick
		if s.restsIn(last) { // it stood until just before the next snapshot
			moving = min(moving, max(s.feed.interval(), 1))
		}
		return last, &entries[next], max(float64(p.Tick-1-entries[next].tick+moving)+p.Fraction, 0) / float64(moving)
	}
	if next == 1 || s.restsIn(last) || s.isTeleport(entries[next-2].state, last.state) {
		return last, last, 1
	}
	former := &entries[next-2]
	ticks := carriedFor(s.overdue(p, last.tick)).Seconds() * s.ticksPerSecond()
	return former, last, 1 + ticks/float64(last.tick-former.tick)
}

// carriedFor returns for how long a thing would have to move at full speed to get as far as it is carried.
func carriedFor(overdue time.Duration) time.Duration {
	slowing := min(max(overdue-carryFull, 0), carryEnd-carryFull)
	lost := float64(slowing) * float64(slowing) / float64(2*(carryEnd-carryFull))
	return min(overdue, carryEnd) - time.Duration(lost)
}
