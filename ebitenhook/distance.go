package ebitenhook

import (
	"math"
	"reflect"
)

// measure returns how far apart two values are. For a type of the game's own that has no distance, it goes
// by the floats in it, or failing those by the integers. That is enough to tell a respawn from a move.
func (v *Value[T]) measure(a, b T) float64 {
	if v.distance != nil {
		return v.distance(a, b)
	}
	v.pair = [2]T{a, b} // on the heap already, so that reflecting on them allocates nothing
	var sums squares
	sums.add(reflect.ValueOf(&v.pair[0]).Elem(), reflect.ValueOf(&v.pair[1]).Elem())
	if sums.hasFloats {
		return math.Sqrt(sums.floats)
	}
	return math.Sqrt(sums.integers)
}

// squares sums the squared differences of the numbers in two values.
type squares struct {
	floats, integers float64
	hasFloats        bool
}

func (s *squares) add(a, b reflect.Value) {
	switch {
	case a.CanFloat():
		s.floats += square(a.Float() - b.Float())
		s.hasFloats = true
	case a.CanInt():
		s.integers += square(float64(a.Int()) - float64(b.Int()))
	case a.CanUint():
		s.integers += square(float64(a.Uint()) - float64(b.Uint()))
	case a.Kind() == reflect.Struct:
		for i := range a.NumField() {
			s.add(a.Field(i), b.Field(i))
		}
	case a.Kind() == reflect.Array, a.Kind() == reflect.Slice:
		for i := range min(a.Len(), b.Len()) {
			s.add(a.Index(i), b.Index(i))
		}
	}
}

func square(x float64) float64 { return x * x }
