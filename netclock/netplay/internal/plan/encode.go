package plan

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
)

// A style is what an encoding is for.
type style uint8

const (
	exact style = iota
	// likeForLike takes an empty slice or map for nil, as many a Clone does, and every NaN for one, since processors make different ones.
	likeForLike
	// floatless is likeForLike, with no floats.
	floatless
)

// A reference begins with one of these. A slice or a map of its own has its length added to refOwn.
const (
	refNil    = iota
	refWithin // an object that others refer to as well, or one that every peer has
	refOwn
)

// An encoder writes a value's objects in the order in which it meets them.
type encoder struct {
	b      []byte
	style  style
	layout *layout
	places places
	queue  []job
	// lastly has the maps whose keys refer to objects, which are best ordered once those have their numbers.
	lastly        []job
	objects, maps int // numbered so far
	depth         int
	// probesLeft is above 0 while the encoder only describes a map's key, and numbers nothing.
	probesLeft int
	order      keyOrder

	// For an image, the numbers of whatever has a sheet go to its tables.
	book  *book
	image *table.Builder
	rows  []byte
}

func (e *encoder) reset() {
	clear(e.queue)
	clear(e.lastly)
	*e = encoder{layout: e.layout, places: e.places, queue: e.queue[:0], lastly: e.lastly[:0], order: e.order, rows: e.rows}
}

func (e *encoder) run(root block, s *sheet) {
	if e.objects = 1; e.layout.hasSharing {
		e.layout.holder(root).number = 1
	}
	e.write(root.elem, root.start, 1, s)
	for next, nextLast := 0, 0; next < len(e.queue) || nextLast < len(e.lastly); {
		var j job
		if next < len(e.queue) {
			j, next = e.queue[next], next+1
		} else {
			j, nextLast = e.lastly[nextLast], nextLast+1
		}
		if j.elem != nil {
			e.write(j.elem, j.start, j.count, j.sheet)
		} else {
			e.writeEntries(j)
		}
	}
}

func (e *encoder) number(n int) { e.b = appendInteger(e.b, uint64(n)) }

func (e *encoder) write(n *node, first address, count int, s *sheet) {
	if s != nil {
		e.rows = s.add(e.image, first, count, e.rows)
	} else if !n.hasParts {
		for c := range n.columns(first, count) {
			e.b = c.append(e.b, e.style)
		}
	}
	for i := 0; n.hasParts && i < count; i++ {
		a := n.nth(first, i)
		for j := range n.ops {
			if o := &n.ops[j]; !o.kind.isNumber() {
				e.writePart(o, a.plus(o.offset), s.part(j))
			} else if s == nil {
				c := o.column(a, 1, 0)
				e.b = c.append(e.b, e.style)
			}
		}
	}
}

func (e *encoder) writeString(s string) { e.b = append(appendInteger(e.b, uint64(len(s))), s...) }

func (e *encoder) writePart(o *op, a address, s *sheet) {
	switch o.kind {
	case kindString:
		e.writeString(*at[string](a))
	case kindTime:
		t := *at[time.Time](a)
		zone, offset := t.Zone()
		e.b = appendInteger(appendInteger(appendInteger(e.b, fold(t.Unix())), uint64(t.Nanosecond())), fold(int64(offset)))
		e.writeString(zone)
	case kindArray:
		e.write(o.elem, a, o.count, s)
	case kindPointer, kindSlice:
		e.writeReference(o, a, s)
	case kindMap:
		e.writeMap(o, *at[address](a), s)
	case kindInterface:
		choice, value := o.unbox(a, &e.depth)
		if e.number(choice + 1); choice >= 0 {
			e.write(o.choices[choice], value, 1, e.book.of(o.choices[choice], s))
			e.depth--
		}
	default:
		e.writeOwn(o, a)
	}
}

func (e *encoder) writeOwn(o *op, a address) {
	if e.style == floatless && o.elem != nil { // its own encoding would hold the floats
		e.write(o.elem, a, 1, nil)
		return
	}
	start := len(e.b)
	b, err := o.own.append(e.b, a)
	if err != nil {
		panic(failure{fmt.Errorf("%w: %s does not encode: %w", ErrType, o.field, err)})
	}
	var length [mostInteger]byte
	e.b = slices.Insert(b, start, length[:putInteger(length[:], uint64(len(b)-start))]...)
}

func (e *encoder) writeReference(o *op, a address, s *sheet) {
	b, length, spare := o.target(a), 0, 0
	if o.kind == kindSlice {
		length, spare = at[sliceHeader](a).len, at[sliceHeader](a).cap-at[sliceHeader](a).len
	}
	if b.start.isNil() || (e.style != exact && o.kind == kindSlice && length == 0) {
		e.number(refNil)
		return
	}
	if b.isEmpty() {
		e.number(refOwn + length)
		return
	}
	if shared := e.layout.shared.holding(b); shared != nil {
		e.number(refWithin)
		e.number(1 + shared.number)
		e.writePlace(o, b, shared.start, shared.elem, shared.count, length, 0)
		return
	}
	holder := &object{block: b}
	if e.layout.hasSharing {
		holder = e.layout.holder(b)
	}
	if holder.number == 0 && e.probesLeft > 0 {
		e.probe(b, length)
		return
	}
	isNew := holder.number == 0
	if isNew {
		e.objects++
		holder.number = e.objects
	}
	switch {
	case isNew && holder.block == b:
		e.number(refOwn + length)
	case isNew:
		e.number(refWithin)
		e.number(0)
		e.number(holder.elem.id)
		e.number(holder.count)
		e.writePlace(o, b, holder.start, holder.elem.t, holder.count, length, spare)
	default:
		e.number(refWithin)
		e.number(len(e.layout.shared.listed) + holder.number)
		e.writePlace(o, b, holder.start, holder.elem.t, holder.count, length, spare)
	}
	if isNew && holder.elem.refers {
		e.queue = append(e.queue, job{block: holder.block, op: o, sheet: e.book.of(holder.elem, s)})
	} else if isNew {
		e.write(holder.elem, holder.start, holder.count, e.book.of(holder.elem, s))
	}
}

// writePlace says where in an object a block lies. A slice keeps as much of its spare capacity as is there.
func (e *encoder) writePlace(o *op, b block, start address, elem reflect.Type, count, length, spare int) {
	found, exists := e.places.find(elem, count, o.elem.t, place{offset: b.start.number() - start.number()}, true)
	if !exists || found.room < b.count {
		panic(failure{fmt.Errorf("%w: %s points into a %s, at a part that is local or encodes itself", ErrType, o.field, elem)})
	}
	if e.number(found.ordinal); o.kind != kindSlice {
		return
	}
	if e.style != exact {
		spare = 0
	}
	e.number(length)
	e.number(min(spare, found.room/o.count-length))
}

func (e *encoder) writeMap(o *op, m address, s *sheet) {
	length := mapAt(o, m).Len()
	switch number := e.layout.maps[m]; {
	case m.isNil() || (length == 0 && e.style != exact):
		e.number(refNil)
	case number > 0:
		e.number(refWithin)
		e.number(number)
	case e.probesLeft > 0:
		e.number(refOwn + length)
	default:
		e.number(refOwn + length)
		if e.maps++; e.layout.hasSharing {
			e.layout.maps[m] = e.maps
		}
		if j := (job{block: block{start: m, count: length}, op: o, sheet: s}); o.key.refers {
			e.lastly = append(e.lastly, j)
		} else {
			e.queue = append(e.queue, j)
		}
	}
}
