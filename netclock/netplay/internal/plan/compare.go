package plan

import (
	"bytes"
	"reflect"
)

// areIdentical is the quick way to tell that two trees are equal. If it is false, they may still be.
func areIdentical(n *node, a, b address, count int) bool {
	if size := count * int(n.size); n.isFlat() && bytes.Equal(runAt[byte](a, size), runAt[byte](b, size)) {
		return true
	}
	for i := range count { // the padding or a local field may be all that differs
		for j := range n.ops {
			if o := &n.ops[j]; !arePartsIdentical(o, n.nth(a, i).plus(o.offset), n.nth(b, i).plus(o.offset)) {
				return false
			}
		}
	}
	return true
}

func arePartsIdentical(o *op, a, b address) bool {
	switch o.kind {
	case kindString:
		return *at[string](a) == *at[string](b)
	case kindArray:
		return areIdentical(o.elem, a, b, o.count)
	case kindSlice:
		first, second := o.target(a), o.target(b)
		return at[sliceHeader](a).len == at[sliceHeader](b).len && (first.isEmpty() || areIdentical(o.elem, first.start, second.start, first.count))
	case kindMap:
		return areMapsIdentical(o, *at[address](a), mapAt(o, *at[address](b)))
	default:
		if !o.kind.isNumber() {
			return false
		}
		size := o.count * int(numbers[o.kind].size)
		return bytes.Equal(runAt[byte](a, size), runAt[byte](b, size))
	}
}

func areMapsIdentical(o *op, a address, b reflect.Value) bool {
	if mapAt(o, a).Len() != b.Len() {
		return false
	}
	theirs := newEntry(o)
	for ours := range entriesOf(o, a) {
		found := b.MapIndex(ours.key)
		if !found.IsValid() {
			return false
		}
		if theirs.value.Set(found); !areIdentical(o.elem, ours.valueAt, theirs.valueAt, 1) {
			return false
		}
	}
	return true
}
