package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Differ makes differences; docs/protocol.md has their layout. It keeps its buffers from one to the next.
type Differ struct {
	pairer   pairer
	forecast forecast
	pairs    pairing
	changes  []change
	lengths  []int // for each column, of its last miss; -1 if it has no change
	bits     bitWriter
	whole    []byte
	rest     delta.Differ
}

// A change is a number that is not as forecast.
type change struct {
	row, column int32
	miss        uint64 // folded
	// isMoving says that the forecast is not the base's own number, and hasStopped that the miss is from that.
	isMoving, hasStopped bool
}

// Append adds an image's difference from a base. hasWhole says that it has tables in full, which are worth compressing.
func (d *Differ) Append(b []byte, base Base, im *Image) (_ []byte, hasWhole bool) {
	d.bits.b, d.whole = d.bits.b[:0], d.whole[:0]
	skipped := 0
	for i, t := range im.tables {
		if t == base.Newer.tables[i] {
			skipped++
			continue
		}
		d.bits.number(skipped)
		skipped = 0
		d.bits.signed(t.rows - base.Newer.tables[i].rows)
		isWhole := !d.findChanges(i, &base, im)
		if d.bits.flag(isWhole); isWhole {
			d.whole, hasWhole = t.appendWhole(d.whole), true
		} else {
			d.writeChanges(t)
		}
	}
	d.bits.number(skipped)
	b = append(wire.AppendBytes(b, d.bits.finish()), d.whole...)
	if !bytes.Equal(im.rest, base.Newer.rest) {
		b = d.rest.Append(b, base.Newer.rest, im.rest)
	}
	if hasWhole { // a level has made them grow
		d.whole, d.changes = nil, nil
	}
	return b, hasWhole
}

// findChanges reports false if a table that stood still has changed so much that it is better sent whole, as a new level is.
func (d *Differ) findChanges(number int, base *Base, im *Image) (isWorthIt bool) {
	const fewNumbers = 256
	t, from, f := im.tables[number], base.Newer.tables[number], &d.forecast
	if from.rows == 0 && t.rows*len(t.Columns) > fewNumbers {
		return false
	}
	f.start(&d.pairer, number, base)
	d.pairs, d.changes = d.pairer.pair(d.pairs, number, base.Newer, im), d.changes[:0]
	moving := 0
	for _, r := range d.pairs {
		for row, old := r.to, r.from; row < r.to+r.count; row, old = row+1, old+1 {
			if old >= from.rows {
				d.compareNew(t, row)
				continue
			}
			was, still := f.before(old)
			if shared := min(still, sharedRows(from, old, t, row)); shared > 0 {
				row, old = row+shared-1, old+shared-1
				continue
			}
			if was != nil {
				moving++
			}
			d.compare(t, row, was, from.row(old))
		}
	}
	most := t.rows * len(t.Columns) / 4
	if slices.ContainsFunc(t.Columns, Column.isFloat) { // those hardly compress
		most *= 3
	}
	return len(d.changes) <= max(most, fewNumbers) || moving > t.rows/4
}

// compareNew tells a new row against the one before it.
func (d *Differ) compareNew(t *table, row int) {
	if row == 0 {
		d.compare(t, row, nil, make([]byte, t.Stride))
	} else {
		d.compare(t, row, nil, t.row(row-1))
	}
}

func (d *Differ) compare(t *table, row int, was, is []byte) {
	now := t.row(row)
	if was == nil && string(now[:t.Stride]) == string(is[:t.Stride]) {
		return
	}
	for i, c := range t.Columns {
		n, last := c.get(now), c.get(is)
		expected := last
		if was != nil {
			if before := c.get(was); before != last {
				expected = d.forecast.next(c, before, last)
			}
		}
		if n == expected {
			continue
		}
		miss, fromLast := fold(c.minus(n, expected)), fold(c.minus(n, last))
		d.changes = append(d.changes, change{int32(row), int32(i), min(miss, fromLast), expected != last, fromLast < miss})
	}
}

func (d *Differ) writeChanges(t *table) {
	w, next := &d.bits, 0
	for i, r := range d.pairs {
		w.signed(r.from - next)
		if w.flag(i == len(d.pairs)-1); i < len(d.pairs)-1 {
			w.number(r.count - 1)
		}
		next = r.from + r.count
	}
	d.lengths = d.lengths[:0]
	for range t.Columns {
		d.lengths = append(d.lengths, -1)
	}
	for _, c := range d.changes {
		d.lengths[c.column] = 0
	}
	for _, length := range d.lengths {
		w.flag(length == 0)
	}
	next = 0
	for changes := d.changes; len(changes) > 0; {
		row := changes[0].row
		w.number(int(row) - next + 1)
		next = int(row) + 1
		for column, length := range d.lengths {
			isChanged := len(changes) > 0 && changes[0].row == row && int(changes[0].column) == column
			if length >= 0 && len(d.lengths) > 1 {
				w.flag(isChanged)
			}
			if isChanged {
				d.writeChange(&changes[0])
				changes = changes[1:]
			}
		}
	}
	w.number(0)
}

func (d *Differ) writeChange(c *change) {
	w := &d.bits
	if c.isMoving {
		w.flag(c.hasStopped)
	}
	if c.hasStopped {
		w.flag(c.miss == 0)
	}
	if length := bits.Len64(c.miss); length > 0 {
		w.signed(length - d.lengths[c.column])
		w.put(c.miss, length-1)
		d.lengths[c.column] = length
	}
}

// appendWhole goes column by column and in whole bytes, as a compressor likes it.
func (t *table) appendWhole(b []byte) []byte {
	for _, c := range t.Columns {
		for row := range t.rows {
			switch n, size := c.get(t.row(row)), c.fixedSize(); {
			case size > 0:
				b = binary.LittleEndian.AppendUint64(b, n)[:len(b)+size]
			case c.isSigned():
				b = binary.AppendVarint(b, int64(n))
			default:
				b = binary.AppendUvarint(b, n)
			}
		}
	}
	return b
}
