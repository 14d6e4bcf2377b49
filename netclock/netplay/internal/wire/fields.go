package wire

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"github.com/ebitempo/ebitempo/netclock"
)

// maxTick leaves room to add to any tick that is read.
const maxTick = 1 << 60

// A Reader takes fields off a message. After a malformed one it returns zeros, and Err says so.
type Reader struct {
	Rest []byte
	bad  bool
	// cause is why one of the game's values did not decode, if so.
	cause error
}

// Err returns ErrMalformed if any field was.
func (r *Reader) Err() error {
	if r.cause != nil {
		return fmt.Errorf("%w: %w", ErrMalformed, r.cause)
	}
	if r.bad {
		return ErrMalformed
	}
	return nil
}

// Require marks the message as malformed unless ok.
func (r *Reader) Require(ok bool) {
	if !ok {
		r.Rest, r.bad = nil, true
	}
}

// Decoded marks the message as malformed if one of the game's values is.
func (r *Reader) Decoded(err error) {
	if err != nil && !r.bad {
		r.cause = err
	}
	r.Require(err == nil)
}

// Take returns the next bytes, without copying them.
func (r *Reader) Take(size uint64) []byte {
	r.Require(size <= uint64(len(r.Rest)))
	if r.bad {
		return nil
	}
	taken := r.Rest[:size:size]
	r.Rest = r.Rest[size:]
	return taken
}

// Fixed reads a big-endian number of up to 8 bytes.
func (r *Reader) Fixed(size uint64) (value uint64) {
	for _, b := range r.Take(size) {
		value = value<<8 | uint64(b)
	}
	return value
}

// Byte reads one.
func (r *Reader) Byte() byte { return byte(r.Fixed(1)) }

// Uvarint reads what binary.AppendUvarint wrote.
func (r *Reader) Uvarint() uint64 {
	value, size := binary.Uvarint(r.Rest)
	r.Require(size > 0)
	r.Take(uint64(size))
	return value
}

// Varint reads what binary.AppendVarint wrote.
func (r *Reader) Varint() int64 {
	value, size := binary.Varint(r.Rest)
	r.Require(size > 0)
	r.Take(uint64(size))
	return value
}

// Count reads a uvarint of at most limit.
func (r *Reader) Count(limit int) int {
	count := r.Uvarint()
	r.Require(count <= uint64(limit))
	if r.bad {
		return 0
	}
	return int(count)
}

// Tick reads a tick, or a number of them.
func (r *Reader) Tick() netclock.Tick { return netclock.Tick(min(r.Uvarint(), maxTick)) }

// TickNear reads what AppendTickNear wrote.
func (r *Reader) TickNear(other netclock.Tick) netclock.Tick {
	return min(max(other+netclock.Tick(r.Varint()), 0), maxTick)
}

// AppendTickNear adds a tick as its distance from another.
func AppendTickNear(b []byte, tick, other netclock.Tick) []byte {
	return binary.AppendVarint(b, int64(tick-other))
}

// Bytes reads what AppendBytes wrote, up to limit bytes.
func (r *Reader) Bytes(limit int) []byte { return r.Take(uint64(r.Count(limit))) }

// MaxNameSize is the most bytes in the name of a player or of a game.
const MaxNameSize = 64

// Name reads what AppendBytes wrote of a name.
func (r *Reader) Name() string {
	name := r.Bytes(MaxNameSize)
	r.Require(utf8.Valid(name))
	return string(name)
}

// Flags reads what AppendFlags wrote.
func (r *Reader) Flags(flags ...*bool) {
	bits := r.Byte()
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// AppendBytes adds a length and the data.
func AppendBytes[T ~string | ~[]byte](b []byte, data T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(data))), data...)
}

// AppendFlags adds one byte, whose lowest bit is the first flag.
func AppendFlags(b []byte, flags ...bool) []byte {
	var bits byte
	for i, set := range flags {
		if set {
			bits |= 1 << i
		}
	}
	return append(b, bits)
}
