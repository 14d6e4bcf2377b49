package plan

import (
	"iter"
	"reflect"
	"time"
)

// A pointer into an object travels as an ordinal: which of the values of its type it points at, counted in the
// order of the fields. Unlike an offset, that is the same on every machine, and can point at nothing of another type.

// places counts the values of one type inside another. It remembers what it has counted.
type places map[[2]reflect.Type]int

// isSame also holds for two types whose pointers Go converts.
func isSame(a, b reflect.Type) bool {
	return a == b || (a.Kind() == b.Kind() && a.Size() == b.Size() && reflect.PointerTo(a).ConvertibleTo(reflect.PointerTo(b)))
}

// isOpaque reports whether a type's parts are its own affair, and so may differ between two ends that agree.
func isOpaque(t reflect.Type) bool { return hasOwnEncoding(t) || t == reflect.TypeFor[time.Time]() }

// travelling gives the fields of a struct that are sent.
func travelling(t reflect.Type) iter.Seq[reflect.StructField] {
	return func(yield func(reflect.StructField) bool) {
		for f := range t.Fields() {
			if f.Name != "_" && !isLocal(f) && !yield(f) {
				return
			}
		}
	}
}

func (p places) count(container, target reflect.Type) int {
	if container == target {
		return 1
	}
	count, isKnown := p[[2]reflect.Type{container, target}]
	switch {
	case isKnown:
		return count
	case isSame(container, target):
		count = 1
	case isOpaque(container):
	case container.Kind() == reflect.Array:
		count = container.Len() * p.count(container.Elem(), target)
	case container.Kind() == reflect.Struct:
		for f := range travelling(container) {
			count += p.count(f.Type, target)
		}
	}
	p[[2]reflect.Type{container, target}] = count
	return count
}

// A place is one value of a target type in an array of another.
type place struct {
	ordinal int
	offset  uintptr
	room    int // how many of the target's lie in a row from there
}

// find returns the place of an ordinal, or with byOffset of an offset. The target takes memory.
func (p places) find(elem reflect.Type, length int, target reflect.Type, wanted place, byOffset bool) (found place, exists bool) {
	each := p.count(elem, target)
	if each == 0 {
		return found, false
	}
	index := wanted.ordinal / each
	if byOffset {
		index = int(wanted.offset / elem.Size())
	}
	if index >= length {
		return found, false
	}
	first := place{ordinal: index * each, offset: uintptr(index) * elem.Size()}
	wanted = place{ordinal: wanted.ordinal - first.ordinal, offset: wanted.offset - first.offset}
	switch {
	case isSame(elem, target):
		first.room = length - index
		return first, !byOffset || wanted.offset == 0
	case elem.Kind() == reflect.Array:
		if found, exists = p.find(elem.Elem(), elem.Len(), target, wanted, byOffset); isArrayOf(elem, target) {
			found.room += (length - index - 1) * each
		}
	default:
		found, exists = p.findField(elem, target, wanted, byOffset)
	}
	return place{first.ordinal + found.ordinal, first.offset + found.offset, found.room}, exists
}

func isArrayOf(t, target reflect.Type) bool {
	return t.Kind() == reflect.Array && (isSame(t.Elem(), target) || isArrayOf(t.Elem(), target))
}

func (p places) findField(container, target reflect.Type, wanted place, byOffset bool) (found place, exists bool) {
	before := 0
	for f := range travelling(container) {
		count := p.count(f.Type, target)
		if (byOffset && wanted.offset-f.Offset < f.Type.Size()) || (!byOffset && wanted.ordinal < before+count) {
			found, exists = p.find(f.Type, 1, target, place{ordinal: wanted.ordinal - before, offset: wanted.offset - f.Offset}, byOffset)
			return place{before + found.ordinal, f.Offset + found.offset, found.room}, exists
		}
		before += count
	}
	return found, false
}
