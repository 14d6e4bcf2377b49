package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// A sharedObject is one that every peer has. A reference into it travels as its number and an ordinal.
type sharedObject struct {
	start  address
	elem   reflect.Type
	count  int
	key    string // in a map
	number int    // in the order in which the game has listed them, from 0
}

func (s *sharedObject) end() uintptr { return s.start.number() + uintptr(s.count)*s.elem.Size() }

type sharedObjects struct {
	listed    []*sharedObject
	byAddress []*sharedObject // the outermost
}

// add takes a pointer, a slice or a map. The pointers that the last two hold are shared too.
func (s *sharedObjects) add(v reflect.Value) error {
	var rows, keys []reflect.Value
	switch {
	case v.Kind() == reflect.Pointer && !v.IsNil():
		s.addObject(v, 1)
		if k := v.Elem().Kind(); k == reflect.Slice || k == reflect.Map {
			return s.add(v.Elem())
		} else if k == reflect.Array {
			return s.add(v.Elem().Slice(0, v.Elem().Len()))
		}
	case v.Kind() == reflect.Slice:
		s.addObject(v, v.Len())
		for _, row := range v.Seq2() {
			rows = append(rows, row)
		}
	case v.Kind() == reflect.Map:
		keys = v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprintf("%#v", a), fmt.Sprintf("%#v", b)) })
		for _, key := range keys {
			rows = append(rows, v.MapIndex(key))
		}
	default:
		return fmt.Errorf("%w: Rules.Shared holds %v, want a pointer that is not nil, a slice, or a map of pointers", ErrType, v)
	}
	for i, row := range rows {
		if row.Kind() == reflect.Interface {
			row = row.Elem()
		}
		if row.Kind() == reflect.Pointer && !row.IsNil() {
			if s.addObject(row, 1); keys != nil {
				s.listed[len(s.listed)-1].key = fmt.Sprint(keys[i])
			}
		}
	}
	return nil
}

func (s *sharedObjects) addObject(v reflect.Value, count int) {
	s.listed = append(s.listed, &sharedObject{start: targetOf(v), elem: v.Type().Elem(), count: count, number: len(s.listed)})
}

// index follows the last add.
func (s *sharedObjects) index() {
	sorted := slices.Clone(s.listed)
	slices.SortFunc(sorted, func(a, b *sharedObject) int {
		return cmp.Or(cmp.Compare(a.start.number(), b.start.number()), cmp.Compare(b.end(), a.end()),
			cmp.Compare(heightOf(b.elem), heightOf(a.elem)), cmp.Compare(a.number, b.number))
	})
	for _, next := range sorted {
		if last := len(s.byAddress) - 1; next.end() > next.start.number() && (last < 0 || next.end() > s.byAddress[last].end()) {
			s.byAddress = append(s.byAddress, next)
		}
	}
}

// holding returns the one that a block lies in, or nil.
func (s *sharedObjects) holding(b block) *sharedObject {
	if len(s.byAddress) == 0 {
		return nil
	}
	i, isFirst := slices.BinarySearchFunc(s.byAddress, b.start.number(), func(o *sharedObject, at uintptr) int { return cmp.Compare(o.start.number(), at) })
	if !isFirst {
		i--
	}
	if i < 0 || b.end() > s.byAddress[i].end() {
		return nil
	}
	return s.byAddress[i]
}
