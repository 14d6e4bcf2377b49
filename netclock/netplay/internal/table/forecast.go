package table

import "math"

// A Base is what both ends have, and a later image is told against.
type Base struct {
	// Newer is an image, and Older is Gap ticks before it, or nil. The later image is Ahead ticks after Newer.
	Older, Newer *Image
	Gap, Ahead   int64
}

// A forecast carries one table's rows on as they were going.
type forecast struct {
	older, newer *table
	gap, ahead   int64
	pairs        pairing // of newer with older
	current      run
}

func (f *forecast) start(p *pairer, number int, base *Base) {
	*f = forecast{older: base.Newer.tables[number], newer: base.Newer.tables[number], gap: base.Gap, ahead: base.Ahead, pairs: f.pairs[:0]}
	if base.Older == nil || base.Gap <= 0 || base.Older.tables[number] == f.newer {
		f.pairs.add(0, f.newer.rows)
		return
	}
	f.older, f.pairs = base.Older.tables[number], p.pair(f.pairs, number, base.Older, base.Newer)
}

// before returns what a row of the newer table was, or nil if it is new or surely the same. still counts the rows from it on that surely are.
func (f *forecast) before(row int) (was []byte, still int) {
	if row < f.current.to || row >= f.current.to+f.current.count {
		f.current = f.pairs.find(row)
	}
	from, left := f.current.from+row-f.current.to, f.current.to+f.current.count-row
	if from >= f.older.rows {
		return nil, 1
	}
	if shared := sharedRows(f.older, from, f.newer, row); shared > 0 {
		return nil, min(shared, left)
	}
	if was = f.older.row(from); string(was[:f.older.Stride]) == string(f.newer.row(row)[:f.older.Stride]) {
		return nil, 1
	}
	return was, 0
}

// next gives the same bits on every processor: no product is added to, so none can be fused, and what is not finite is left as it is.
func (f *forecast) next(c Column, was, is uint64) uint64 {
	switch {
	case was == is || c.Kind == Bool:
		return is
	case c.Kind == Float32:
		if n := f.carry(float64(math.Float32frombits(uint32(was))), float64(math.Float32frombits(uint32(is)))); math.Abs(n) <= math.MaxFloat32 {
			return uint64(math.Float32bits(float32(n)))
		}
		return is
	case c.Kind == Float64:
		if n := f.carry(math.Float64frombits(was), math.Float64frombits(is)); math.Abs(n) <= math.MaxFloat64 {
			return math.Float64bits(n)
		}
		return is
	}
	return c.plus(is, c.minus(is, was)*f.ahead/f.gap)
}

func (f *forecast) carry(was, is float64) float64 {
	return is + float64(float64((is-was)*float64(f.ahead))/float64(f.gap))
}

// unused returns the bits of 64 that its numbers wrap around without.
func (c Column) unused() int { return (64 - 8*c.fixedSize()) & 63 }

func (c Column) minus(a, b uint64) int64       { return int64(a-b) << c.unused() >> c.unused() }
func (c Column) plus(a uint64, b int64) uint64 { return (a + uint64(b)) << c.unused() >> c.unused() }
