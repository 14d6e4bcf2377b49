package plan

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
)

// A decoded value may take memoryFactor times the limit on its bytes. Each int of a map of tiles takes 8 for 1, and an empty slice 24.
const memoryFactor = 64

var errMalformed = errors.New("the bytes are no value of this type")

// A decoder makes what an encoder has written. Whatever the bytes, each pointer that it makes points at a value of its type.
type decoder struct {
	rest   []byte
	nodes  []*node
	shared *sharedObjects
	places places

	zones         map[zoneKey]*time.Location
	objects       []block
	maps          []job
	queue, lastly []job
	// owed is the least bytes that the objects in the queues will take, so that a few bytes cannot claim much memory.
	owed       int
	memoryLeft int64
	depth      int

	// For an image.
	book  *book
	image table.Reader
	rows  []byte
	shelf *Shelf
}

type zoneKey struct {
	name   string
	offset int64
}

func (d *decoder) reset() {
	clear(d.zones)
	clear(d.objects)
	clear(d.maps)
	clear(d.queue)
	clear(d.lastly)
	d.image.Finish()
	*d = decoder{places: d.places, zones: d.zones, image: d.image, rows: d.rows, objects: d.objects[:0], maps: d.maps[:0], queue: d.queue[:0], lastly: d.lastly[:0]}
}

func require(ok bool) {
	if !ok {
		panic(failure{errMalformed})
	}
}

func (d *decoder) run(root block, s *sheet) {
	d.objects = append(d.objects, root)
	d.read(root.elem, root.start, 1, s)
	for next, nextLast := 0, 0; next < len(d.queue) || nextLast < len(d.lastly); {
		var j job
		if next < len(d.queue) {
			j, next = d.queue[next], next+1
		} else {
			j, nextLast = d.lastly[nextLast], nextLast+1
		}
		if j.elem != nil {
			d.owed -= j.count * j.elem.leastSize
			d.read(j.elem, j.start, j.count, j.sheet)
		} else {
			d.owed -= j.count * (j.op.key.leastSize + j.op.elem.leastSize)
			d.readEntries(j)
		}
	}
}

func (d *decoder) take(size int) []byte {
	require(size <= len(d.rest))
	taken := d.rest[:size]
	d.rest = d.rest[size:]
	return taken
}

func (d *decoder) integer() (n uint64) {
	n, d.rest = takeInteger(d.rest)
	return n
}

// number reads a count or an index, which is small enough to multiply.
func (d *decoder) number() int {
	n := d.integer()
	require(n < math.MaxInt32)
	return int(n)
}

// claim pays for count values, each of which takes some bytes and some memory.
func (d *decoder) claim(count int64, leastSize int, memory uintptr) {
	require(count < math.MaxInt32 && count*int64(leastSize) <= int64(len(d.rest)-d.owed))
	if memory > 0 && count > d.memoryLeft/int64(memory) {
		panic(failure{fmt.Errorf("it would take over %d times its limit in memory", memoryFactor)})
	}
	d.memoryLeft -= count * int64(memory)
}

func (d *decoder) read(n *node, first address, count int, s *sheet) {
	if s != nil {
		d.rows = s.take(&d.image, first, count, d.rows)
	} else if !n.hasParts {
		for c := range n.columns(first, count) {
			d.rest = c.take(d.rest)
		}
	}
	for i := 0; n.hasParts && i < count; i++ {
		a := n.nth(first, i)
		for j := range n.ops {
			if o := &n.ops[j]; !o.kind.isNumber() {
				d.readPart(o, a.plus(o.offset), s.part(j))
			} else if s == nil {
				c := o.column(a, 1, 0)
				d.rest = c.take(d.rest)
			}
		}
	}
}

func (d *decoder) readPart(o *op, a address, s *sheet) {
	switch o.kind {
	case kindString:
		*at[string](a) = string(d.take(d.number()))
	case kindTime:
		*at[time.Time](a) = d.readTime()
	case kindArray:
		d.read(o.elem, a, o.count, s)
	case kindPointer:
		*at[address](a) = d.readReference(o, s).data
	case kindSlice:
		*at[sliceHeader](a) = d.readReference(o, s)
	case kindMap:
		*at[address](a) = d.readMap(o, s)
	case kindInterface:
		d.readInterface(o, a, s)
	default:
		if err := o.own.unmarshal(a, d.take(d.number())); err != nil {
			panic(failure{fmt.Errorf("%s: %w", o.field, err)})
		}
	}
}

func (d *decoder) readTime() time.Time {
	seconds, nanoseconds, offset := unfold(d.integer()), int64(d.number()), unfold(d.integer())
	zone, t := string(d.take(d.number())), time.Unix(seconds, nanoseconds)
	require(offset == int64(int32(offset)))
	if zone == "UTC" && offset == 0 {
		return t.UTC()
	}
	key := zoneKey{zone, offset}
	if d.zones[key] == nil { // one for all, so that times which were == still are
		d.claim(1, 0, 256)
		d.zones[key] = time.FixedZone(zone, int(offset))
	}
	return t.In(d.zones[key])
}

func (d *decoder) readInterface(o *op, a address, s *sheet) {
	choice := d.number() - 1
	if choice < 0 {
		return
	}
	require(choice < len(o.choices) && d.depth < deepestBox)
	n := o.choices[choice]
	d.claim(1, 0, 2*n.size)
	value := reflect.New(n.t)
	d.depth++
	d.read(n, targetOf(value), 1, d.book.of(n, s))
	d.depth--
	valueAt(o.t, a).Set(value.Elem())
}

