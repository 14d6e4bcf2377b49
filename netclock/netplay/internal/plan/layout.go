package plan

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"
)

// deepestBox is how many interfaces may hold each other's values with no pointer between them.
const deepestBox = 1000

// A block is an array in memory.
type block struct {
	start address
	elem  *node
	count int
}

func (b *block) end() uintptr { return b.start.number() + uintptr(b.count)*b.elem.size }

// An object is a block that holds every other that overlaps it.
type object struct {
	block
	number int     // in the order in which a walk meets them, from 1; 0 until then
	copied address // by this walk
}

// A job is an object whose contents a walk has yet to visit: a block, or a map.
type job struct {
	block
	to address // for a copy
	// op is the first part that has been found to refer to it.
	op    *op
	sheet *sheet
}

// A layout is which parts of one value lie within each other.
type layout struct {
	// hasSharing says that some object or map is referred to twice. Otherwise each reference has its own, and the lists are of no use.
	hasSharing bool
	// pointsOut says that it refers to something that every peer has.
	pointsOut    bool
	objects      []object // by address
	starts, ends []uintptr
	maps         map[address]int
	seen         map[block]struct{}
	queue        []job
	shared       sharedObjects
	depth        int
}

// target returns the block that a pointer or a slice refers to.
func (o *op) target(a address) block {
	if o.kind == kindPointer {
		return block{*at[address](a), o.elem, o.count}
	}
	header := at[sliceHeader](a)
	return block{header.data, o.elem, header.len * o.count}
}

// isEmpty also holds for nil. Such a block has no identity.
func (b *block) isEmpty() bool { return b.start.isNil() || b.count == 0 || b.elem.size == 0 }

func (l *layout) reset() {
	clear(l.objects)
	clear(l.queue)
	clear(l.maps)
	clear(l.seen)
	l.hasSharing, l.pointsOut, l.objects, l.queue, l.depth = false, false, l.objects[:0], l.queue[:0], 0
}

func (l *layout) survey(root block) {
	if !root.elem.refers {
		return
	}
	l.addBlock(root, nil)
	for i := 0; i < len(l.queue); i++ { //nolint:intrange // it grows
		if j := l.queue[i]; j.elem != nil {
			l.scan(j.elem, j.start, j.count)
		} else if j.op.key.refers || j.op.elem.refers {
			for e := range entriesOf(j.op, j.start) {
				l.scan(j.op.key, e.keyAt, 1)
				l.scan(j.op.elem, e.valueAt, 1)
			}
		}
	}
	l.merge()
}

func (l *layout) addBlock(b block, o *op) {
	if b.elem.refers {
		if _, isSeen := l.seen[b]; isSeen {
			l.hasSharing = true
			return
		}
		l.seen[b], l.queue = struct{}{}, append(l.queue, job{block: b, op: o})
	}
	l.objects = append(l.objects, object{block: b})
}

func (l *layout) scan(n *node, first address, count int) {
	for i := 0; n.refers && i < count; i++ {
		for j := range n.links {
			if o := &n.links[j]; kindArray <= o.kind && o.kind <= kindCloned {
				l.scanLink(o, n.nth(first, i).plus(o.offset))
			}
		}
	}
}

func (l *layout) scanLink(o *op, a address) {
	switch o.kind {
	case kindArray, kindCloned:
		l.scan(o.elem, a, o.count)
	case kindPointer, kindSlice:
		switch b := o.target(a); {
		case b.isEmpty():
		case l.shared.holding(b) != nil:
			l.pointsOut = true
		default:
			o.mustTravel()
			l.addBlock(b, o)
		}
	case kindMap:
		m := *at[address](a)
		if _, isSeen := l.maps[m]; isSeen {
			l.hasSharing = true
		} else if !m.isNil() {
			if l.maps[m] = 0; o.key.refers || o.elem.refers {
				l.queue = append(l.queue, job{block: block{start: m}, op: o})
			}
		}
	case kindInterface:
		if choice, value := o.unbox(a, &l.depth); choice >= 0 {
			l.scan(o.choices[choice], value, 1)
			l.depth--
		}
	default:
	}
}

