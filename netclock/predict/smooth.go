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
	// The newest snapshot is where the thing has stopped, if restsAt is its tick.
	rests   bool
	restsAt netclock.Tick
	// drawnUpTo is the later of the two snapshots that the last Draw was between, or 0 if the path there may have changed.
	drawnUpTo netclock.Tick
}

// Smooth prepares the buffer for [Snapshots.At]. Since that bridges gaps, the interpolated timeline
// then waits less for this buffer. It panics if the motion lacks a function.
func (s *Snapshots[T]) Smooth(motion Motion[T]) {
	s.smoothing = &smoothing[T]{easer: NewEaser(motion)}
	s.smoothing.easer.gentle = true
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
	isBetween := 0 < next && next < len(s.states.entries) && (!sm.rests || sm.restsAt != s.states.entries[next-1].tick)
	if isBetween && sm.drawnUpTo != 0 && sm.easer.left == 0 {
		sm.easer.pass(now-sm.at, drawn)
	} else {
		drawn = sm.easer.Draw(now-sm.at, s.carried(sm.position), drawn)
	}
	if sm.position, sm.at, sm.drawnUpTo = p, now, 0; isBetween {
		sm.drawnUpTo = s.states.entries[next].tick
	}
	return drawn
}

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
		s.smoothing.rests, s.smoothing.restsAt = true, newest
	}
}

func (s *Snapshots[T]) isTeleport(from, to T) bool {
	if s.smoothing == nil || s.smoothing.easer.motion.Teleport == 0 {
		return false
	}
	motion := &s.smoothing.easer.motion
	return motion.tooFar(motion.Distance(from, to))
}

// carried returns the path at a position: between two snapshots if it can, and otherwise onward from the two before.
func (s *Snapshots[T]) carried(p netclock.Position) T {
	entries, sm := s.states.entries, s.smoothing
	blend := sm.easer.motion.Blend
	next, found := s.states.find(p.Tick)
	if next == 0 || (found && p.Fraction == 1) {
		return entries[next].state
	}
	last := &entries[next-1]
	rested := sm.rests && sm.restsAt == last.tick
	if next < len(entries) && !s.isTeleport(last.state, entries[next].state) {
		from, to, factor, _ := s.states.between(p)
		if rested { // it stood until just before the next snapshot
			moving := float64(min(entries[next].tick-last.tick, max(s.feed.interval(), 1)))
			factor = max(1-(float64(entries[next].tick-p.Tick+1)-p.Fraction)/moving, 0)
		}
		return blend(from, to, factor)
	}
	if next == 1 || rested {
		return last.state
	}
	former := &entries[next-2]
	if s.isTeleport(former.state, last.state) || sm.easer.motion.Distance(former.state, last.state) == 0 {
		return last.state
	}
	ticks := carriedFor(s.overdue(p, last.tick)).Seconds() * s.ticksPerSecond()
	return blend(former.state, last.state, 1+ticks/float64(last.tick-former.tick))
}

// carriedFor returns for how long a thing would have to move at full speed to get as far as it is carried.
func carriedFor(overdue time.Duration) time.Duration {
	slowing := min(max(overdue-carryFull, 0), carryEnd-carryFull)
	lost := float64(slowing) * float64(slowing) / float64(2*(carryEnd-carryFull))
	return min(overdue, carryEnd) - time.Duration(lost)
}
