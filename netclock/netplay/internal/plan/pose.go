package plan

import (
	"math"
	"math/bits"
	"reflect"
	"slices"
)

// A Pose is all the numbers that glide in one value, thing by thing. It reuses its memory.
type Pose struct {
	Things []Thing
	Values []float64

	places    []int32 // a hash table of the things, once one has been looked for
	cells     []cell
	usedCells int
}

// A Thing is a struct with numbers that glide, which are its pose's Values from First on.
type Thing struct {
	*Shape
	First int32

	cell int32  // that it lies in, from 1
	key  uint64 // a hash of its ID, and of the way to it
	at   address
}

// A cell is a copy of what Go gives no address: a map's value, or one that an interface holds.
type cell struct {
	entry
	part    *part
	holder  reflect.Value // the map or the interface
	outer   int32
	isDirty bool
}

// Unpaired is what Pair gives a thing that the other pose lacks.
const Unpaired = -1

// Pair returns the place of each of its things in another pose, in the memory of a slice.
func (p *Pose) Pair(other *Pose, places []int32) []int32 {
	places = slices.Grow(places[:0], len(p.Things))[:len(p.Things)]
	next := int32(0)
	for i := range p.Things {
		thing, found := &p.Things[i], next
		if int(next) == len(other.Things) || other.Things[next].key != thing.key {
			found = other.find(thing.key)
		}
		if found != Unpaired && other.Things[found].Shape != thing.Shape {
			found = Unpaired
		}
		if places[i] = found; found != Unpaired {
			next = found + 1
		}
	}
	return places
}

// find returns Unpaired also for a key that two things have, since either could be the wrong one.
func (p *Pose) find(key uint64) int32 {
	if len(p.places) == 0 {
		size := 2 << bits.Len(uint(len(p.Things)))
		p.places = slices.Grow(p.places, size)[:size]
		clear(p.places)
		for i := range p.Things {
			if slot := p.slotOf(p.Things[i].key); *slot == 0 {
				*slot = int32(i + 1)
			} else {
				*slot = -int32(i + 1)
			}
		}
	}
	return max(*p.slotOf(key)-1, Unpaired)
}

func (p *Pose) slotOf(key uint64) *int32 {
	for i, mask := key, uint64(len(p.places)-1); ; i++ {
		if slot := &p.places[i&mask]; *slot == 0 || p.Things[max(*slot, -*slot)-1].key == key {
			return slot
		}
	}
}

// Set changes a thing in the value that the pose was taken from, which must be the caller's own. Commit must follow the last.
func (p *Pose) Set(thing *Thing, values []float64) {
	for i := range thing.Numbers {
		switch n := &thing.Numbers[i]; n.kind {
		case reflect.Float32:
			*at[float32](thing.at.plus(n.offset)) = float32(values[i])
		case reflect.Float64:
			*at[float64](thing.at.plus(n.offset)) = values[i]
		default:
			n.setWhole(thing.at.plus(n.offset), values[i])
		}
	}
	if thing.cell != 0 {
		p.cells[thing.cell-1].isDirty = true
	}
}

// Commit puts the things that have been set back into their maps and interfaces.
func (p *Pose) Commit() {
	for i := p.usedCells - 1; i >= 0; i-- { // inner ones first
		switch c := &p.cells[i]; {
		case !c.isDirty:
		case c.part.kind == reflect.Map:
			c.holder.SetMapIndex(c.key, c.value)
		default:
			if c.holder.Set(c.value); c.outer != 0 {
				p.cells[c.outer-1].isDirty = true
			}
		}
		p.cells[i].isDirty = false
	}
}

func (n *Number) isSigned() bool { return n.kind <= reflect.Int64 }

func (n *Number) whole(a address) float64 {
	raw, spare := bitsAt(a, n.size), 64-8*n.size
	if n.isSigned() {
		return float64(int64(raw<<spare) >> spare)
	}
	return float64(raw)
}

// setWhole stops at the type's limits, and keeps an angle within its turn if it was.
func (n *Number) setWhole(a address, value float64) {
	least, over := 0.0, math.Ldexp(1, 8*int(n.size))
	if n.isSigned() {
		least, over = -over/2, over/2
	}
	value = math.Round(value)
	if old := n.whole(a); n.Turn > 0 && 0 <= old && old < n.Turn && n.Turn <= over {
		value -= n.Turn * math.Floor(value/n.Turn)
	} else if n.Turn > 0 && n.Turn == over-least {
		value -= n.Turn * math.Floor((value-least)/n.Turn)
	}
	value = min(max(value, least), math.Nextafter(over, 0))
	raw := uint64(int64(value))
	if !n.isSigned() {
		raw = uint64(value)
	}
	switch n.size {
	case 1:
		*at[uint8](a) = uint8(raw)
	case 2:
		*at[uint16](a) = uint16(raw)
	case 4:
		*at[uint32](a) = uint32(raw)
	default:
		*at[uint64](a) = raw
	}
}

func bitsAt(a address, size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*at[uint8](a))
	case 2:
		return uint64(*at[uint16](a))
	case 4:
		return uint64(*at[uint32](a))
	default:
		return *at[uint64](a)
	}
}
