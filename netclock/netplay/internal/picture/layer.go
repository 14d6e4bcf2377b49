package picture

import (
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/ease"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
)

// unseen is the share of a number by which another processor's rounding may move it, and nobody sees that.
const unseen = 1.0 / (1 << 20)

// A layer is the things on one canvas, with how far each is drawn from its path.
type layer struct {
	leg
	offsets []offset // laid out as the values. Only those of things that are off mean anything.
	isOff   []bool
	off     []plan.Group // each is one of the things that were off when the layer was made

	runs    []plan.Run
	was, is []float64
}

// An offset is how far a number is drawn from its path.
type offset struct {
	ease.Error
	value float64
}

// A stride is the way from one Draw to the next.
type stride struct {
	elapsed  time.Duration
	isGentle bool
}

func newLayer() *layer {
	return &layer{leg: newLeg(), off: make([]plan.Group, 0, room), runs: make([]plan.Run, 0, room), was: make([]float64, 0, room), is: make([]float64, 0, room)}
}

func (l *layer) offsetsOf(thing *plan.Group) []offset { return l.offsets[thing.Value:][:thing.Width()] }

// correct adds to the offsets how far the path has moved: from a factor of this leg to a factor of another.
// The stride would have gone a share of this one.
func (l *layer) correct(factor float64, truth *leg, trueFactor, share float64, s stride) {
	l.runs = l.to.Pair(truth.to, l.runs)
	for i := range l.runs {
		r := &l.runs[i]
		from, to, trueFrom, trueTo := r.Of(l.from), r.Of(l.to.Values), r.OtherOf(truth.from), r.OtherOf(truth.to.Values)
		for v := 0; v < len(to); v++ {
			if is := plan.Lerp(trueFrom[v], trueTo[v], trueFactor); !(math.Abs(plan.Lerp(from[v], to[v], factor)-is) > unseen*math.Abs(is)) {
				continue
			}
			thing := r.Part(v/r.Width(), 1)
			v = thing.Value - r.Value
			l.was, l.is = l.appendAt(l.was[:0], thing.Value, r.Width(), factor), truth.appendAt(l.is[:0], r.OtherValue+v, r.Width(), trueFactor)
			l.shift(&thing)
			l.pace(&thing, share, s) // so that a thing which has overshot returns at the pace that it had
			v += r.Width() - 1
		}
	}
}

// shift takes where a thing's path was, and is.
func (l *layer) shift(thing *plan.Group) {
	offsets := l.offsetsOf(thing)
	if !l.isOff[thing.Thing] {
		clear(offsets)
	}
	for n := range offsets {
		l.was[n] += offsets[n].value
		if offsets[n].value = nearest(&thing.Numbers[n], l.was[n], l.is[n]) - l.is[n]; math.IsNaN(offsets[n].value) {
			offsets[n] = offset{}
		}
	}
	l.isOff[thing.Thing] = !isLeap(thing.Shape, l.was, l.is)
}

// follow makes it that of a new canvas. Its things keep their offsets in the old one, which may be nil, unless they have been teleported.
func (l *layer) follow(old *layer, from, to *plan.Pose) {
	l.set(from, to)
	l.offsets = slices.Grow(l.offsets[:0], len(to.Values))[:len(to.Values)]
	l.isOff, l.off = slices.Grow(l.isOff[:0], to.Things())[:to.Things()], l.off[:0]
	if clear(l.isOff); old == nil || !slices.Contains(old.isOff, true) {
		return
	}
	l.runs = to.Pair(old.to, l.runs)
	for i := range l.runs {
		r := &l.runs[i]
		for n, isOff := range old.isOff[r.OtherThing:][:r.Count] {
			if !isOff {
				continue
			}
			if _, hasLeapt := slices.BinarySearch(l.leaps, r.Thing+n); !hasLeapt {
				thing := r.Part(n, 1)
				l.isOff[thing.Thing], l.off = true, append(l.off, thing)
				copy(l.offsetsOf(&thing), old.offsets[r.OtherValue+n*r.Width():])
			}
		}
	}
}

// pace notes that a thing has gone a share of its leg in a stride.
func (l *layer) pace(thing *plan.Group, share float64, s stride) {
	if !s.isGentle {
		return
	}
	most, offsets := 0.0, l.offsetsOf(thing)
	for n, from := range thing.Of(l.from) {
		most = max(most, math.Abs(l.to.Values[thing.Value+n]-from))
	}
	for n := range offsets {
		offsets[n].Pace(most*share, s.elapsed)
	}
}

// paint lets the offsets close for a stride, which has gone a share of the leg, and sets all that moves.
func (l *layer) paint(factor, share float64, s stride) {
	l.glide(factor)
	for i := range l.off {
		thing := &l.off[i]
		if !l.isOff[thing.Thing] {
			continue
		}
		l.pace(thing, share, s)
		l.is, l.isOff[thing.Thing] = l.appendAt(l.is[:0], thing.Value, thing.Width(), factor), false
		for n := range l.is {
			if o := &l.offsets[thing.Value+n]; o.value != 0 {
				o.value *= o.Close(math.Abs(o.value), s.elapsed, s.isGentle)
				l.is[n] += o.value
				l.isOff[thing.Thing] = l.isOff[thing.Thing] || o.value != 0
			}
		}
		l.to.Set(thing, l.is)
	}
	l.to.Commit()
}
