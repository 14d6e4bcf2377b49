package plain

import (
	"math/bits"
	"reflect"
	"time"
)

// deepest ends a walk through a type with an encoding of its own, whose pointers may go round in a circle.
const deepest = 16

// Likeness hashes all of a value but its floats, to the same number on every machine.
func Likeness[T any](value *T) uint64 { return mixValue(0, reflect.ValueOf(value).Elem(), deepest) }

func mix(hash, number uint64) uint64 {
	high, low := bits.Mul64(hash^number^0xa0761d6478bd642f, 0xe7037ed1a0b428db)
	return high ^ low
}

func mixValue(hash uint64, v reflect.Value, pointersLeft int) uint64 {
	switch kind := v.Kind(); {
	case v.CanInt():
		return mix(hash, uint64(v.Int()))
	case v.CanUint():
		return mix(hash, v.Uint())
	case kind == reflect.Bool && v.Bool():
		return mix(hash, 1)
	case kind == reflect.String:
		for _, b := range []byte(v.String()) {
			hash = mix(hash, uint64(b))
		}
	case kind == reflect.Array, kind == reflect.Slice:
		for i := range v.Len() {
			hash = mixValue(hash, v.Index(i), pointersLeft)
		}
	case kind == reflect.Map:
		var inAnyOrder uint64
		for key, value := range v.Seq2() {
			inAnyOrder += mixValue(mixValue(0, key, pointersLeft), value, pointersLeft)
		}
		hash = mix(hash, inAnyOrder)
	case kind == reflect.Struct:
		return mixStruct(hash, v, pointersLeft)
	case (kind == reflect.Pointer || kind == reflect.Interface) && !v.IsNil() && pointersLeft > 0:
		return mixValue(mix(hash, 1), v.Elem(), pointersLeft-1)
	}
	return mix(hash, 0)
}

func mixStruct(hash uint64, v reflect.Value, pointersLeft int) uint64 {
	if v.Type() == reflect.TypeFor[time.Time]() && v.CanInterface() { // its zone is each machine's own
		instant, _ := reflect.TypeAssert[time.Time](v)
		return mix(hash, uint64(instant.UnixNano()))
	}
	for _, field := range v.Fields() {
		hash = mixValue(hash, field, pointersLeft)
	}
	return hash
}
