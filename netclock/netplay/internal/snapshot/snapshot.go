// Package snapshot carries a host's states to a client, each as its difference from one that the client has.
package snapshot

import (
	"encoding/binary"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxBases is how many recent states either end keeps for the other to refer to.
	maxBases = 64
	// A snapshot of more than maxPieces datagrams goes as a transfer.
	maxPieces = 64
	pieceSize = netclock.MaxDatagramSize - wire.HeadSize - 2*binary.MaxVarintLen32 - 2
)

// A State is the players and the world at one tick, encoded. It is never changed, so clients may share it.
type State struct{ Data []byte }

type numbered struct {
	number uint64
	state  *State
}

// A header opens each piece of a snapshot.
type header struct {
	number, base uint64 // of this snapshot and of the one that it differs from; a base of 0 is the empty state
	piece, count int
}

func (h header) append(b []byte) []byte {
	b = binary.AppendUvarint(wire.Begin(b, wire.Snapshot), h.number)
	b = binary.AppendUvarint(b, h.number-h.base)
	return append(b, byte(h.piece), byte(h.count))
}

func readHeader(r *wire.Reader) (h header) {
	h.number = r.Uvarint()
	back := r.Uvarint()
	h.base = h.number - back
	h.piece, h.count = int(r.Byte()), int(r.Byte())
	r.Require(0 < back && back <= h.number && h.piece < h.count && h.count <= maxPieces)
	return h
}

// A Stamp opens a snapshot's body, and the delta follows.
type Stamp struct {
	wire.Moment
	// LastSurprise is the last tick in which anything happened that this client could not have predicted.
	LastSurprise netclock.Tick
	// LastEffect is the last tick of this match whose effects were sent to this client, or 0.
	LastEffect netclock.Tick
	// Settled is the tick up to which the host awaits no tap of this client's. A tap of a later tick is not in this state.
	Settled netclock.Tick
}

func (s Stamp) append(b []byte) []byte {
	b = s.Append(b)
	b = binary.AppendUvarint(b, uint64(max(s.Tick-s.LastSurprise, 0)))
	b = binary.AppendUvarint(b, uint64(max(s.Tick-s.LastEffect, 0)))
	return binary.AppendUvarint(b, uint64(max(s.Tick-s.Settled, 0)))
}

func readStamp(r *wire.Reader) (s Stamp) {
	s.Moment = r.Moment()
	s.LastSurprise = s.Tick - r.Tick()
	s.LastEffect = s.Tick - r.Tick()
	s.Settled = s.Tick - r.Tick()
	return s
}
