package table

import (
	"encoding/binary"
	"math/bits"
)

// A bitWriter fills each byte from its lowest bit.
type bitWriter struct {
	b     []byte
	word  uint64
	count int // of the bits in word, under 32
}

// put writes the lowest bits of a number.
func (w *bitWriter) put(n uint64, count int) {
	if count > 32 {
		w.put(n, 32)
		n, count = n>>32, count-32
	}
	w.word |= n & (1<<count - 1) << w.count
	if w.count += count; w.count >= 32 {
		w.b = binary.LittleEndian.AppendUint32(w.b, uint32(w.word))
		w.word, w.count = w.word>>32, w.count-32
	}
}

func (w *bitWriter) flag(isSet bool) {
	if isSet {
		w.put(1, 1)
	} else {
		w.put(0, 1)
	}
}

// number writes n + 1 in Elias's gamma code: a 0 for each bit below its highest, a 1, and those bits.
func (w *bitWriter) number(n int) {
	below := bits.Len64(uint64(n)+1) - 1
	w.put(1<<below, below+1)
	w.put(uint64(n)+1, below)
}

func (w *bitWriter) signed(n int) { w.number(int(fold(int64(n)))) }

func (w *bitWriter) finish() []byte {
	for ; w.count > 0; w.count -= 8 {
		w.b, w.word = append(w.b, byte(w.word)), w.word>>8
	}
	w.count = 0
	return w.b
}

// A bitReader gives zeros once it has found a fault.
type bitReader struct {
	b     []byte
	word  uint64
	count int
	isBad bool
}

func (r *bitReader) require(ok bool) {
	if !ok {
		*r = bitReader{isBad: true}
	}
}

func (r *bitReader) fill() {
	for ; r.count <= 56 && len(r.b) > 0; r.b = r.b[1:] {
		r.word, r.count = r.word|uint64(r.b[0])<<r.count, r.count+8
	}
}

func (r *bitReader) take(count int) uint64 {
	if count > 32 {
		low := r.take(32)
		return low | r.take(count-32)<<32
	}
	if r.count < count {
		r.fill()
		if r.require(r.count >= count); r.isBad {
			return 0
		}
	}
	n := r.word & (1<<count - 1)
	r.word, r.count = r.word>>count, r.count-count
	return n
}

func (r *bitReader) flag() bool { return r.take(1) == 1 }

// number reads one below 2²⁹, so that sums of a few fit an int.
func (r *bitReader) number() int {
	if r.word == 0 {
		r.fill()
	}
	below := bits.TrailingZeros64(r.word)
	if r.require(below < 29); r.isBad {
		return 0
	}
	r.take(below + 1)
	return int(1<<below|r.take(below)) - 1
}

func (r *bitReader) signed() int { return int(unfold(uint64(r.number()))) }
