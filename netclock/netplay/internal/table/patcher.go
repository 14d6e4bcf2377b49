package table

import (
	"encoding/binary"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Patcher reads what a Differ has written. It keeps its buffers from one image to the next.
type Patcher struct {
	builder  Builder
	pairer   pairer
	forecast forecast
	pairs    pairing
	lengths  []int
	bits     bitReader
	row      []byte
}

// Apply returns the image, or an error if the difference is malformed or the world over limit bytes.
func (p *Patcher) Apply(base Base, difference []byte, limit int) (*Image, error) {
	r := wire.Reader{Rest: difference}
	p.bits = bitReader{b: r.Bytes(len(r.Rest))}
	p.builder.Start(base.Newer)
	var least uint64 // bytes
	skipped := p.bits.number()
	for i, was := range base.Newer.tables {
		rows := was.rows
		if skipped == 0 {
			rows += p.bits.signed()
		}
		if p.bits.require(rows >= 0); p.bits.isBad || r.Err() != nil {
			return nil, wire.ErrMalformed
		}
		if least += uint64(rows) * uint64(len(was.Columns)); least > uint64(limit) {
			return nil, wire.TooLarge(least, limit)
		}
		switch {
		case skipped > 0:
			p.builder.fills[i].keep()
			skipped--
			continue
		case p.bits.flag():
			p.builder.Add(i, readWhole(&r, was.Shape, rows))
		default:
			p.readChanges(i, &base, rows)
		}
		skipped = p.bits.number()
	}
	if p.bits.isBad || skipped > 0 || r.Err() != nil {
		return nil, wire.ErrMalformed
	}
	return p.finish(base.Newer.rest, r.Rest, limit)
}

func (p *Patcher) finish(rest, difference []byte, limit int) (_ *Image, err error) {
	if len(difference) > 0 {
		if rest, err = delta.Apply(rest, difference, limit); err != nil {
			return nil, err
		}
	}
	im := p.builder.Finish(rest)
	if im.Size > limit {
		return nil, wire.TooLarge(uint64(im.Size), limit)
	}
	return im, nil
}

func readWhole(r *wire.Reader, s *Shape, rows int) []byte {
	if r.Require(rows*len(s.Columns) <= len(r.Rest)); r.Err() != nil {
		return nil
	}
	data := make([]byte, rows*s.Stride)
	for _, c := range s.Columns {
		for row := range rows {
			var n uint64
			switch size := c.fixedSize(); {
			case size > 0:
				var padded [8]byte
				copy(padded[:], r.Take(uint64(size)))
				n = binary.LittleEndian.Uint64(padded[:])
			case c.isSigned():
				n = uint64(r.Varint())
			default:
				n = r.Uvarint()
			}
			r.Require(c.set(data[row*s.Stride:], n))
		}
	}
	return data
}

func (p *Patcher) readPairs(rows int) {
	const farthest = 1 << 29
	p.pairs = p.pairs[:0]
	for r, next := &p.bits, 0; rows > 0 && !r.isBad; {
		from, count := next+r.signed(), rows
		if isLast := r.flag(); !isLast {
			count = r.number() + 1
		}
		r.require(0 <= from && from < farthest && count <= rows)
		p.pairs.add(from, count)
		rows, next = rows-count, from+count
	}
}

func (p *Patcher) readChanges(number int, base *Base, rows int) {
	from, r := base.Newer.tables[number], &p.bits
	p.readPairs(rows)
	p.lengths = p.lengths[:0]
	for range from.Columns {
		p.lengths = append(p.lengths, int(r.take(1))-1)
	}
	p.forecast.start(&p.pairer, number, base)
	p.row = append(p.row[:0], make([]byte, from.Stride)...)
	changed := p.nextChanged(0, rows)
	for _, run := range p.pairs {
		for row, old, end := run.to, run.from, run.to+run.count; row < end && !r.isBad; row, old = row+1, old+1 {
			var was []byte
			if old < from.rows {
				var still int
				was, still = p.forecast.before(old)
				is := from.row(old)
				if count := min(still, changed-row, end-row); count > 1 {
					p.builder.Add(number, is[:count*from.Stride])
					row, old = row+count-1, old+count-1
					copy(p.row, from.row(old))
					continue
				}
				copy(p.row, is)
			}
			if was != nil || row == changed {
				p.readRow(from.Shape, was, row == changed)
			}
			if p.builder.Add(number, p.row); row == changed {
				changed = p.nextChanged(row+1, rows)
			}
		}
	}
}

// nextChanged returns the first row from one on that is not as forecast, or the end.
func (p *Patcher) nextChanged(first, end int) int {
	gap := p.bits.number()
	if p.bits.require(first+gap <= end); gap == 0 {
		return end
	}
	return first + gap - 1
}

// readRow moves the row on.
func (p *Patcher) readRow(s *Shape, was []byte, isChanged bool) {
	r := &p.bits
	for i, c := range s.Columns {
		last := c.get(p.row)
		n := last
		if was != nil {
			n = p.forecast.next(c, c.get(was), last)
		}
		if isChanged && p.lengths[i] >= 0 && (len(s.Columns) == 1 || r.flag()) {
			hasStopped := n != last && r.flag()
			if hasStopped {
				n = last
			}
			if !hasStopped || !r.flag() {
				n = c.plus(n, p.readMiss(i))
			}
		}
		if n != last {
			r.require(c.set(p.row, n))
		}
	}
}

func (p *Patcher) readMiss(column int) int64 {
	length := p.lengths[column] + p.bits.signed()
	if p.bits.require(0 < length && length <= 64); p.bits.isBad {
		return 0
	}
	p.lengths[column] = length
	return unfold(1<<(length-1) | p.bits.take(length-1))
}