// readReference reads a pointer as a slice of one.
func (d *decoder) readReference(o *op, s *sheet) sliceHeader {
	switch head := d.number(); {
	case head == refNil:
		return sliceHeader{}
	case head == refWithin:
		return d.readPlace(o, s)
	case o.kind == kindPointer:
		require(head == refOwn)
		return sliceHeader{data: d.readOwn(o, 1, s)}
	default:
		length := head - refOwn
		if o.elem.size == 0 { // it takes no memory, but a game's loop over it takes time
			d.claim(int64(length), 0, 1)
		}
		return sliceHeader{d.readOwn(o, length, s), length, length}
	}
}

func (d *decoder) readOwn(o *op, length int, s *sheet) address {
	count := int64(length) * int64(o.count)
	if count < math.MaxInt32 && d.shelf.takes(o.elem, int(count)) && !o.elem.isSharedOnly {
		return d.readShelved(o, int(count), s)
	}
	made := d.newObject(o, o.elem, count, s)
	d.readAtOnce(made, s)
	return made.start
}

func (d *decoder) readShelved(o *op, count int, s *sheet) address {
	d.claim(int64(count), 0, o.elem.size)
	size := count * int(o.elem.size)
	room := d.shelf.room(size)
	d.read(o.elem, room, count, s)
	made := block{d.shelf.place(o, room, size), o.elem, count}
	d.objects = append(d.objects, made)
	return made.start
}

func (d *decoder) newObject(o *op, elem *node, count int64, s *sheet) block {
	if count == 0 || elem.size == 0 {
		return block{nowhere, elem, 0}
	}
	require(!elem.isSharedOnly)
	d.claim(count, elem.leastSize, elem.size)
	b := block{elem.allocate(int(count)), elem, int(count)}
	if d.objects = append(d.objects, b); elem.refers {
		d.queue, d.owed = append(d.queue, job{block: b, op: o, sheet: d.book.of(elem, s)}), d.owed+b.count*elem.leastSize
	}
	return b
}

func (d *decoder) readPlace(o *op, s *sheet) sliceHeader {
	var holder sharedObject
	var made block
	switch number, shared := d.number(), d.shared.listed; {
	case number == 0:
		id := d.number()
		require(id < len(d.nodes))
		made = d.newObject(o, d.nodes[id], int64(d.number()), s)
		holder = sharedObject{start: made.start, elem: made.elem.t, count: made.count}
	case number <= len(shared):
		holder = *shared[number-1]
	default:
		require(number-len(shared) <= len(d.objects))
		b := d.objects[number-len(shared)-1]
		holder = sharedObject{start: b.start, elem: b.elem.t, count: b.count}
	}
	require(o.elem.size > 0)
	found, exists := d.places.find(holder.elem, holder.count, o.elem.t, place{ordinal: d.number()}, false)
	length, spare := 1, 0
	if o.kind == kindSlice {
		length, spare = d.number(), d.number()
	}
	require(exists && length > 0 && (int64(length)+int64(spare))*int64(o.count) <= int64(found.room))
	d.readAtOnce(made, s)
	return sliceHeader{holder.start.plus(found.offset), length, length + spare}
}

// readAtOnce reads a new object that refers to no other, and so is not queued.
func (d *decoder) readAtOnce(b block, s *sheet) {
	if b.count > 0 && !b.elem.refers {
		d.read(b.elem, b.start, b.count, d.book.of(b.elem, s))
	}
}

func (d *decoder) readMap(o *op, s *sheet) address {
	const overhead = 48 // of a map, and about that of each entry in a small one
	head := d.number()
	switch head {
	case refNil:
		return address{}
	case refWithin:
		number := d.number()
		require(0 < number && number <= len(d.maps) && d.maps[number-1].op.key == o.key && d.maps[number-1].op.elem == o.elem)
		return d.maps[number-1].start
	}
	count, leastSize := head-refOwn, addSizes(o.key.leastSize, 1, o.elem.leastSize)
	require(o.key.leastSize > 0 || count <= 1)
	d.claim(int64(count), leastSize, 3*(o.key.size+o.elem.size))
	d.claim(1, 0, overhead)
	j := job{block: block{start: targetOf(reflect.MakeMapWithSize(o.t, count)), count: count}, op: o, sheet: s}
	d.maps, d.owed = append(d.maps, j), d.owed+count*leastSize
	if o.key.refers {
		d.lastly = append(d.lastly, j)
	} else {
		d.queue = append(d.queue, j)
	}
	return j.start
}

func (d *decoder) readEntries(j job) {
	if j.count == 0 {
		return
	}
	o, filled, e := j.op, mapAt(j.op, j.start), newEntry(j.op)
	keys, values := o.key.allocate(j.count), o.elem.allocate(j.count)
	d.read(o.key, keys, j.count, j.sheet)
	d.read(o.elem, values, j.count, j.sheet.ofValues())
	for i := range j.count {
		o.key.assign(e.keyAt, o.key.nth(keys, i))
		o.elem.assign(e.valueAt, o.elem.nth(values, i))
		require(!o.key.refers || e.key.Comparable())
		filled.SetMapIndex(e.key, e.value)
	}
}
