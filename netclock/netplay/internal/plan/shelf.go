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
	maps   []address // with Overwrites
	used   int
}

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
	default:
		*array = runAt[byte](plainCopy(from, size), size)
	}
	return addressOf(&(*array)[0])
}

// emptyMap returns one with room for some entries. The shelf may be nil.
func (s *Shelf) emptyMap(o *op, room int) address {
	if s == nil || !s.Overwrites {
		return targetOf(reflect.MakeMapWithSize(o.t, room))
	}
	b := s.boardOf(o)
	if b.used == len(b.maps) {
		b.maps = append(b.maps, targetOf(reflect.MakeMapWithSize(o.t, room)))
	}
	b.used++
	mapAt(o, b.maps[b.used-1]).Clear()
	return b.maps[b.used-1]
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
		b.maps, b.used = slices.Delete(b.maps, min(b.used, len(b.maps)), len(b.maps)), 0
	}
}
