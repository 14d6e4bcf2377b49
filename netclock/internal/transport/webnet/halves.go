package webnet

import (
	"encoding/binary"
	"slices"
)

// A browser sends a datagram that is too large for it in two halves.
// Each has halfMark in place of a channel, the datagram's number (2 bytes), and 0 or 1 for its place.
const (
	halfMark   = 0xfe
	halfHeader = 4
)

func split(data []byte, number uint16) (first, second []byte) {
	header := binary.BigEndian.AppendUint16([]byte{halfMark}, number)
	middle := len(data) / 2
	return slices.Concat(header, []byte{0}, data[:middle]), slices.Concat(header, []byte{1}, data[middle:])
}

// A joiner puts halves together. It holds a few, since the network may reorder them.
type joiner struct{ held [4][]byte }

// take returns the datagram to pass on, if any. A half that has waited in vain is passed on as it is,
// so that it counts against the sender's rate before it is dropped.
func (j *joiner) take(data []byte) (_ []byte, ok bool) {
	if len(data) < halfHeader || data[0] != halfMark || data[3] > 1 {
		return data, true
	}
	number := binary.BigEndian.Uint16(data[1:])
	slot := &j.held[int(number)%len(j.held)]
	other := *slot
	if other == nil || binary.BigEndian.Uint16(other[1:]) != number || other[3] == data[3] {
		*slot = data
		return other, other != nil
	}
	*slot = nil
	if data[3] == 0 {
		return slices.Concat(data[halfHeader:], other[halfHeader:]), true
	}
	return slices.Concat(other[halfHeader:], data[halfHeader:]), true
}
