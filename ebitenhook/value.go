package ebitenhook

import (
	"math"
	"slices"
)

// A Value is a piece of state that ticks set and Draw reads between ticks.
// It needs no release: the hook does not hold on to it. It belongs to the game's goroutine.
type Value[T any] struct {
	hook    *Hook
	blend   func(from, to T, factor float64) T
	current T

	track  *track // of the steps that set it
	epoch  int
	before T // the value ahead of all moves
	moves  []move[T]

	// For a Value that is set in predicted steps.
	distance            func(a, b T) float64 // nil for a type of the game's own, until EaseBy
	easing              *easing[T]           // nil without Ease
	former              move[T]              // the one that the newest replaced, or else the one before it
	topSpeed, lastSpeed float64              // in distance per tick
	pair                [2]T
	leap                leap
}

// A move is what happened to a Value in one step. Between moves it rests.
type move[T any] struct {
	span
	from, to  T
	still     bool // from is to, and needs no blending
	teleports bool // from is not where the move before it ended
	step      int  // the track's count: a replay covers the same span again
}

// NewValue returns a Value of any type. blend returns from at factor 0 and to at 1.
func NewValue[T any](hook *Hook, initial T, blend func(from, to T, factor float64) T) *Value[T] {
	return &Value[T]{hook: hook, blend: blend, current: initial, before: initial, track: &hook.ticks, epoch: hook.ticks.epoch}
}

// NewNumber returns a Value that moves in a straight line.
func NewNumber[T ~float32 | ~float64](hook *Hook, initial T) *Value[T] {
	v := NewValue(hook, initial, lerp[T])
	v.distance = func(a, b T) float64 { return math.Abs(float64(a - b)) }
	return v
}

// NewVector returns a Value for a vector type of the game's own, with fields X and Y.
func NewVector[T ~struct{ X, Y float64 }](hook *Hook, initial T) *Value[T] {
	type vector = struct{ X, Y float64 }
	v := NewValue(hook, initial, func(from, to T, factor float64) T {
		a, b := vector(from), vector(to)
		return T(vector{lerp(a.X, b.X, factor), lerp(a.Y, b.Y, factor)})
	})
	v.distance = func(a, b T) float64 { return math.Hypot(vector(a).X-vector(b).X, vector(a).Y-vector(b).Y) }
	return v
}

// NewAngle returns a Value in radians that turns by the short way.
func NewAngle(hook *Hook, initial float64) *Value[float64] {
	v := NewValue(hook, initial, func(from, to, factor float64) float64 {
		return from + math.Remainder(to-from, 2*math.Pi)*factor
	})
	v.distance = func(a, b float64) float64 { return math.Abs(math.Remainder(a-b, 2*math.Pi)) }
	return v
}

func lerp[T ~float32 | ~float64](from, to T, factor float64) T { return from + (to-from)*T(factor) }

// Get returns what was last set.
func (v *Value[T]) Get() T { return v.current }

// Set gives the value at the end of the running tick or predicted step, or else of the next tick.
func (v *Value[T]) Set(value T) {
	if m := v.move(); m != nil {
		m.to, m.still = value, false
		if v.track == &v.hook.predicted && !m.teleports && !v.takesLeap(m) {
			v.correct(m, v.hook.prediction.Timing())
		}
	} else {
		v.reset(value)
	}
	v.current = value
}

// Teleport is Set with nothing drawn in between. Outside a tick it shows at once.
func (v *Value[T]) Teleport(value T) {
	v.expectLeap(value)
	if m := v.move(); m != nil && v.track.stepping {
		m.from, m.to, m.still, m.teleports = value, value, true, true
	} else {
		v.reset(value)
	}
	v.current = value
}

func (v *Value[T]) reset(value T) {
	v.before, v.moves = value, slices.Delete(v.moves, 0, len(v.moves))
	if v.easing != nil {
		v.easing.easer.Reset()
	}
}

// move returns the move that a Set now belongs to, or nil if there is nothing to blend from.
func (v *Value[T]) move() *move[T] {
	t := v.hook.runningTrack()
	if v.track != t || v.epoch != t.epoch {
		v.track, v.epoch = t, t.epoch
		v.reset(v.current)
	}
	step, number := t.latest, t.steps
	if !t.stepping {
		step, number = span{step.end, step.end + 1}, number+1
	}
	if t.steps == 0 || step.start <= t.origin || !v.hook.clock.InMatch() {
		return nil
	}
	n := len(v.moves)
	if n > 0 && v.moves[n-1].step == number {
		v.moves[n-1].span = step
		return &v.moves[n-1]
	}
	from := v.current
	v.former = move[T]{}
	if n > 0 {
		v.former = v.moves[n-1]
	}
	for ; n > 0 && v.moves[n-1].end > step.start; n-- { // a replay, or the end of a partial tick
		v.former = v.moves[n-1]
		from = v.former.from
	}
	v.moves = slices.Delete(v.moves, n, len(v.moves))
	for len(v.moves) > 0 && v.moves[0].end <= t.needed {
		v.before = v.moves[0].to
		v.moves = slices.Delete(v.moves, 0, 1)
	}
	v.moves = append(v.moves, move[T]{span: step, from: from, to: from, step: number})
	return &v.moves[len(v.moves)-1]
}

// At returns the value to draw in a frame.
func (v *Value[T]) At(f Frame) T {
	switch {
	case v.epoch != v.track.epoch:
		return v.current
	case v.track != &v.hook.predicted:
		return v.exact(float64(f.Tick-1) + f.Factor)
	case v.easing != nil:
		return v.eased(f.Predicted.Float())
	}
	return v.exact(f.Predicted.Float())
}

func (v *Value[T]) exact(at float64) T {
	resting := &v.before
	for i := range v.moves {
		m := &v.moves[i]
		if at <= m.start {
			break
		}
		if at < m.end && !m.still {
			return v.blend(m.from, m.to, (at-m.start)/(m.end-m.start))
		}
		resting = &m.to
	}
	return *resting
}
