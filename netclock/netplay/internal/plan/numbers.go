package plan

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// An integer takes a byte for each 7 bits, and at most 9. Its first byte's lowest set bit says how many, so that it is
// read and written with one load or store. A signed one is first folded, so that a small negative one is small too.
const mostInteger = 9

func fold(n int64) uint64   { return uint64(n<<1) ^ uint64(n>>63) }
func unfold(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

// putInteger needs room for mostInteger bytes, and returns how many it has used.
func putInteger(b []byte, n uint64) int {
	if n >= 1<<56 {
		b[0] = 0
		binary.LittleEndian.PutUint64(b[1:], n)
		return mostInteger
	}
	size := (bits.Len64(n|1) + 6) / 7
	binary.LittleEndian.PutUint64(b, (n<<1|1)<<(size-1))
	return size
}

func appendInteger(b []byte, n uint64) []byte {
	b = slices.Grow(b, mostInteger)
	return b[:len(b)+putInteger(b[len(b):cap(b)], n)]
}

// takeInteger returns one, and the bytes after it.
func takeInteger(b []byte) (uint64, []byte) {
	if len(b) < mostInteger {
		var padded [mostInteger]byte
		copy(padded[:], b)
		n, rest := takeInteger(padded[:])
		require(mostInteger-len(rest) <= len(b))
		return n, b[mostInteger-len(rest):]
	}
	if b[0] == 0 {
		return binary.LittleEndian.Uint64(b[1:]), b[mostInteger:]
	}
	size := bits.TrailingZeros8(b[0]) + 1
	return binary.LittleEndian.Uint64(b) << (64 - 8*size) >> (64 - 7*size), b[size:]
}

// A column is one op's numbers in each of an array's elements. An array of plain numbers is encoded column by column, in tight loops.
type column struct {
	kind        kind
	first       address
	rows, width int
	stride      uintptr
}

func (o *op) column(first address, rows int, stride uintptr) column {
	if rows > 1 && stride == uintptr(o.count)*numbers[o.kind].size {
		return column{o.kind, first, 1, rows * o.count, 0}
	}
	return column{o.kind, first.plus(o.offset), rows, o.count, stride}
}

// columns gives those of an array whose elements are numbers alone, in the order of the encoding.
func (n *node) columns(first address, rows int) iter.Seq[column] {
	return func(yield func(column) bool) {
		for start, end := 0, 1; start < len(n.ops); start, end = end, end+1 {
			for end < len(n.ops) && n.ops[end].joins {
				end++
			}
			if end-start == 1 && !yield(n.ops[start].column(first, rows, n.size)) {
				return
			}
			for i := 0; end-start > 1 && i < rows*(end-start); i++ {
				if !yield(n.ops[start+i%(end-start)].column(n.nth(first, i/(end-start)), 1, 0)) {
					return
				}
			}
		}
	}
}

func rowOf[T any](c *column, row int) []T {
	return runAt[T](c.first.plus(uintptr(row)*c.stride), c.width)
}

func (c *column) append(b []byte, s style) []byte {
	if s == floatless && c.kind >= kindFloat32 {
		return b
	}
	b = slices.Grow(b, c.rows*c.width*numbers[c.kind].most+mostInteger)
	room, left := b[:cap(b)], b[len(b):cap(b)]
	switch c.kind {
	case kindBool, kindByte:
		for row := range c.rows {
			left = left[copy(left, rowOf[byte](c, row)):]
		}
	case kindShort:
		for row := range c.rows {
			for _, n := range rowOf[uint16](c, row) {
				binary.LittleEndian.PutUint16(left, n)
				left = left[2:]
			}
		}
	case kindInt32:
		left = putIntegers[int32](left, c)
	case kindUint32:
		left = putIntegers[uint32](left, c)
	case kindInt64:
		left = putIntegers[int64](left, c)
	case kindUint64:
		left = putIntegers[uint64](left, c)
	case kindFloat32:
		left = putFloat32s(left, c, s != exact)
	default:
		left = putFloat64s(left, c, s != exact)
	}
	return room[:len(room)-len(left)]
}

type integer interface {
	int32 | uint32 | int64 | uint64
}

// putIntegers returns the room that is left, as do the two after it.
func putIntegers[T integer](room []byte, c *column) []byte {
	isSigned, used := ^T(0) < 0, 0
	for row := range c.rows {
		for _, value := range rowOf[T](c, row) {
			n := uint64(value)
			if isSigned {
				n = fold(int64(value))
			}
			if n < 1<<7 {
				room[used] = byte(n<<1 | 1)
				used++
			} else {
				used += putInteger(room[used:], n)
			}
		}
	}
	return room[used:]
}

func putFloat32s(room []byte, c *column, hasOneNaN bool) []byte {
	const infinity, quietNaN = 0x7f800000, 0x7fc00000
	used := 0
	for row := range c.rows {
		for _, f := range rowOf[uint32](c, row) {
			if hasOneNaN && f&math.MaxInt32 > infinity {
				f = quietNaN
			}
			binary.LittleEndian.PutUint32(room[used:used+4], f)
			used += 4
		}
	}
	return room[used:]
}

func putFloat64s(room []byte, c *column, hasOneNaN bool) []byte {
	const infinity, quietNaN = 0x7ff0 << 48, 0x7ff8 << 48
	used := 0
	for row := range c.rows {
		for _, f := range rowOf[uint64](c, row) {
			if hasOneNaN && f&math.MaxInt64 > infinity {
				f = quietNaN
			}
			binary.LittleEndian.PutUint64(room[used:used+8], f)
			used += 8
		}
	}
	return room[used:]
}

// take reads what append wrote, and returns the bytes after it.
func (c *column) take(b []byte) []byte {
	require(len(b) >= c.rows*c.width*numbers[c.kind].least)
	switch c.kind {
	case kindBool, kindByte:
		require(c.kind == kindByte || !slices.ContainsFunc(b[:c.rows*c.width], func(b byte) bool { return b > 1 }))
		for row := range c.rows {
			b = b[copy(rowOf[byte](c, row), b):]
		}
		return b
	case kindShort:
		return takeFixed[uint16](b, c)
	case kindFloat32:
		return takeFixed[uint32](b, c)
	case kindFloat64:
		return takeFixed[uint64](b, c)
	case kindInt32:
		return takeIntegers[int32](b, c)
	case kindUint32:
		return takeIntegers[uint32](b, c)
	case kindInt64:
		return takeIntegers[int64](b, c)
	default:
		return takeIntegers[uint64](b, c)
	}
}

func takeFixed[T uint16 | uint32 | uint64](b []byte, c *column) []byte {
	size, used := int(sizeOf[T]()), 0
	for row := range c.rows {
		run := rowOf[T](c, row)
		for i := range run {
			switch next := b[used : used+size]; size {
			case 2:
				run[i] = T(binary.LittleEndian.Uint16(next))
			case 4:
				run[i] = T(binary.LittleEndian.Uint32(next))
			default:
				run[i] = T(binary.LittleEndian.Uint64(next))
			}
			used += size
		}
	}
	return b[used:]
}

func takeIntegers[T integer](b []byte, c *column) []byte {
	isSigned, used := ^T(0) < 0, 0
	for row := range c.rows {
		run := rowOf[T](c, row)
		for i := range run {
			var n uint64
			switch {
			case used < len(b) && b[used]&1 == 1:
				n, used = uint64(b[used]>>1), used+1
			case used+mostInteger <= len(b) && b[used] == 0:
				n, used = binary.LittleEndian.Uint64(b[used+1:]), used+mostInteger
			default:
				n, b = takeInteger(b[used:])
				used = 0
			}
			if isSigned {
				n = uint64(unfold(n))
			}
			if run[i] = T(n); uint64(run[i]) != n {
				failTooWide(n)
			}
		}
	}
	return b[used:]
}

func failTooWide(n uint64) {
	panic(failure{fmt.Errorf("%d does not fit in 32 bits; an int has only those on some machines, so use int64", int64(n))})
}
