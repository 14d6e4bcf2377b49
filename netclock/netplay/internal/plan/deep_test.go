package plan

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"time"
)

// A deepComparison knows nothing of the plan. It pairs every place in one value with the same in
// another, so that it finds two pointers that are equal in one and not in the other.
type deepComparison struct{ forth, back map[spot]spot }

type spot struct {
	at uintptr
	t  reflect.Type
}

func deepDifference[T any](a, b *T) string {
	return deepComparison{map[spot]spot{}, map[spot]spot{}}.differ(reflect.ValueOf(a), reflect.ValueOf(b))
}

func (c deepComparison) pair(a, b spot) (isNew bool, how string) {
	partner, hasA := c.forth[a]
	if _, hasB := c.back[b]; hasA != hasB || (hasA && partner != b) {
		return false, fmt.Sprint(": a ", a.t, " is shared in another way")
	}
	c.forth[a], c.back[b] = b, a
	return !hasA, ""
}

func (c deepComparison) differ(a, b reflect.Value) string {
	t := a.Type()
	if t != b.Type() {
		return ": other types"
	}
	if a.CanAddr() && t.Size() > 0 {
		if isNew, how := c.pair(spot{a.UnsafeAddr(), t}, spot{b.UnsafeAddr(), t}); !isNew {
			return how
		}
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		if a.IsNil() || b.IsNil() {
			return unless(a.IsNil() == b.IsNil(), ": one is nil")
		}
	default:
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Interface:
		return c.differ(a.Elem(), b.Elem())
	case reflect.Struct:
		return c.differInFields(a, b)
	case reflect.Array, reflect.Slice:
		for i := range min(a.Len(), b.Len()) {
			if how := c.differ(a.Index(i), b.Index(i)); how != "" {
				return fmt.Sprint("[", i, "]", how)
			}
		}
		return unless(a.Len() == b.Len(), ": other lengths")
	case reflect.Map:
		return c.differInEntries(a, b)
	case reflect.Float32, reflect.Float64:
		return unless(math.Float64bits(a.Float()) == math.Float64bits(b.Float()), ": other floats")
	case reflect.Func:
		return ""
	default:
		return unless(a.Equal(b), fmt.Sprint(": ", a, " and ", b))
	}
}

func unless(ok bool, how string) string {
	if ok {
		return ""
	}
	return how
}

func (c deepComparison) differInFields(a, b reflect.Value) string {
	if a.Type() == reflect.TypeFor[time.Time]() {
		return unless(a.Field(1).Int() == b.Field(1).Int(), ": other seconds")
	}
	for field := range a.Type().Fields() {
		if field.Tag == `netplay:"local"` {
			continue
		}
		if how := c.differ(a.FieldByIndex(field.Index), b.FieldByIndex(field.Index)); how != "" {
			return "." + field.Name + how
		}
	}
	return ""
}

// differInEntries tries each entry against each other, since a key with a pointer cannot be looked up.
func (c deepComparison) differInEntries(a, b reflect.Value) string {
	if isNew, how := c.pair(spot{at: a.Pointer()}, spot{at: b.Pointer()}); !isNew {
		return how
	}
	taken := map[int]bool{}
	var others [][2]reflect.Value
	for key, value := range b.Seq2() {
		others = append(others, [2]reflect.Value{key, value})
	}
	for key, value := range a.Seq2() {
		found := false
		for i := 0; i < len(others) && !found; i++ {
			trial := deepComparison{maps.Clone(c.forth), maps.Clone(c.back)}
			if found = !taken[i] && trial.differ(key, others[i][0]) == "" && trial.differ(value, others[i][1]) == ""; found {
				taken[i] = true
				maps.Copy(c.forth, trial.forth)
				maps.Copy(c.back, trial.back)
			}
		}
		if !found {
			return ": an entry has no partner"
		}
	}
	return unless(a.Len() == b.Len(), ": other lengths")
}
