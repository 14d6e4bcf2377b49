package plan

import (
	"math"
	"reflect"
)

// A Number is one that glides.
type Number struct {
	// Turn is a whole one, for an angle. A thing has been teleported if its numbers' changes, each times its Weight, have a length of over 1.
	Turn, Weight float64

	offset, size uintptr
	kind         reflect.Kind
}

// Lerp has the same bits on every processor, since Seen may judge by it.
func Lerp(from, to, factor float64) float64 {
	if from == to || factor == 1 {
		return to
	}
	return from + float64((to-from)*factor)
}

// read takes the number from each of some structs, into every width'th value.
func (n *Number) read(values []float64, width int, first address, stride uintptr) {
	switch n.kind {
	case reflect.Float32:
		readFloats[float32](values, width, first.plus(n.offset), stride)
	case reflect.Float64:
		readFloats[float64](values, width, first.plus(n.offset), stride)
	default:
		for i, offset := 0, n.offset; i < len(values); i, offset = i+width, offset+stride {
			values[i] = n.whole(first.plus(offset))
		}
	}
}

func readFloats[T float32 | float64](values []float64, width int, first address, stride uintptr) {
	for i, offset := 0, uintptr(0); i < len(values); i, offset = i+width, offset+stride {
		values[i] = float64(*at[T](first.plus(offset)))
	}
}

// glide is the other way, for those that differ in two lists of values.
func (n *Number) glide(from, to []float64, factor float64, width int, first address, stride uintptr) {
	switch n.kind {
	case reflect.Float32:
		glideFloats[float32](from, to, factor, width, first.plus(n.offset), stride)
	case reflect.Float64:
		glideFloats[float64](from, to, factor, width, first.plus(n.offset), stride)
	default:
		for i, offset := 0, n.offset; i < len(to); i, offset = i+width, offset+stride {
			if from[i] != to[i] {
				n.setWhole(first.plus(offset), Lerp(from[i], to[i], factor))
			}
		}
	}
}

func glideFloats[T float32 | float64](from, to []float64, factor float64, width int, first address, stride uintptr) {
	for i, offset := 0, uintptr(0); i < len(to); i, offset = i+width, offset+stride {
		*at[T](first.plus(offset)) = T(Lerp(from[i], to[i], factor))
	}
}

func (n *Number) set(thing address, value float64) {
	switch a := thing.plus(n.offset); n.kind {
	case reflect.Float32:
		*at[float32](a) = float32(value)
	case reflect.Float64:
		*at[float64](a) = value
	default:
		n.setWhole(a, value)
	}
}

func (n *Number) isSigned() bool { return n.kind <= reflect.Int64 }

func (n *Number) whole(a address) float64 {
	raw, spare := bitsAt(a, n.size), 64-8*n.size
	if n.isSigned() {
		return float64(int64(raw<<spare) >> spare)
	}
	return float64(raw)
}

// setWhole stops at the type's limits, and keeps an angle within its turn if it was.
func (n *Number) setWhole(a address, value float64) {
	least, over := 0.0, math.Ldexp(1, 8*int(n.size))
	if n.isSigned() {
		least, over = -over/2, over/2
	}
	value = math.Round(value)
	if old := n.whole(a); n.Turn > 0 && 0 <= old && old < n.Turn && n.Turn <= over {
		value -= n.Turn * math.Floor(value/n.Turn)
	} else if n.Turn > 0 && n.Turn == over-least {
		value -= n.Turn * math.Floor((value-least)/n.Turn)
	}
	value = min(max(value, least), math.Nextafter(over, 0))
	raw := uint64(int64(value))
	if !n.isSigned() {
		raw = uint64(value)
	}
	switch n.size {
	case 1:
		*at[uint8](a) = uint8(raw)
	case 2:
		*at[uint16](a) = uint16(raw)
	case 4:
		*at[uint32](a) = uint32(raw)
	default:
		*at[uint64](a) = raw
	}
}

func bitsAt(a address, size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*at[uint8](a))
	case 2:
		return uint64(*at[uint16](a))
	case 4:
		return uint64(*at[uint32](a))
	default:
		return *at[uint64](a)
	}
}
