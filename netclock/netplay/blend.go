package netplay

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/stablemath"
)

// Pair is for a Rules.Blend. It returns the things of to, each blended with the one in from that has its ID.
// One that is new is returned as it is, and one that has vanished is left out, so none slides in from elsewhere.
func Pair[T any, K comparable](from, to []T, id func(T) K, blend func(from, to T) T) []T {
	blended := make([]T, len(to))
	var places map[K]int // made only if the order has changed by more than a few
	next := 0
	for i, thing := range to {
		key := id(thing)
		at, found := findNear(from, next, key, id)
		if !found && places == nil {
			places = make(map[K]int, len(from))
			for place, other := range from {
				places[id(other)] = place
			}
		}
		if !found {
			at, found = places[key]
		}
		blended[i] = thing
		if found {
			blended[i], next = blend(from[at], thing), at+1
		}
	}
	return blended
}

func findNear[T any, K comparable](things []T, first int, key K, id func(T) K) (int, bool) {
	const reach = 8
	for at := first; at < min(first+reach, len(things)); at++ {
		if id(things[at]) == key {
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
	if stablemath.Hypot(float64(toX)-float64(fromX), float64(toY)-float64(fromY)) > float64(teleport) {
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
