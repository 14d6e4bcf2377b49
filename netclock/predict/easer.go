package predict

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/ease"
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
	gentle bool

	started bool
	drawn   T
	off     ease.Error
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
	if e.started && elapsed < ease.Time {
		distance, moved = m.Distance(e.drawn, before), m.Distance(before, now)
	}
	if m.tooFar(distance) || m.tooFar(moved) {
		distance, moved = 0, 0
	}
	e.off.Pace(moved, elapsed)
	if share := e.off.Close(distance, elapsed, e.gentle); share > 0 {
		now = ease.Apply(m.Blend, e.drawn, before, now, share)
	}
	e.drawn, e.started = now, true
	return now
}

// pass is Draw for a path that is known to have no error, so that nothing need be measured.
func (e *Easer[T]) pass(elapsed time.Duration, now T) {
	e.off.Pace(0, elapsed)
	e.drawn, e.started = now, true
}
