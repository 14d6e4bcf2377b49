package plan

import (
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
)

const (
	// More than widestRun numbers of one kind in a row are an array, such as a level, and get a table of their own.
	widestRun = 128
	// Past mostSheets, no more fields get tables of their own.
	mostSheets = 1024
)

// A sheet says where in an image the numbers go of the values of one type, in one field.
type sheet struct {
	node  *node
	table int // -1 if its rows would be empty
	// isRaw says that the rows are the values' own memory. Otherwise moves make each.
	isRaw          bool
	stride         int
	moves, spilled []move
	parts          []*sheet // by op; a map's is that of its keys
	values         *sheet   // for those keys
}

// A move takes some bytes of a value to a place in its row, or to the end of another table.
type move struct {
	from     uintptr
	to, size int
}

// part returns nil for the nil sheet, which stands for bytes in place of tables.
func (s *sheet) part(op int) *sheet {
	if s == nil {
		return nil
	}
	return s.parts[op]
}

func (s *sheet) ofValues() *sheet {
	if s == nil {
		return nil
	}
	return s.values
}

// A book is the sheets of one type. Each slice, array and map has its own, so that one which grows moves nothing in
// another. What pointers and interfaces refer to goes by its type, since it may be reached through any of them.
type book struct {
	byNode []*sheet
	shapes []table.Shape
	empty  *table.Image
	count  int
}

func newBook(nodes []*node) *book {
	b := &book{}
	for _, n := range nodes {
		b.byNode = append(b.byNode, b.newSheet(n))
	}
	for _, s := range b.byNode {
		b.addParts(s, []*node{s.node})
	}
	b.empty = table.Empty(b.shapes)
	return b
}

// of returns the sheet of a type, or nil if the one that refers to it is.
func (b *book) of(n *node, referrer *sheet) *sheet {
	if referrer == nil || referrer.node == n {
		return referrer
	}
	return b.byNode[n.id]
}

func (b *book) addTable(columns []table.Column, stride int) int {
	b.shapes = append(b.shapes, table.Shape{Columns: columns, Stride: stride, Keys: len(b.shapes)})
	return len(b.shapes) - 1
}

func (b *book) newSheet(n *node) *sheet {
	b.count++
	s := &sheet{node: n, table: -1, isRaw: !n.hasParts && !n.hasLocal, parts: make([]*sheet, len(n.ops))}
	var packed, raw []table.Column
	for start, end := 0, 1; start < len(n.ops); start, end = end, end+1 {
		first, width := &n.ops[start], n.ops[start].count
		for ; end < len(n.ops) && n.ops[end].joins; end++ {
			width += n.ops[end].count
		}
		if !first.kind.isNumber() {
			continue
		}
		k, size := table.Kind(first.kind), int(numbers[first.kind].size)
		if width > widestRun {
			s.isRaw = false
			b.addTable([]table.Column{{Kind: k}}, size)
		}
		for _, o := range n.ops[start:end] {
			if width > widestRun {
				s.spilled = append(s.spilled, move{o.offset, len(b.shapes) - 1, o.count * size})
				continue
			}
			s.moves = append(s.moves, move{o.offset, s.stride, o.count * size})
			for i := range o.count {
				packed, raw = append(packed, table.Column{Kind: k, Offset: s.stride}), append(raw, table.Column{Kind: k, Offset: int(o.offset) + i*size})
				s.stride += size
			}
		}
	}
	if s.isRaw {
		packed, s.stride = raw, int(n.size)
	}
	if len(packed) > 0 {
		s.table = b.addTable(packed, s.stride)
	}
	return s
}

func (b *book) addParts(s *sheet, path []*node) {
	for i := range s.node.ops {
		switch o := &s.node.ops[i]; o.kind {
		case kindArray, kindSlice:
			s.parts[i] = b.ownSheet(o.elem, path)
		case kindPointer:
			s.parts[i] = b.byNode[o.elem.id]
		case kindMap:
			keys, values := *b.ownSheet(o.key, path), b.ownSheet(o.elem, path)
			if keys.values, s.parts[i] = values, &keys; keys.table >= 0 && values.table >= 0 {
				b.shapes[values.table].Keys = keys.table
			}
		default:
			s.parts[i] = s // any will do, to say that this is an image
		}
	}
}

func (b *book) ownSheet(n *node, path []*node) *sheet {
	if b.count >= mostSheets || slices.Contains(path, n) {
		return b.byNode[n.id]
	}
	s := b.newSheet(n)
	b.addParts(s, append(path, n))
	return s
}

// rowsAtOnce is how many rows are packed before they go to their table.
const rowsAtOnce = 64

// add puts values into an image, by way of a buffer that it returns.
func (s *sheet) add(to *table.Builder, first address, count int, buffer []byte) []byte {
	if s.isRaw && s.table >= 0 {
		to.Add(s.table, runAt[byte](first, count*s.stride))
		return buffer
	}
	buffer = buffer[:0]
	for i := 0; i < count && len(s.moves)+len(s.spilled) > 0; i++ {
		a := s.node.nth(first, i)
		for _, m := range s.spilled {
			to.Add(m.to, runAt[byte](a.plus(m.from), m.size))
		}
		for _, m := range s.moves {
			buffer = append(buffer, runAt[byte](a.plus(m.from), m.size)...)
		}
		if len(buffer) > 0 && (i%rowsAtOnce == rowsAtOnce-1 || i == count-1) {
			to.Add(s.table, buffer)
			buffer = buffer[:0]
		}
	}
	return buffer
}

// take undoes add.
func (s *sheet) take(from *table.Reader, first address, count int, buffer []byte) []byte {
	if s.isRaw && s.table >= 0 {
		require(from.Read(s.table, runAt[byte](first, count*s.stride)))
		return buffer
	}
	buffer = slices.Grow(buffer[:0], s.stride)[:s.stride]
	for i := 0; i < count && len(s.moves)+len(s.spilled) > 0; i++ {
		a := s.node.nth(first, i)
		for _, m := range s.spilled {
			require(from.Read(m.to, runAt[byte](a.plus(m.from), m.size)))
		}
		require(s.table < 0 || from.Read(s.table, buffer))
		for _, m := range s.moves {
			copy(runAt[byte](a.plus(m.from), m.size), buffer[m.to:])
		}
	}
	return buffer
}
