package picture

import (
	"math"
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
)

// A leg is how the things of one pose have come from another.
type leg struct {
	to *plan.Pose
	// from is laid out as to's Values. A thing that is new, or has been teleported, comes from where it is.
	from    []float64
	sources []int32 // each thing's place in the other pose, or plan.Unpaired for those
	moving  []int32
	values  []float64 // at's result
}

func (l *leg) set(from, to *plan.Pose) {
	l.to, l.from, l.moving = to, append(l.from[:0], to.Values...), l.moving[:0]
	l.sources = to.Pair(from, l.sources)
	for i, source := range l.sources {
		if source == plan.Unpaired {
			continue
		}
		thing := &to.Things[i]
		start, end := valuesOf(from.Values, &from.Things[source]), valuesOf(to.Values, thing)
		if slices.Equal(start, end) {
			continue
		}
		if isLeap(thing, start, end) {
			l.sources[i] = plan.Unpaired
			continue
		}
		kept := valuesOf(l.from, thing)
		for n := range kept {
			kept[n] = nearest(&thing.Numbers[n], start[n], end[n])
		}
		l.moving = append(l.moving, int32(i))
	}
}

// at returns a thing's numbers, valid until the next call. They have the same bits on every processor, since Seen may judge by them.
func (l *leg) at(thing int32, factor float64) []float64 {
	t := &l.to.Things[thing]
	from, to := valuesOf(l.from, t), valuesOf(l.to.Values, t)
	l.values = append(l.values[:0], to...)
	if factor != 1 {
		for n := range from {
			if from[n] != to[n] {
				l.values[n] = from[n] + float64((to[n]-from[n])*factor)
			}
		}
	}
	return l.values
}

// stride returns the most that any of a thing's numbers changes by.
func (l *leg) stride(thing int32) (most float64) {
	t := &l.to.Things[thing]
	for n, from := range valuesOf(l.from, t) {
		most = max(most, math.Abs(l.to.Values[int(t.First)+n]-from))
	}
	return most
}

func valuesOf[T any](all []T, t *plan.Thing) []T { return all[t.First : int(t.First)+len(t.Numbers)] }

// nearest returns the way of writing a number that is nearest to another, which for an angle may be some turns on.
// What is no number has no way to another, and gives that other.
func nearest(n *plan.Number, value, other float64) float64 {
	switch change := value - other; {
	case change-change != 0: //nolint:gocritic,staticcheck // an infinity or a NaN
		return other
	case n.Turn > 0 && math.Abs(change) > n.Turn/2:
		return other + math.Remainder(change, n.Turn)
	}
	return value
}

func isLeap(t *plan.Thing, from, to []float64) bool {
	sum := 0.0
	for i := range t.Numbers {
		if n := &t.Numbers[i]; n.Weight > 0 {
			share := float64((nearest(n, from[i], to[i]) - to[i]) * n.Weight)
			sum += float64(share * share)
		}
	}
	return sum > 1
}
