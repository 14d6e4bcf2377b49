package netplay

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/stablemath"
)

// Pair is for a Rules.Blend. It returns the things of to, each blended with the one in from that has its ID.
// One that is new is returned as it is, and one that has vanished is left out, so none slides in from elsewhere.
func Pair[T any, K comparable](from, to []T, id func(T) K, blend func(from, to T) T) []T {
	blended := append([]T{}, to...)
	finder := finder[T, K]{things: from, id: id, steps: 2*len(from) + 64}
	for i := range blended {
		if key := id(to[i]); finder.next < len(from) && id(from[finder.next]) == key {
			blended[i] = blend(from[finder.next], to[i])
			finder.next++
		} else if at, found := finder.find(key); found {
			blended[i] = blend(from[at], to[i])
		}
	}
	return blended
}

// A finder looks for the things that are not next in turn. It makes no map while things mostly keep their order.
type finder[T any, K comparable] struct {
	things []T
	id     func(T) K
	next   int
	// skipped has the first of those before next that have not been paired.
	skipped      [64]int
	skippedCount int
	steps        int // that it may still search for
	places       map[K]int
}

func (f *finder[T, K]) find(key K) (at int, found bool) {
	if f.places == nil && f.steps > 0 && f.skippedCount <= len(f.skipped) {
		return f.search(key)
	}
	if f.places == nil {
		f.places = make(map[K]int, len(f.things))
		for place, thing := range f.things {
			f.places[f.id(thing)] = place
		}
	}
	if at, found = f.places[key]; found {
		f.next = at + 1
	}
	return at, found
}

func (f *finder[T, K]) search(key K) (at int, found bool) {
	const near = 32 // a thing from further on has been moved, as the last is into the place of one that was removed
	for at = f.next; at < len(f.things); at++ {
		if f.steps--; f.id(f.things[at]) != key {
			continue
		}
		for ; f.next < at && at-f.next <= near; f.next++ {
			if f.skippedCount++; f.skippedCount <= len(f.skipped) {
				f.skipped[f.skippedCount-1] = f.next
			}
		}
		if f.next == at {
			f.next++
		}
		return at, true
	}
	for _, at = range f.skipped[:f.skippedCount] {
		if f.id(f.things[at]) == key {
			return at, true
		}
	}
	return 0, false
}

type number interface {
	~int | ~int16 | ~int32 | ~int64 | ~float32 | ~float64
}

// Glide is for a Rules.Blend. It returns the point a factor of the way from one to another, or the second if they
// are more than teleport apart. Make that more than a thing moves in a third of a second, and less than any leap.
func Glide[T number](fromX, fromY, toX, toY T, factor float64, teleport T) (x, y T) {
	if fromX == toX && fromY == toY {
		return toX, toY
	}
	dx, dy := float64(toX)-float64(fromX), float64(toY)-float64(fromY)
	if isNear := math.Abs(dx)+math.Abs(dy) < float64(teleport); !isNear && stablemath.Hypot(dx, dy) > float64(teleport) {
		return toX, toY
	}
	return Lerp(fromX, toX, factor), Lerp(fromY, toY, factor)
}

// Lerp is for a Rules.Blend. It returns the number a factor of the way from one to another.
// It takes floats and signed integers. Those are rounded, so count them in small parts of a pixel.
func Lerp[T number](from, to T, factor float64) T {
	change := float64((float64(to) - float64(from)) * factor)
	half := 0.5
	if isWhole := T(half) == 0; isWhole {
		change = math.Round(change)
	}
	return from + T(change)
}
