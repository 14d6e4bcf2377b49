package statesync

import (
	"encoding/binary"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Herald passes each change of a player's input on to the others as it arrives, so that they need not wait for its tick's snapshot.
// Each gets at most one packet of that between two ticks, and the rest with a snapshot. It runs none of the game's functions.
type Herald struct {
	Out wire.Outbox

	ran       wire.Moment
	listeners map[netclock.PeerID]*listener
	open      []*listener // that have had no packet since the last tick
	// changes are those that no snapshot has had, as far as they fit in a message.
	changes []change
	message []byte
	count   int // of all so far
}

type listener struct {
	peer   netclock.PeerID
	seat   wire.Seat
	newest wire.Moment // of its inputs
	input  []byte
	// told is the herald's count when it was last told, and own how many changes since then are its own.
	told, own int
}

type change struct {
	tick netclock.Tick
	size int // in the message
}

// newsHeader is the bytes of a message's kind and match.
const newsHeader = 9

// NewHerald returns one with no players.
func NewHerald() *Herald { return &Herald{listeners: map[netclock.PeerID]*listener{}} }

// Add follows a player's hello, and Drop if the peer was known.
func (h *Herald) Add(peer netclock.PeerID, seat wire.Seat) {
	h.listeners[peer] = &listener{peer: peer, seat: seat, told: h.count}
}

// Drop follows the loss of a connection.
func (h *Herald) Drop(peer netclock.PeerID) {
	delete(h.listeners, peer)
	h.open = slices.DeleteFunc(h.open, func(l *listener) bool { return l.peer == peer })
}

// Take is given each input that arrives, also again.
func (h *Herald) Take(from netclock.PeerID, at wire.Moment, input []byte) {
	source := h.listeners[from]
	if source == nil || at.Match != h.ran.Match || !at.After(source.newest) {
		return
	}
	isChange := !slices.Equal(input, source.input)
	if source.newest, source.input = at, append(source.input[:0], input...); !isChange || !at.After(h.ran) {
		return
	}
	before := len(h.message)
	h.message = binary.AppendUvarint(h.message, uint64(source.seat))
	h.message = wire.AppendBytes(binary.AppendUvarint(h.message, uint64(at.Tick)), input)
	if len(h.message) > wire.SmallSize {
		h.message = h.message[:before]
		return
	}
	h.changes = append(h.changes, change{at.Tick, len(h.message) - before})
	h.count++
	source.own++
	h.open = slices.DeleteFunc(h.open, func(l *listener) bool {
		if l != source {
			h.tell(l, wire.Unreliable)
		}
		return l != source
	})
}

// Tick follows each, and is told whether it gets a snapshot.
func (h *Herald) Tick(ran wire.Moment, hasSnapshot bool) {
	if ran.Match != h.ran.Match {
		h.changes, h.message = nil, binary.BigEndian.AppendUint64(wire.Begin(wire.Inputs), uint64(ran.Match))
	}
	if h.ran, h.open = ran, h.open[:0]; hasSnapshot {
		h.forget(ran.Tick)
	}
	for _, l := range h.listeners {
		switch h.open = append(h.open, l); {
		case len(h.changes) == 0:
			l.told, l.own = h.count, 0
		case hasSnapshot: // again, since the first may have been lost
			h.tell(l, wire.Rider)
		case l.told+l.own < h.count:
			h.tell(l, wire.Unreliable)
		}
	}
}

func (h *Herald) tell(l *listener, way wire.Way) {
	h.Out.Add(l.peer, way, h.message)
	l.told, l.own = h.count, 0
}

// forget drops the changes up to a tick.
func (h *Herald) forget(through netclock.Tick) {
	rest, kept := h.message[newsHeader:], h.changes[:0]
	h.message = h.message[:newsHeader]
	for _, c := range h.changes {
		if c.tick > through {
			h.message, kept = append(h.message, rest[:c.size]...), append(kept, c)
		}
		rest = rest[c.size:]
	}
	h.changes = kept
}
