package wire

import (
	"iter"

	"github.com/ebitempo/ebitempo/netclock"
)

// MarkSize is the bytes that the link puts before each message, to tell it from the game's own.
const MarkSize = 8

// SmallSize is the most bytes in an unreliable message that shares a packet with the inputs or their reports, and waits for nothing of the game's.
const SmallSize = 256

// A Way is how a letter travels.
type Way uint8

// The ways.
const (
	Reliable Way = iota
	Unreliable
	// Transfer is for a large state. It takes the place of the last to that peer, so that a client which reads nothing holds one at most.
	Transfer
	// CancelTransfer has no data.
	CancelTransfer
	// Datagram goes on the prediction channel, with no mark.
	Datagram
	// Rider is for a small message that waits a moment for another to share a packet with.
	Rider
)

// A Letter is something to send. Its data begins with room for the mark.
type Letter struct {
	To   netclock.PeerID
	Way  Way
	Data []byte
}

// An Outbox holds what the parts want sent, until the driver sends it.
type Outbox struct {
	letters []Letter
	bytes   []byte
}

// Add keeps a copy of a message, which may come in parts.
func (o *Outbox) Add(to netclock.PeerID, way Way, parts ...[]byte) {
	start := len(o.bytes)
	o.bytes = append(o.bytes, make([]byte, MarkSize)...)
	for _, part := range parts {
		o.bytes = append(o.bytes, part...)
	}
	o.letters = append(o.letters, Letter{to, way, o.bytes[start:]})
}

// Drain gives the letters in order, and forgets them.
func (o *Outbox) Drain() iter.Seq[Letter] {
	return func(yield func(Letter) bool) {
		for _, letter := range o.letters {
			if !yield(letter) {
				break
			}
		}
		if len(o.letters) > 0 && cap(o.bytes) > max(4*len(o.bytes), 4<<10) || cap(o.bytes) > 64<<10 { // a whole state has made it grow
			o.bytes = nil
		}
		clear(o.letters)
		o.letters, o.bytes = o.letters[:0], o.bytes[:0]
	}
}

// A Traffic is the state of the way to one peer.
type Traffic struct {
	IsBlocked bool // by a transfer, or it is gone
	IsWaiting bool // some unreliable message is
	// Gone counts those that have left or been dropped, in the order in which they were sent.
	Gone uint64
	// HasTransferred says that the last transfer has arrived.
	HasTransferred bool
}
