package wire

import (
	"encoding/binary"
	"time"
)

// A Reader takes big-endian fields off a message. Past the end it returns
// zeros and remembers, so that a decoder checks once.
type Reader struct {
	rest  []byte
	short bool
}

// NewReader reads from b without copying it.
func NewReader(b []byte) Reader { return Reader{rest: b} }

// Short reports whether a read ran past the end.
func (r *Reader) Short() bool { return r.short }

// Rest returns the unread bytes.
func (r *Reader) Rest() []byte { return r.rest }

// Bytes returns the next n bytes, or nil.
func (r *Reader) Bytes(n int) []byte {
	if n > len(r.rest) {
		r.rest, r.short = nil, true
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

func (r *Reader) uint(size int) (v uint64) {
	for _, b := range r.Bytes(size) {
		v = v<<8 | uint64(b)
	}
	return v
}

// Uint8 reads one byte.
func (r *Reader) Uint8() uint8 { return uint8(r.uint(1)) }

// Uint16 reads two bytes.
func (r *Reader) Uint16() uint16 { return uint16(r.uint(2)) }

// Uint32 reads four bytes.
func (r *Reader) Uint32() uint32 { return uint32(r.uint(4)) }

// Uint64 reads eight bytes.
func (r *Reader) Uint64() uint64 { return r.uint(8) }

// Duration reads eight bytes as signed nanoseconds.
func (r *Reader) Duration() time.Duration { return time.Duration(r.uint(8)) }

// Flag reads the lowest bit of a byte.
func (r *Reader) Flag() bool { return r.Uint8()&1 != 0 }

// AppendDuration is the inverse of [Reader.Duration].
func AppendDuration(b []byte, d time.Duration) []byte {
	return binary.BigEndian.AppendUint64(b, uint64(d))
}

// AppendFlag is the inverse of [Reader.Flag].
func AppendFlag(b []byte, flag bool) []byte {
	if flag {
		return append(b, 1)
	}
	return append(b, 0)
}
