package predict

import (
	"math"
	"time"
)

const (
	// easeDuration is how long an error takes to close, at a steady speed.
	easeDuration = 250 * time.Millisecond
	// A thing that is not the player's own catches up by at most this share of its speed, since
	// a change of speed is all that gives it away. It still takes no longer than slowestCatchUp.
	catchUpShare, slowestCatchUp = 0.35, 2 * time.Second
	// paceMemory is how long it takes to forget how fast a thing has moved.
	paceMemory = time.Second
)

// A Motion describes how states of a type move, for drawing them smoothly.
type Motion[T any] struct {
	// Blend returns from at factor 0 and to at 1, and goes on in the same line past 1.
	// Whatever does not blend, such as a score, it takes from to.
	Blend func(from, to T, factor float64) T
	// Distance returns how far apart two states are, in any unit: 0 if they look the same.
	Distance func(a, b T) float64
	// Teleport is the distance past which a change is shown at once. 0 means never.
	Teleport float64
}

func (m *Motion[T]) check() {
	if m.Blend == nil || m.Distance == nil || !(m.Teleport >= 0) {
		panic("predict: a Motion needs Blend, Distance, and a Teleport of 0 or more")
	}
}

func (m *Motion[T]) tooFar(distance float64) bool {
	return !(distance <= m.Teleport || (m.Teleport == 0 && distance < math.Inf(1))) // also NaN
}

// An Easer hides the corrections of a path: what is drawn goes on from where it was, and closes on the
// new path in a quarter of a second. ebitenhook's Values and [Snapshots.At] use one for you. It is for one goroutine.
type Easer[T any] struct {
	motion Motion[T]
	gentle bool // it keeps to catchUpShare

	started bool
	drawn   T
	left    float64 // of the error, after the last Draw
	size    float64 // of the error, when it last grew
	pace    float64 // recent speed, per second
}

// NewEaser panics if the motion lacks a function.
func NewEaser[T any](motion Motion[T]) *Easer[T] {
	motion.check()
	return &Easer[T]{motion: motion}
}

// Reset makes the next Draw show its state as it is.
func (e *Easer[T]) Reset() { e.started = false }

// Draw returns what to draw, some real time after the last call. now is the path at this Draw's instant.
// before is the path at the last Draw's instant, by all that is known now.
func (e *Easer[T]) Draw(elapsed time.Duration, before, now T) T {
	m := &e.motion
	var distance, moved float64
	if e.started && elapsed < easeDuration {
		distance, moved = m.Distance(e.drawn, before), m.Distance(before, now)
	}
	if m.tooFar(distance) || m.tooFar(moved) {
		distance, moved = 0, 0
	}
	if elapsed > 0 {
		e.pace = max(moved/elapsed.Seconds(), e.paceAfter(elapsed))
	}
	if distance > e.left*1.001 { // rounding is no new error
		e.size = max(e.size, distance)
	}
	e.left = max(distance-e.speed()*elapsed.Seconds(), 0)
	if e.left == 0 {
		e.drawn, e.size = now, 0
	} else {
		// This is now + share × (drawn − before). In both blends now is nearest, and so gives what does not blend.
		share := e.left / distance
		e.drawn = m.Blend(before, m.Blend(e.drawn, now, 1/(1+share)), 1+share)
	}
	e.started = true
	return e.drawn
}

// pass is Draw for a path that is known to have no error, so that nothing need be measured.
func (e *Easer[T]) pass(elapsed time.Duration, now T) {
	e.drawn, e.pace, e.started = now, e.paceAfter(elapsed), true
}

func (e *Easer[T]) paceAfter(elapsed time.Duration) float64 {
	return e.pace * max(1-float64(elapsed)/float64(paceMemory), 0)
}

// speed returns the distance that the error shrinks by in a second.
func (e *Easer[T]) speed() float64 {
	speed := e.size / easeDuration.Seconds()
	if e.gentle {
		return max(min(2*speed, catchUpShare*e.pace), e.size/slowestCatchUp.Seconds())
	}
	return speed
}
