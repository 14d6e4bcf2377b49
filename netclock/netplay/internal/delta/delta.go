// Package delta encodes bytes as their difference from others.
package delta

import (
	"encoding/binary"
	"math/bits"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A delta is the size of its result, and then runs of: a number of new bytes, those bytes, a number of bytes to copy
// from the base, and how far their place there is from the end of the last copy plus the new bytes. A state
// mostly changes in place, where that distance is 0. Where something was added or removed, an index finds the new place.

const (
	// A copy from the same place costs three bytes, and one from elsewhere needs more to be sure of.
	minCopy, minMovedCopy = 4, 12
	// indexStep is the distance between the places of the base that are indexed.
	indexStep = 4
	// A copy of longCopy is surely from the right place. A few removals move that by up to nearby.
	longCopy, nearby = 48, 48
)

// A Differ makes deltas. It keeps its index between calls, to allocate nothing.
type Differ struct {
	index  []int32 // a place in the base plus 1, by the hash of the bytes there
	shift  int
	misses int // searches since the last long copy
}

func (d *Differ) hash(at []byte) int {
	mixed := binary.LittleEndian.Uint64(at)*0x9e3779b97f4a7c15 + uint64(binary.LittleEndian.Uint32(at[8:]))
	return int(mixed * 0xbf58476d1ce4e5b9 >> d.shift)
}

func (d *Differ) indexBase(base []byte) {
	sizeBits := bits.Len(uint(len(base)/indexStep)) + 1
	d.index, d.shift = append(d.index[:0], make([]int32, 1<<sizeBits)...), 64-sizeBits
	for at := 0; at+minMovedCopy <= len(base); at += indexStep {
		d.index[d.hash(base[at:])] = int32(at + 1)
	}
}

func commonPrefix(a, b []byte) (n int) {
	for limit := min(len(a), len(b)); n+8 <= limit && binary.LittleEndian.Uint64(a[n:]) == binary.LittleEndian.Uint64(b[n:]); {
		n += 8
	}
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// Append adds the delta from base to state.
func (d *Differ) Append(b, base, state []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(state)))
	d.indexBase(base)
	d.misses = 0
	done, offset := 0, 0 // offset is the base's place less the state's, as of the last copy
	sureOffset := 0      // as of the last long one
	for at := 0; at < len(state); {
		from, size := d.bestCopy(base, state[at:], at+offset, at+sureOffset)
		if size == 0 {
			at++
			continue
		}
		for at > done && from > 0 && state[at-1] == base[from-1] { // the index finds a copy only after its start
			at, from, size = at-1, from-1, size+1
		}
		b = wire.AppendBytes(b, state[done:at])
		b = binary.AppendUvarint(b, uint64(size))
		b = binary.AppendVarint(b, int64(from-at-offset))
		if offset = from - at; size >= longCopy {
			sureOffset, d.misses = offset, 0
		}
		at += size
		done = at
	}
	return wire.AppendBytes(b, state[done:])
}

// bestCopy returns where in the base the start of rest is, and for how long, or a size of 0.
func (d *Differ) bestCopy(base, rest []byte, inPlace, likely int) (from, size int) {
	if inPlace < len(base) {
		from, size = inPlace, commonPrefix(base[inPlace:], rest)
	}
	if size < minCopy {
		size = 0
	}
	// A short copy in place may be only what all elements have in common, in a slice whose elements have moved.
	if size >= longCopy || len(rest) < minMovedCopy {
		return from, size
	}
	moved := max(int(d.index[d.hash(rest)])-1, 0)
	longest := commonPrefix(base[moved:], rest)
	// Bytes of few kinds, such as the types in a slice of interfaces, are in many places, and the index has only one.
	if d.misses++; longest < longCopy && d.misses&(d.misses-1) == 0 {
		for at := max(likely-nearby, 0); at < min(likely+nearby, len(base)-minMovedCopy); at++ {
			if binary.LittleEndian.Uint64(base[at:]) == binary.LittleEndian.Uint64(rest) && commonPrefix(base[at:], rest) > longest {
				moved, longest = at, commonPrefix(base[at:], rest)
			}
		}
	}
	if longest >= size+minMovedCopy {
		return moved, longest
	}
	return from, size
}

// Apply returns the state, or an error if the delta is malformed or the state over limit.
func Apply(base, delta []byte, limit int) ([]byte, error) {
	r := wire.Reader{Rest: delta}
	claimed := r.Uvarint()
	if claimed > uint64(limit) {
		return nil, wire.TooLarge(claimed, limit)
	}
	size := int(claimed)
	state := make([]byte, 0, min(size, len(base)+len(delta)))
	var offset int64
	for {
		state = append(state, r.Bytes(size-len(state))...)
		if len(r.Rest) == 0 {
			break
		}
		count := r.Count(size - len(state))
		offset += r.Varint()
		from := int64(len(state)) + offset
		if from < 0 || from > int64(len(base)-count) {
			return nil, wire.ErrMalformed
		}
		state = append(state, base[from:][:count]...)
	}
	r.Require(len(state) == size)
	return state, r.Err()
}
