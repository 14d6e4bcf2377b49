package picture

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/ease"
)

// unseen is the share of a number by which another processor's rounding may move it, and nobody sees that.
const unseen = 1.0 / (1 << 20)

// A layer is all that is known of the things on one canvas.
type layer struct {
	leg
	offsets []offset // laid out as the values. Only those of things that are off mean anything.
	isOff   []bool
	changed []int32 // the things that each Draw must set
}

// An offset is how far a number is drawn from its path.
type offset struct {
	ease.Error
	value float64
}

// shift is given where a thing's path was, which it changes, and where that is now.
func (l *layer) shift(i int32, was, is []float64) {
	thing := &l.to.Things[i]
	offsets, isSeen := valuesOf(l.offsets, thing), l.isOff[i]
	for n := 0; n < len(was) && !isSeen; n++ {
		isSeen = math.Abs(was[n]-is[n]) > unseen*math.Abs(is[n])
	}
	if !isSeen {
		return
	}
	if !l.isOff[i] {
		clear(offsets)
	}
	for n := range offsets {
		was[n] += offsets[n].value
		offsets[n].value = nearest(&thing.Numbers[n], was[n], is[n]) - is[n]
		if math.IsNaN(offsets[n].value) {
			offsets[n] = offset{}
		}
	}
	l.isOff[i] = !isLeap(thing, was, is)
}

// list finds the things that move, have drifted or are off. It takes the first two in order.
func (l *layer) list(drifted []int32) {
	moving := l.moving
	l.changed = l.changed[:0]
	for i := range int32(len(l.isOff)) {
		isChanged := l.isOff[i]
		if len(moving) > 0 && moving[0] == i {
			isChanged, moving = true, moving[1:]
		}
		if len(drifted) > 0 && drifted[0] == i {
			isChanged, drifted = true, drifted[1:]
		}
		if isChanged {
			l.changed = append(l.changed, i)
		}
	}
}

// pace notes that a thing has gone a share of its leg in a time.
func (l *layer) pace(i int32, share float64, elapsed time.Duration) {
	moved, offsets := l.stride(i)*share, valuesOf(l.offsets, &l.to.Things[i])
	for n := range offsets {
		offsets[n].Pace(moved, elapsed)
	}
}

// ease lets a thing's offsets close for a time, and adds what is left of them to its values.
func (l *layer) ease(i int32, values []float64, elapsed time.Duration, isGentle bool) {
	offsets := valuesOf(l.offsets, &l.to.Things[i])
	l.isOff[i] = false
	for n := range offsets {
		if o := &offsets[n]; o.value != 0 {
			o.value *= o.Close(math.Abs(o.value), elapsed, isGentle)
			values[n] += o.value
			l.isOff[i] = l.isOff[i] || o.value != 0
		}
	}
}
