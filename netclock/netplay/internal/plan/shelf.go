package plan

import (
	"reflect"
	"slices"
)

// leastShelved is the bytes of the smallest array that a Shelf keeps.
const leastShelved = 32

// A Shelf has the arrays of plain numbers in the last value that was made with it, so that the next need not allocate them again.
// Arrays are matched by their field and their order. One Shelf is for one goroutine.
type Shelf struct {
	// Overwrites says that each value takes the place of the last, and is the caller's to change.
	// Otherwise no value may ever be changed, and each shares with the last what is the same in both.
	Overwrites bool

	boards  map[*op]*board
	lastOp  *op
	last    *board
	scratch []uint64
}

type board struct {
	arrays [][]byte
	// With Overwrites it also has maps, and slices of whatever holds a pointer.
	others           []reflect.Value
	used, usedOthers int
}

func (s *Shelf) overwrites() bool { return s != nil && s.Overwrites }

// takes reports whether an array belongs on a shelf, which may be nil.
func (s *Shelf) takes(elem *node, count int) bool {
	return s != nil && elem.isFlat() && count*int(elem.size) >= leastShelved
}

// place returns a copy of an array that no other part of this value has.
func (s *Shelf) place(o *op, from address, size int) address {
	b, data := s.boardOf(o), runAt[byte](from, size)
	if b.used == len(b.arrays) {
		b.arrays = append(b.arrays, nil)
	}
	array := &b.arrays[b.used]
	b.used++
	switch {
	case string(*array) == string(data): // reading a level is cheaper than writing it
	case s.Overwrites && cap(*array) >= size:
		*array = append((*array)[:0], data...)
	case s.Overwrites && *array != nil: // it grows, and may again
		*array = runAt[byte](plainMemory(size+size/4), size+size/4)[:size]
		copy(*array, data)
	default:
		*array = runAt[byte](plainCopy(from, size), size)
	}
	return addressOf(&(*array)[0])
}

// emptyMap returns one with room for some entries. The shelf may be nil.
func (s *Shelf) emptyMap(o *op, room int) address {
	if !s.overwrites() {
		return targetOf(reflect.MakeMapWithSize(o.t, room))
	}
	m := s.boardOf(o).nextOther()
	if !m.IsValid() {
		*m = reflect.MakeMapWithSize(o.t, room)
	}
	m.Clear()
	return targetOf(*m)
}

// zeroed returns memory for an array that place does not take. The shelf may be nil.
func (s *Shelf) zeroed(o *op, elem *node, count int) address {
	if !s.overwrites() {
		return elem.allocate(count)
	}
	array := s.boardOf(o).nextOther()
	if !array.IsValid() || array.Type() != elem.sliced || array.Len() < count || array.Len() > 4*count {
		*array = reflect.MakeSlice(elem.sliced, count+count/4, count+count/4)
	}
	array.Clear()
	return targetOf(*array)
}

func (b *board) nextOther() *reflect.Value {
	if b.usedOthers == len(b.others) {
		b.others = append(b.others, reflect.Value{})
	}
	b.usedOthers++
	return &b.others[b.usedOthers-1]
}

func (s *Shelf) boardOf(o *op) *board {
	if o == s.lastOp {
		return s.last
	}
	if s.boards == nil {
		s.boards = map[*op]*board{}
	}
	if s.boards[o] == nil {
		s.boards[o] = &board{}
	}
	s.lastOp, s.last = o, s.boards[o]
	return s.last
}

// room returns zeroed memory to fill before place, valid until the next call.
func (s *Shelf) room(size int) address {
	s.scratch = append(s.scratch[:0], make([]uint64, (size+7)/8)...)
	return addressOf(&s.scratch[0])
}

// finish ends a value.
func (s *Shelf) finish() {
	if s == nil {
		return
	}
	for _, b := range s.boards {
		b.arrays = slices.Delete(b.arrays, min(b.used, len(b.arrays)), len(b.arrays))
		b.others = slices.Delete(b.others, b.usedOthers, len(b.others))
		b.used, b.usedOthers = 0, 0
	}
}
