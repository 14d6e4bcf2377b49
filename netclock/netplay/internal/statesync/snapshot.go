// Package statesync is the host's and the client's side of snapshots. Each travels as its difference from one that the client has.
package statesync

import (
	"encoding/binary"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxBases is how many recent states either end keeps for the other to refer to.
	maxBases = 64
	// A snapshot of more than maxPieces datagrams goes as a transfer.
	maxPieces = 64
	pieceSize = netclock.MaxDatagramSize - wire.MarkSize - 1 - 2*binary.MaxVarintLen32 - 2
)

// A base is a snapshot that a later one may differ from. The zero base is the empty state.
type base struct {
	number uint64
	match  netclock.MatchID
	state  *match.Encoded
}

func (b *base) data() []byte {
	if b.state == nil {
		return nil
	}
	return b.state.Data
}

// A header opens each piece of a snapshot.
type header struct {
	number, base uint64 // of this snapshot and of the one that it differs from
	piece, count int
}

func (h header) append(b []byte) []byte {
	b = binary.AppendUvarint(append(b, byte(wire.Snapshot)), h.number)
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

// A stamp opens a snapshot's body, and the delta follows.
type stamp struct {
	wire.Moment
	isLast bool // of its match
	// lastSurprise is the last tick in which anything happened that this client could not have predicted.
	lastSurprise netclock.Tick
	// settled is the tick up to which the host awaits no tap of this client's. A tap of a later tick is not in this state.
	settled netclock.Tick
	// A client that has had effectMessages has every effect up to this tick, unless the host owes it more.
	effectMessages uint64
	owesEffects    bool
}

// append leaves out the match if it is the base's.
func (s *stamp) append(b []byte, baseMatch netclock.MatchID) []byte {
	b = wire.AppendFlags(binary.AppendUvarint(b, uint64(s.Tick)), s.Match != baseMatch, s.isLast, s.owesEffects)
	if s.Match != baseMatch {
		b = binary.BigEndian.AppendUint64(b, uint64(s.Match))
	}
	b = binary.AppendUvarint(b, uint64(max(s.Tick-s.lastSurprise, 0)))
	b = binary.AppendUvarint(b, uint64(max(s.Tick-s.settled, 0)))
	return binary.AppendUvarint(b, s.effectMessages)
}

func readStamp(r *wire.Reader, baseMatch netclock.MatchID) (s stamp) {
	var hasMatch bool
	s.Match, s.Tick = baseMatch, r.Tick()
	if r.Flags(&hasMatch, &s.isLast, &s.owesEffects); hasMatch {
		s.Match = netclock.MatchID(r.Fixed(8))
	}
	s.lastSurprise = s.Tick - r.Tick()
	s.settled = s.Tick - r.Tick()
	s.effectMessages = r.Uvarint()
	return s
}
