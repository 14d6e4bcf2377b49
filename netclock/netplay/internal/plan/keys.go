package plan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// mostProbed is how many objects are looked into, to order a key that nothing else refers to.
const mostProbed = 32

// A keyOrder puts a map's entries in an order that is the same on every machine.
type keyOrder struct {
	bytes []byte // that describe the entries, one after another
	ends  []int
	// sorted has, for each entry, the first of those bytes above its index. Plain numbers sort fastest.
	sorted    []uint64
	indexBits int
}

func (k *keyOrder) index(sorted uint64) int { return int(sorted & (1<<k.indexBits - 1)) }

func (k *keyOrder) describe(i int) []byte { return k.bytes[k.ends[i]:k.ends[i+1]] }

// sort reports whether two entries are alike in the bytes that describe them.
func (k *keyOrder) sort() (hasTies bool) {
	count := len(k.ends) - 1
	k.sorted, k.indexBits = k.sorted[:0], bits.Len(uint(count))
	for i := range count {
		var head [8]byte
		copy(head[:], k.describe(i))
		k.sorted = append(k.sorted, binary.BigEndian.Uint64(head[:])>>k.indexBits<<k.indexBits|uint64(i))
	}
	slices.Sort(k.sorted)
	compare := func(a, b uint64) int { return bytes.Compare(k.describe(k.index(a)), k.describe(k.index(b))) }
	for first, end := 0, 1; first < count; first, end = end, end+1 {
		for end < count && k.sorted[end]>>k.indexBits == k.sorted[first]>>k.indexBits {
			end++
		}
		if end-first > 1 {
			slices.SortFunc(k.sorted[first:end], compare)
		}
		for i := first + 1; i < end; i++ {
			hasTies = hasTies || compare(k.sorted[i-1], k.sorted[i]) == 0
		}
	}
	return hasTies
}

// writeEntries writes a map as an array of its keys in their order, and one of its values.
func (e *encoder) writeEntries(j job) {
	if j.count == 0 {
		return
	}
	o, i := j.op, 0
	keys, values := o.key.allocate(j.count), o.elem.allocate(j.count)
	for entry := range entriesOf(o, j.start) {
		o.key.assign(o.key.nth(keys, i), entry.keyAt)
		o.elem.assign(o.elem.nth(values, i), entry.valueAt)
		i++
	}
	if e.sortEntries(j, keys, values, false) { // some keys are alike, as NaNs or pointers may be
		e.sortEntries(j, keys, values, true)
	}
	e.writeSorted(o.key, keys, j.sheet)
	e.writeSorted(o.elem, values, j.sheet.ofValues())
}

func (e *encoder) writeSorted(n *node, first address, s *sheet) {
	sorted := n.allocate(len(e.order.sorted))
	for i, key := range e.order.sorted {
		n.assign(n.nth(sorted, i), n.nth(first, e.order.index(key)))
	}
	e.write(n, sorted, len(e.order.sorted), s)
}

// sortEntries orders them by a description of each key, and of its value if asked. It reports whether two are alike.
func (e *encoder) sortEntries(j job, keys, values address, byValues bool) (hasTies bool) {
	written, order := e.b, &e.order
	e.b, order.ends = order.bytes[:0], append(order.ends[:0], 0)
	for i := range j.count {
		e.probesLeft = mostProbed
		e.write(j.op.key, j.op.key.nth(keys, i), 1, nil)
		if e.probesLeft = mostProbed; byValues {
			e.write(j.op.elem, j.op.elem.nth(values, i), 1, nil)
			e.describeByOtherMaps(j.op, j.op.key.nth(keys, i))
		}
		order.ends = append(order.ends, len(e.b))
	}
	order.bytes, e.b, e.probesLeft = e.b, written, 0
	return order.sort()
}

// describeByOtherMaps adds what the maps that wait say of a key, since only one of those may tell two keys apart.
func (e *encoder) describeByOtherMaps(o *op, key address) {
	const mostConsulted = 8
	for _, other := range e.lastly[:min(len(e.lastly), mostConsulted)] {
		if other.op.key != o.key {
			continue
		}
		found := mapAt(other.op, other.start).MapIndex(valueAt(o.key.t, key))
		if !found.IsValid() {
			e.number(0)
			continue
		}
		value := other.op.elem.allocate(1)
		valueAt(other.op.elem.t, value).Set(found)
		e.number(1)
		e.probesLeft = mostProbed
		e.write(other.op.elem, value, 1, nil)
	}
}

// probe describes a block that has no number yet by what it holds.
func (e *encoder) probe(b block, length int) {
	if e.number(refOwn + length); e.probesLeft > 1 {
		e.probesLeft--
		e.write(b.elem, b.start, b.count, nil)
	}
}
