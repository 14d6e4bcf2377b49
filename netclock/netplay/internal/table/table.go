// Package table holds a world as tables of numbers, one row for each thing, and encodes one such image as its difference from others.
//
// An image shares with the one before it whatever has not changed, so a level that stands still costs one comparison in each tick.
// The rows are in this machine's layout. All that leaves the machine is worked out from their numbers alone.
package table

import (
	"encoding/binary"
	"math/bits"
)

// A Kind is that of a column's numbers. An int is of the kind that has its size here, and both give the same results.
type Kind uint8

// The kinds.
const (
	Bool Kind = iota
	Byte
	Short
	Int32
	Uint32
	Int64
	Uint64
	Float32
	Float64
)

// A Column is one number in each row.
type Column struct {
	Kind   Kind
	Offset int
}

func (c Column) isFloat() bool { return c.Kind >= Float32 }

// get returns a float as its bits, and a signed number with its sign extended.
func (c Column) get(row []byte) uint64 {
	switch row = row[c.Offset:]; c.Kind {
	case Float32, Uint32:
		return uint64(binary.NativeEndian.Uint32(row))
	case Int64, Uint64, Float64:
		return binary.NativeEndian.Uint64(row)
	case Int32:
		return uint64(int32(binary.NativeEndian.Uint32(row)))
	case Short:
		return uint64(binary.NativeEndian.Uint16(row))
	default:
		return uint64(row[0])
	}
}

// gather appends its number in each of some rows, in a loop that is the faster for knowing their size.
func (c Column) gather(numbers []uint64, rows []byte, stride int) []uint64 {
	switch c.Kind {
	case Float32, Uint32:
		for at := c.Offset; at < len(rows); at += stride {
			numbers = append(numbers, uint64(binary.NativeEndian.Uint32(rows[at:at+4])))
		}
	case Int64, Uint64, Float64:
		for at := c.Offset; at < len(rows); at += stride {
			numbers = append(numbers, binary.NativeEndian.Uint64(rows[at:at+8]))
		}
	default:
		for at := 0; at < len(rows); at += stride {
			numbers = append(numbers, c.get(rows[at:]))
		}
	}
	return numbers
}

// set reports whether the column can hold the number.
func (c Column) set(row []byte, n uint64) (fits bool) {
	switch row = row[c.Offset:]; c.Kind {
	case Float32, Uint32:
		binary.NativeEndian.PutUint32(row, uint32(n))
		return n>>32 == 0
	case Int64, Uint64, Float64:
		binary.NativeEndian.PutUint64(row, n)
		return true
	case Int32:
		binary.NativeEndian.PutUint32(row, uint32(n))
		return n == uint64(int32(n))
	case Short:
		binary.NativeEndian.PutUint16(row, uint16(n))
		return n>>16 == 0
	default:
		row[0] = byte(n)
		return n <= 1 || (c.Kind == Byte && n>>8 == 0)
	}
}

// fixedSize returns the bytes that each of its numbers takes in a value's encoding, or 0 if that varies.
func (c Column) fixedSize() int {
	return int([...]uint8{Bool: 1, Byte: 1, Short: 2, Float32: 4, Float64: 8}[c.Kind])
}

func fold(n int64) uint64   { return uint64(n<<1) ^ uint64(n>>63) }
func unfold(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

func (c Column) isSigned() bool { return c.Kind == Int32 || c.Kind == Int64 }

// A Shape is that of one table's rows. It has at least one column.
type Shape struct {
	Columns []Column
	Stride  int
	// Keys is the table that has a map's keys, if this has its values; or else this table's own number.
	Keys int
}

// pageShift gives the rows in a page. A change costs a copy of its page.
func (s *Shape) pageShift() int {
	if len(s.Columns) == 1 {
		return 12
	}
	return 8
}

// A page is some rows. It is never changed.
type page struct {
	data []byte
	sum  uint64
	size int // of its numbers, in a value's encoding
}

func mix(sum, n uint64) uint64 {
	high, low := bits.Mul64(sum^n, 0x9e3779b97f4a7c15)
	return high ^ low
}

// newPage uses a buffer, which it returns.
func newPage(s *Shape, data []byte, numbers []uint64) (*page, []uint64) {
	even, odd, size := uint64(1), uint64(2), 0 // two sums, which a processor works on at once
	for _, c := range s.Columns {
		numbers = c.gather(numbers[:0], data, s.Stride)
		for _, n := range numbers {
			even, odd = odd, mix(even, n)
		}
		size += c.sizeOf(numbers)
	}
	return &page{data, mix(mix(even, 0), odd), size}, numbers
}

// sizeOf returns the bytes that its numbers take in a value's encoding.
func (c Column) sizeOf(numbers []uint64) (size int) {
	if each := c.fixedSize(); each > 0 {
		return each * len(numbers)
	}
	isSigned := c.isSigned()
	for _, n := range numbers {
		if isSigned {
			n = fold(int64(n))
		}
		size += min((bits.Len64(n|1)+6)/7, 9)
	}
	return size
}

// A table is never changed.
type table struct {
	*Shape
	shift int
	rows  int
	pages []*page
	sum   uint64
	size  int
}

// row returns one, and those after it in its page.
func (t *table) row(i int) []byte {
	return t.pages[i>>t.shift].data[(i&(1<<t.shift-1))*t.Stride:]
}

// sharedRows returns how many rows, from one on, are in a page that two tables share.
func sharedRows(a *table, inA int, b *table, inB int) int {
	if page := inA >> a.shift; inA == inB && inA < a.rows && inB < b.rows && a.pages[page] == b.pages[page] {
		return min((page+1)<<a.shift, a.rows) - inA
	}
	return 0
}

func (s *Shape) areEqual(a, b []byte) bool {
	if string(a[:s.Stride]) == string(b[:s.Stride]) {
		return true
	}
	for _, c := range s.Columns { // the padding may be all that differs
		if c.get(a) != c.get(b) {
			return false
		}
	}
	return true
}

// An Image is a whole world. It is never changed.
type Image struct {
	tables []*table
	rest   []byte // all but the numbers: lengths, pointers, strings, and what encodes itself
	// Sum is the same on every machine.
	Sum uint32
	// Size is the bytes of the world's encoding.
	Size    int
	restSum uint32
}

// Empty returns the image with no rows in tables of these shapes.
func Empty(shapes []Shape) *Image {
	im := &Image{}
	for i := range shapes {
		im.tables = append(im.tables, &table{Shape: &shapes[i], shift: shapes[i].pageShift()})
	}
	return im
}

// A Reader gives an image's rows in order.
type Reader struct {
	image *Image
	taken []int
}

// Start returns what is not in the tables.
func (r *Reader) Start(im *Image) (rest []byte) {
	r.image, r.taken = im, append(r.taken[:0], make([]int, len(im.tables))...)
	return im.rest
}

// Read fills rows with a table's next, or reports that there are too few.
func (r *Reader) Read(number int, rows []byte) bool {
	for t := r.image.tables[number]; len(rows) > 0; {
		if r.taken[number] == t.rows {
			return false
		}
		size := copy(rows, t.row(r.taken[number]))
		rows, r.taken[number] = rows[size:], r.taken[number]+size/t.Stride
	}
	return true
}

// Finish reports whether every row has been read.
func (r *Reader) Finish() (isAll bool) {
	isAll = true
	for i, taken := range r.taken {
		isAll = isAll && taken == r.image.tables[i].rows
	}
	r.image, r.taken = nil, r.taken[:0]
	return isAll
}
