package picture

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
)

// A leg is how the things of one pose have come from another.
type leg struct {
	to *plan.Pose
	// from is laid out as to's Values. A thing that is new, or has been teleported, comes from where it is.
	from   []float64
	moving []plan.Run
	leaps  []int // the things that have been teleported
}

// room is what each list starts with, so that a small world's first correction allocates nothing.
const room = 32

func newLeg() leg {
	return leg{from: make([]float64, 0, room), moving: make([]plan.Run, 0, room), leaps: make([]int, 0, room)}
}

func (l *leg) set(from, to *plan.Pose) {
	l.to, l.from, l.leaps = to, append(l.from[:0], to.Values...), l.leaps[:0]
	runs := to.Pair(from, l.moving)
	l.moving = runs[:0]
	for i := range runs {
		if l.comeFrom(&runs[i], from.Values) {
			l.moving = append(l.moving, runs[i])
		}
	}
}

func (l *leg) comeFrom(r *plan.Run, values []float64) (moves bool) {
	start, end, kept, width := r.OtherOf(values), r.Of(l.to.Values), r.Of(l.from), r.Width()
	for first := 0; first < len(end); first += width {
		sum := 0.0
		for n := range r.Numbers {
			if v := first + n; start[v] != end[v] {
				number := &r.Numbers[n]
				kept[v], moves = nearest(number, start[v], end[v]), true
				share := float64((kept[v] - end[v]) * number.Weight)
				sum += float64(share * share)
			}
		}
		if sum > 1 {
			copy(kept[first:first+width], end[first:])
			l.leaps = append(l.leaps, r.Thing+first/width)
		}
	}
	return moves
}

// glide sets all that moves. The pose's Commit must follow.
func (l *leg) glide(factor float64) {
	for i := range l.moving {
		l.to.Glide(&l.moving[i].Group, l.from, factor)
	}
}

// appendAt adds the values from a place on.
func (l *leg) appendAt(values []float64, first, count int, factor float64) []float64 {
	for v := first; v < first+count; v++ {
		values = append(values, plan.Lerp(l.from[v], l.to.Values[v], factor))
	}
	return values
}

// nearest returns the way of writing a number that is nearest to another, which for an angle may be some turns on.
// What is no number has no way to another, and gives that other.
func nearest(n *plan.Number, value, other float64) float64 {
	if distance := math.Abs(value - other); distance <= n.Turn/2 || (n.Turn == 0 && distance <= math.MaxFloat64) {
		return value
	}
	return wrapped(n.Turn, value, other)
}

func wrapped(turn, value, other float64) float64 {
	if change := math.Remainder(value-other, turn); !math.IsNaN(change) {
		return other + change
	}
	return other
}

func isLeap(s *plan.Shape, from, to []float64) bool {
	sum := 0.0
	for i := range s.Numbers {
		share := (nearest(&s.Numbers[i], from[i], to[i]) - to[i]) * s.Numbers[i].Weight
		sum += share * share
	}
	return sum > 1
}
