package predict

import (
	"math"
	"reflect"
)

// Distance returns how far apart two states of any type are, by the floats in their structs, arrays, slices and maps,
// or failing those by the integers. It is a rough measure, for a type that has none of its own.
func Distance[T any](a, b *T) float64 {
	var sums squares
	sums.add(reflect.ValueOf(a).Elem(), reflect.ValueOf(b).Elem())
	if sums.hasFloats {
		return math.Sqrt(sums.floats)
	}
	return math.Sqrt(sums.integers)
}

// squares sums the squared differences of the numbers in two values.
type squares struct {
	floats, integers float64
	hasFloats        bool
	depth            int
}

func (s *squares) add(a, b reflect.Value) {
	const deepest = 32 // a slice or a map can hold itself
	if s.depth == deepest {
		return
	}
	s.depth++
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		s.floats += square(a.Float() - b.Float())
		s.hasFloats = true
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		s.integers += square(float64(a.Int()) - float64(b.Int()))
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		s.integers += square(float64(a.Uint()) - float64(b.Uint()))
	case reflect.Struct:
		for i := range a.NumField() {
			s.add(a.Field(i), b.Field(i))
		}
	case reflect.Array, reflect.Slice:
		length := min(a.Len(), b.Len())
		if a.Kind() == reflect.Slice && a.Pointer() == b.Pointer() { // such as a level. One element says whether it has floats.
			length = min(length, 1)
		}
		for i := range length {
			s.add(a.Index(i), b.Index(i))
		}
	case reflect.Map:
		for entry := a.MapRange(); entry.Next(); { // Seq2 would move the sums to the heap
			if other := b.MapIndex(entry.Key()); other.IsValid() {
				s.add(entry.Value(), other)
			}
		}
	default:
	}
	s.depth--
}

func square(x float64) float64 { return x * x }
