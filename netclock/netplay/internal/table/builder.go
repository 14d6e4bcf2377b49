package table

import (
	"bytes"
	"hash/crc32"
	"slices"
)

// A Builder makes images. It keeps its buffers from one to the next.
type Builder struct {
	like  *Image
	fills []fill
}

// A fill is a table that is being built.
type fill struct {
	like  *table
	pages []*page
	bytes int
	// The open page is that many bytes of the like one's, until it differs.
	matched int
	open    []byte
	numbers []uint64
}

// Start begins an image that shares what it can with another of the same shapes.
func (b *Builder) Start(like *Image) {
	b.like = like
	b.fills = slices.Grow(b.fills[:0], len(like.tables))[:len(like.tables)]
	for i := range b.fills {
		f := &b.fills[i]
		*f = fill{like: like.tables[i], pages: f.pages[:0], open: f.open[:0], numbers: f.numbers}
	}
}

// Add copies rows to the end of a table.
func (b *Builder) Add(number int, rows []byte) {
	f := &b.fills[number]
	f.bytes += len(rows)
	for pageSize := f.like.Stride << f.like.shift; len(rows) > 0; {
		part := rows[:min(len(rows), pageSize-f.matched-len(f.open))]
		rows = rows[len(part):]
		switch {
		case len(f.open) > 0:
			f.open = append(f.open, part...)
		case bytes.HasPrefix(f.likePage()[f.matched:], part):
			f.matched += len(part)
		default:
			f.open, f.matched = append(append(f.open, f.likePage()[:f.matched]...), part...), 0
		}
		if f.matched+len(f.open) == pageSize {
			f.closePage()
		}
	}
}

func (f *fill) likePage() []byte {
	if len(f.pages) >= len(f.like.pages) {
		return nil
	}
	return f.like.pages[len(f.pages)].data
}

func (f *fill) closePage() {
	switch like := f.likePage(); {
	case len(f.open) > 0:
		f.addPage(bytes.Clone(f.open))
	case f.matched == 0:
	case f.matched == len(like):
		f.pages = append(f.pages, f.like.pages[len(f.pages)])
	default:
		f.addPage(like[:f.matched])
	}
	f.matched, f.open = 0, f.open[:0]
}

func (f *fill) addPage(data []byte) {
	var p *page
	p, f.numbers = newPage(f.like.Shape, data, f.numbers)
	f.pages = append(f.pages, p)
}

// keep takes the like table as it is.
func (f *fill) keep() { f.pages, f.bytes = append(f.pages, f.like.pages...), f.like.rows*f.like.Stride }

func (f *fill) finish() *table {
	f.closePage()
	t := f.like
	if !slices.Equal(f.pages, t.pages) {
		t = &table{Shape: t.Shape, shift: t.shift, rows: f.bytes / t.Stride, pages: slices.Clone(f.pages)}
		for _, p := range t.pages {
			t.sum, t.size = mix(t.sum, p.sum), t.size+p.size
		}
	}
	clear(f.pages)
	f.like = nil
	return t
}

// Finish copies what is not in the tables.
func (b *Builder) Finish(rest []byte) *Image {
	im := &Image{tables: make([]*table, len(b.fills)), rest: b.like.rest, restSum: b.like.restSum, Size: len(rest)}
	if !bytes.Equal(rest, im.rest) {
		im.rest, im.restSum = bytes.Clone(rest), crc32.ChecksumIEEE(rest)
	}
	sum := uint64(im.restSum)
	for i := range b.fills {
		t := b.fills[i].finish()
		im.tables[i], im.Size, sum = t, im.Size+t.size, mix(sum, t.sum)
	}
	im.Sum, b.like = uint32(mix(sum, sum>>32)>>32), nil
	return im
}
