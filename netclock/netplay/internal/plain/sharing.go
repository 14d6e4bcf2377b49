package plain

import (
	"cmp"
	"reflect"
	"slices"
)

// A region is memory that a value reaches.
type region struct {
	start, end uintptr
	pointer    string // the field that points to it, or "" for a slice or the value itself
}

// CanShare reports whether a type that has passed Check has pointers, which its copies and its encoding follow.
func CanShare[T any]() bool {
	t := reflect.TypeFor[T]()
	return !pointerImplements[selfEncoding](t) && hasPointers(t, map[reflect.Type]bool{})
}

func hasPointers(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || pointerImplements[marshaling](t) {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer:
		return true
	case reflect.Array, reflect.Slice, reflect.Map:
		return hasPointers(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if hasPointers(field.Type, seen) {
				return true
			}
		}
	default:
	}
	return false
}

// SharedPointer names a field that points to something which the value also holds elsewhere. A copy would have two of that thing.
func SharedPointer[T any](value *T) (field string, found bool) {
	regions := appendRegions(nil, reflect.ValueOf(value), "")
	slices.SortStableFunc(regions, func(a, b region) int { return cmp.Compare(a.start, b.start) })
	var furthest region
	for _, r := range regions {
		overlaps := r.start < min(furthest.end, r.end)
		field = cmp.Or(r.pointer, furthest.pointer)
		if overlaps && field != "" {
			return field, true
		}
		if r.end > furthest.end {
			furthest = r
		}
	}
	return "", false
}

// appendRegions is given the name of the field that v is in.
func appendRegions(regions []region, v reflect.Value, name string) []region {
	t := v.Type()
	switch t.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			regions = append(regions, region{v.Pointer(), v.Pointer() + t.Elem().Size(), name})
			regions = appendRegions(regions, v.Elem(), name)
		}
	case reflect.Slice, reflect.Array:
		if t.Kind() == reflect.Slice {
			regions = append(regions, region{start: v.Pointer(), end: v.Pointer() + uintptr(v.Len())*t.Elem().Size()})
		}
		if !isFlat(t.Elem()) {
			for i := range v.Len() {
				regions = appendRegions(regions, v.Index(i), name)
			}
		}
	case reflect.Map:
		for _, element := range v.Seq2() {
			regions = appendRegions(regions, element, name)
		}
	case reflect.Struct:
		for field, part := range v.Fields() {
			// A field that is not exported belongs to a type that encodes itself, such as a time.Time.
			if (field.IsExported() || field.Anonymous) && !isFlat(field.Type) {
				regions = appendRegions(regions, part, t.Name()+"."+field.Name)
			}
		}
	default:
	}
	return regions
}
