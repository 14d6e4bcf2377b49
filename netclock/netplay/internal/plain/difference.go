package plain

import (
	"fmt"
	"math"
	"reflect"
)

// FirstDifference returns the path to the first field in which two states differ, with both values.
func FirstDifference[T any](a, b *T) string {
	name := reflect.TypeFor[T]().Name()
	if path, differs := differ(reflect.ValueOf(a), reflect.ValueOf(b)); differs {
		return name + path
	}
	return name + "'s encoding"
}

func differ(a, b reflect.Value) (path string, differs bool) {
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		if a.IsNil() || b.IsNil() || a.Elem().Type() != b.Elem().Type() {
			return " (one is nil)", a.IsNil() != b.IsNil()
		}
		return differ(a.Elem(), b.Elem())
	case reflect.Struct:
		for i := range a.NumField() {
			if path, differs := differ(a.Field(i), b.Field(i)); differs {
				return "." + a.Type().Field(i).Name + path, true
			}
		}
		return "", false
	case reflect.Array, reflect.Slice:
		for i := range min(a.Len(), b.Len()) {
			if path, differs := differ(a.Index(i), b.Index(i)); differs {
				return fmt.Sprintf("[%d]%s", i, path), true
			}
		}
		return fmt.Sprintf(" (of length %d and %d)", a.Len(), b.Len()), a.Len() != b.Len()
	case reflect.Map:
		return differInMap(a, b)
	case reflect.Float32, reflect.Float64:
		return fmt.Sprintf(" (%v and %v)", a, b), math.Float64bits(a.Float()) != math.Float64bits(b.Float())
	case reflect.Func:
		return "", false
	default:
		return fmt.Sprintf(" (%.40v and %.40v)", fmt.Sprint(a), fmt.Sprint(b)), !a.Equal(b)
	}
}

func differInMap(a, b reflect.Value) (path string, differs bool) {
	for key, value := range a.Seq2() {
		other := b.MapIndex(key)
		if !other.IsValid() {
			return fmt.Sprintf("[%v] (only in one)", key), true
		}
		if path, differs := differ(value, other); differs {
			return fmt.Sprintf("[%v]%s", key, path), true
		}
	}
	return fmt.Sprintf(" (of length %d and %d)", a.Len(), b.Len()), a.Len() != b.Len()
}
