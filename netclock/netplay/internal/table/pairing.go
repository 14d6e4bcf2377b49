package table

import (
	"math/bits"
	"sort"
)

// A run is rows that follow each other in two tables. Those past the end of the earlier table are new.
type run struct{ to, from, count int }

// A pairing says which row of an earlier table each row of a later one was.
type pairing []run

func (p *pairing) add(from, count int) {
	last := len(*p) - 1
	switch {
	case count == 0:
	case last < 0:
		*p = append(*p, run{0, from, count})
	case (*p)[last].from+(*p)[last].count == from:
		(*p)[last].count += count
	default:
		*p = append(*p, run{(*p)[last].to + (*p)[last].count, from, count})
	}
}

// find returns the run of a later row.
func (p pairing) find(row int) run {
	return p[sort.Search(len(p), func(i int) bool { return p[i].to > row })-1]
}

// A pairer pairs things by their IDs. It finds those for itself, as the column whose numbers are each in both tables once,
// so a game declares nothing. Where there is no ID, a speed that stays the same does as well.
type pairer struct {
	index []int32 // a row plus 1, by the hash of its ID
	shift int
	// was and is are one column of the two tables.
	was, is []uint64
}

// A span is the rows of a table that remain to be paired.
type span struct {
	*table
	first, end int
}

// gather returns a column of up to most of its rows, from one of them on.
func (s span) gather(numbers []uint64, c Column, first, most int) []uint64 {
	for row, end := first, min(s.end, first+most); row < end; {
		rows := s.row(row)
		count := min(len(rows)/s.Stride, end-row)
		numbers, row = c.gather(numbers, rows[:count*s.Stride], s.Stride), row+count
	}
	return numbers
}

// pair gives the same on every machine. A map's values go by its keys.
func (p *pairer) pair(runs pairing, number int, earlier, later *Image) pairing {
	from, to := earlier.tables[number], later.tables[number]
	if keys := to.Keys; earlier.tables[keys].rows == from.rows && later.tables[keys].rows == to.rows {
		from, to = earlier.tables[keys], later.tables[keys]
	}
	a, b := trim(from, to)
	runs = runs[:0]
	runs.add(0, a.first)
	if id, hasID := p.findID(a, b); hasID {
		p.pairBy(&runs, id, a, b)
	} else {
		runs.add(a.first, b.end-b.first)
	}
	runs.add(a.end, from.rows-a.end)
	return runs
}

// trim leaves out the rows that are the same at the start of both, and at the end.
func trim(from, to *table) (a, b span) {
	first, lastA, lastB := 0, from.rows-1, to.rows-1
	for first <= min(lastA, lastB) {
		shared := sharedRows(from, first, to, first)
		if shared == 0 && !from.areEqual(from.row(first), to.row(first)) {
			break
		}
		first += max(shared, 1)
	}
	for first <= min(lastA, lastB) {
		shared := 1
		if sharedRows(from, lastA, to, lastB) > 0 {
			shared = lastA + 1 - max(lastA>>from.shift<<from.shift, first)
		} else if !from.areEqual(from.row(lastA), to.row(lastB)) {
			break
		}
		lastA, lastB = lastA-shared, lastB-shared
	}
	return span{from, first, lastA + 1}, span{to, first, lastB + 1}
}

const mostSamples, mostCandidates = 16, 16

func hash(n uint64) uint64 { return (n ^ n>>32) * 0x9e3779b97f4a7c15 }

func (p *pairer) findID(a, b span) (id Column, hasID bool) {
	samples := min(b.end-b.first, mostSamples)
	if samples == 0 || a.end == a.first || (samples == 1 && a.end-a.first == 1) {
		return id, false
	}
	best, tried := samples, 0
	for _, isFloat := range [...]bool{false, true} {
		for _, c := range a.Columns {
			if c.isFloat() != isFloat || c.Kind == Bool || tried == mostCandidates {
				continue
			}
			tried++
			if score := p.scoreAsID(c, a, b, samples); score > best {
				id, hasID, best = c, true, score
			}
			if 2*best >= 3*samples && !id.isFloat() { // floats that stand still come close, but an ID is not to be beaten by them
				return id, true
			}
		}
	}
	return id, hasID
}

// scoreAsID gives a point for each sampled number that the earlier table has once, and another if it is in order. Chance seldom does both.
func (p *pairer) scoreAsID(c Column, a, b span, samples int) (score int) {
	var slots [1024]uint8 // a sample plus 1
	var wanted [mostSamples]uint64
	var counts, places [mostSamples]int
	for i := range samples {
		wanted[i] = c.get(b.row(b.first + int(int64(i)*int64(b.end-b.first)/int64(samples))))
		slots[hash(wanted[i])>>54] = uint8(i + 1)
	}
	const batch = 256
	for first, repeats := a.first, 0; first < a.end; first += batch {
		p.was = a.gather(p.was[:0], c, first, batch)
		for row, n := range p.was {
			if i := int(slots[hash(n)>>54]) - 1; i >= 0 && wanted[i] == n {
				counts[i], places[i], repeats = counts[i]+1, first+row, repeats+min(counts[i], 1)
			}
		}
		if repeats > 2*samples { // as in a level's tiles
			return 0
		}
	}
	for i, last := 0, -1; i < samples; i++ {
		if counts[i] == 1 && places[i] > last {
			score++
		}
		if counts[i] == 1 {
			score, last = score+1, places[i]
		}
	}
	return score
}

// pairBy pairs a row whose ID is new with the next in turn, in case it is that one after all.
func (p *pairer) pairBy(runs *pairing, id Column, a, b span) {
	p.was, p.is, p.index = a.gather(p.was[:0], id, a.first, a.rows), b.gather(p.is[:0], id, b.first, b.rows), p.index[:0]
	first, next := 0, 0
	for _, n := range p.is {
		if next >= len(p.was) || p.was[next] != n {
			if at, found := p.find(n, next); found {
				runs.add(a.first+first, next-first)
				first, next = at, at
			}
		}
		next++
	}
	runs.add(a.first+first, next-first)
}

// find looks a little way on, as after a removal, before it makes an index.
func (p *pairer) find(n uint64, next int) (at int, found bool) {
	const near = 4
	for at = next + 1; at < min(next+near, len(p.was)); at++ {
		if p.was[at] == n {
			return at, true
		}
	}
	if len(p.index) == 0 {
		sizeBits := bits.Len(uint(len(p.was))) + 1
		p.index, p.shift = append(p.index, make([]int32, 1<<sizeBits)...), 64-sizeBits
		for row, id := range p.was {
			*p.slot(id) = int32(row + 1)
		}
	}
	at = int(*p.slot(n)) - 1
	return at, at >= 0 && p.was[at] == n
}

// slot returns that of an ID, or a free one, or else one to take over.
func (p *pairer) slot(n uint64) (slot *int32) {
	const reach = 16
	for i, first := 0, int(hash(n)>>p.shift); i < reach; i++ {
		if slot = &p.index[(first+i)&(len(p.index)-1)]; *slot == 0 || p.was[*slot-1] == n {
			break
		}
	}
	return slot
}
