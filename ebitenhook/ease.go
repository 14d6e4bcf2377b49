package ebitenhook

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/predict"
)

const (
	// A step that begins at a correction is a teleport if it is this many times faster than the Value usually gets.
	teleportSpeed = 3
	// topSpeedDecay, in each tick of motion, lets one unusually fast tick be forgotten.
	topSpeedDecay = 0.995
)

// easing is what an eased Value remembers between Draws.
type easing[T any] struct {
	easer    *predict.Easer[T]
	teleport float64
	position float64
	at       time.Time
	draws    int // the hook's count, then
	drawn    T
}

// Ease hides the host's corrections of a Value that is set in predicted steps: it is drawn on from where it
// was, and closes on its new path in a quarter of a second. Get stays exact. An error of more than teleport, in the
// Value's own unit, is shown at once; 0 means none is. Ease returns v. For a Value from [NewValue] it panics: use EaseBy.
func (v *Value[T]) Ease(teleport float64) *Value[T] {
	if v.distance == nil {
		panic("ebitenhook: a Value of the game's own type needs EaseBy, with a distance")
	}
	return v.EaseBy(v.distance, teleport)
}

// EaseBy is Ease for any type. distance returns how far apart two values are. The Value's blend
// must go on in the same line past factor 1, and take whatever does not blend from its second argument.
func (v *Value[T]) EaseBy(distance func(a, b T) float64, teleport float64) *Value[T] {
	easer := predict.NewEaser(predict.Motion[T]{Blend: v.blend, Distance: distance, Teleport: teleport})
	if teleport == 0 {
		teleport = math.Inf(1)
	}
	v.distance, v.easing = distance, &easing[T]{easer: easer, teleport: teleport}
	return v
}

// eased returns what to draw at a position: the same for every call in one Draw.
func (v *Value[T]) eased(position float64) T {
	e, h := v.easing, v.hook
	if e.draws == h.draws && e.position == position {
		return e.drawn
	}
	if e.draws < h.draws-1 { // the moves of its last Draw may be gone
		e.easer.Reset()
	}
	if v.teleportsBetween(e.position, position) {
		e.easer.Reset()
	}
	e.drawn = e.easer.Draw(h.drawnAt.Sub(e.at), v.exact(e.position), v.exact(position))
	e.position, e.at, e.draws = position, h.drawnAt, h.draws
	return e.drawn
}

func (v *Value[T]) teleportsBetween(from, to float64) bool {
	for i := range v.moves {
		if m := &v.moves[i]; m.teleports && from <= m.start && m.start < to {
			return true
		}
	}
	return false
}

// A leap is a Teleport outside the predicted steps, as when a snapshot is restored. On a fast link that snapshot
// is ahead of the steps, so those go back to the old place first, and make the leap again within leapTicks.
type leap struct {
	size, until float64
	epoch       int
}

const leapTicks = 4

func (v *Value[T]) expectLeap(to T) {
	if t := &v.hook.predicted; v.track == t && v.hook.runningTrack() != t {
		v.leap = leap{v.measure(v.current, to), t.latest.end + leapTicks, t.epoch}
	}
}

// takesLeap makes a move that is such a leap, either way, a teleport.
func (v *Value[T]) takesLeap(m *move[T]) bool {
	if v.leap.size == 0 || v.leap.epoch != v.epoch || m.start >= v.leap.until || v.measure(m.from, m.to) <= v.leap.size/2 {
		return false
	}
	if m.from, m.teleports = m.to, true; m == &v.moves[0] {
		v.before = m.to
	}
	if v.easing != nil {
		v.easing.easer.Reset()
	}
	return true
}

// A step that begins at a correction has a wrong "from": the Value was never given the host's state,
// only what follows from it. correct mends that, so that the step is not drawn as a slide from the old path to the new.
func (v *Value[T]) correct(m *move[T], step predict.Timing) {
	if !step.Corrected && !step.FirstTime {
		return
	}
	length := m.end - m.start
	speed := v.measure(m.from, m.to) / length
	usual := max(v.topSpeed, v.lastSpeed)
	v.lastSpeed = speed
	switch {
	case step.Corrected && v.easing != nil:
		speed = v.moveOldPath(m) / length
	case step.Corrected && speed > teleportSpeed*usual:
		m.from, m.teleports = m.to, true
		return
	}
	if speed > 0 {
		v.topSpeed = max(v.topSpeed*topSpeedDecay, speed)
	}
}

// moveOldPath moves the path before a corrected step so that it leads into that step, and returns how far
// the step itself goes. To the easer, the whole path has then been corrected.
func (v *Value[T]) moveOldPath(m *move[T]) float64 {
	// Where the old path would have led. Beyond what was predicted, a change of input may explain a difference.
	old, expected := v.former, m.from
	if old.end >= m.start && old.end > old.start {
		expected = v.blend(old.from, old.to, (m.end-old.start)/(old.end-old.start))
	}
	explained := 2 * v.topSpeed * max(m.end-max(old.end, m.start), 0)
	switch size := v.distance(expected, m.to); {
	case size > v.easing.teleport:
		m.from, m.teleports = m.to, true
	case size > explained:
		target := m.to
		moved := func(value T) T { return v.blend(expected, v.blend(target, value, 0.5), 2) }
		v.before = moved(v.before)
		for i := range v.moves[:len(v.moves)-1] {
			v.moves[i].from, v.moves[i].to = moved(v.moves[i].from), moved(v.moves[i].to)
		}
		m.from = moved(m.from)
	}
	return v.distance(m.from, m.to)
}

// measure returns how far apart two values are. Even a rough measure tells a respawn from a move.
func (v *Value[T]) measure(a, b T) float64 {
	if v.distance != nil {
		return v.distance(a, b)
	}
	v.pair = [2]T{a, b} // on the heap already, so that reflecting on them allocates nothing
	return predict.Distance(&v.pair[0], &v.pair[1])
}