func (o *op) mustTravel() {
	if o.elem.isSharedOnly {
		panic(failure{fmt.Errorf("%w: %s points to a %s that is not in Rules.Shared", ErrType, o.field, o.elem.t)})
	}
}

// unbox returns which of its choices an interface holds, and a shallow copy of that; or -1 for nil.
// Unless it is nil, the depth has risen by one.
func (o *op) unbox(a address, depth *int) (choice int, value address) {
	held := valueAt(o.t, a).Elem()
	if !held.IsValid() {
		return -1, value
	}
	choice = slices.IndexFunc(o.choices, func(n *node) bool { return n.t == held.Type() })
	if choice < 0 {
		panic(failure{fmt.Errorf("%w: %s holds a %s, which is not in Rules.Types", ErrType, o.field, held.Type())})
	}
	if *depth++; *depth > deepestBox {
		panic(failure{fmt.Errorf("%w: %s holds interfaces over %d deep; put pointers in them", ErrType, o.field, deepestBox)})
	}
	copied := reflect.New(held.Type())
	copied.Elem().Set(held)
	return choice, targetOf(copied)
}

// mapAt returns a map, given where it is kept.
func mapAt(o *op, m address) reflect.Value { return mapOf(o.t, m) }

func mapOf(t reflect.Type, m address) reflect.Value { return valueAt(t, addressOf(&m)) }

// An entry is a shallow copy of a map's key and value.
type entry struct {
	key, value     reflect.Value
	keyAt, valueAt address
}

func newEntry(o *op) *entry {
	key, value := reflect.New(o.key.t), reflect.New(o.elem.t)
	return &entry{key.Elem(), value.Elem(), targetOf(key), targetOf(value)}
}

// entriesOf gives each of a map's, valid until the next.
func entriesOf(o *op, m address) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		e := newEntry(o)
		for next := mapAt(o, m).MapRange(); next.Next(); {
			e.key.SetIterKey(next)
			if e.value.SetIterValue(next); !yield(e) {
				return
			}
		}
	}
}

// outerFirst orders blocks so that one comes before all that it holds.
func outerFirst(a, b *block) int {
	if a.start != b.start {
		return cmp.Compare(a.start.number(), b.start.number())
	}
	return cmp.Or(cmp.Compare(b.end(), a.end()), cmp.Compare(b.elem.height, a.elem.height), cmp.Compare(a.elem.id, b.elem.id))
}

// areApart is the quick way to tell that no blocks overlap, since plain numbers sort fastest.
func (l *layout) areApart() bool {
	l.starts, l.ends = l.starts[:0], l.ends[:0]
	for i := range l.objects {
		l.starts, l.ends = append(l.starts, l.objects[i].start.number()), append(l.ends, l.objects[i].end())
	}
	slices.Sort(l.starts)
	slices.Sort(l.ends)
	for i, start := range l.starts[1:] {
		if start < l.ends[i] {
			return false
		}
	}
	return true
}

// merge leaves only the outermost blocks. Slices that overlap become one.
func (l *layout) merge() {
	if len(l.objects) < 2 || (!l.hasSharing && l.areApart()) {
		return
	}
	slices.SortFunc(l.objects, func(a, b object) int { return outerFirst(&a.block, &b.block) })
	last := 0
	for _, next := range l.objects[1:] {
		outer := &l.objects[last]
		if next.start.number() >= outer.end() {
			last++
			l.objects[last] = next
			continue
		}
		l.hasSharing = true
		if next.end() <= outer.end() {
			continue
		}
		if !isSame(outer.elem.t, next.elem.t) {
			panic(failure{fmt.Errorf("%w: a %s and a %s share memory", ErrType, outer.elem.t, next.elem.t)})
		}
		outer.count += int((next.end() - outer.end()) / outer.elem.size)
	}
	clear(l.objects[last+1:])
	l.objects = l.objects[:last+1]
}

// holder returns the object that a surveyed block lies in.
func (l *layout) holder(b block) *object {
	i, isFirst := slices.BinarySearchFunc(l.objects, b.start.number(), func(o object, at uintptr) int { return cmp.Compare(o.start.number(), at) })
	if !isFirst {
		i--
	}
	return &l.objects[i]
}
