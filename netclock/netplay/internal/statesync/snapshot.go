// Package statesync is the host's and the client's side of snapshots. Each is told against a state that the client has:
// as the turns since then, while the client's Step gives the host's results, and otherwise as a difference too.
package statesync

import (
	"encoding/binary"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxBases is how many recent states either end keeps for the other to refer to.
	maxBases = 64
	// A snapshot of more than maxPieces datagrams goes as a transfer.
	maxPieces = 64
	pieceSize = netclock.MaxDatagramSize - wire.MarkSize - 1 - 2*binary.MaxVarintLen32 - 2
	// A snapshot has up to maxTurns, of maxTurnBytes in all. Those are one frame's work for the client.
	maxTurns, maxTurnBytes = 160, 4 * pieceSize
	// Effects of up to effectsRoom bytes go in each snapshot until one is acknowledged. More go reliably.
	effectsRoom = 400
)

// A base is a snapshot that a later one may be told against. Number 0 is the empty state.
type base struct {
	number uint64
	match  netclock.MatchID
	*match.Image
}

// forecastOf returns the base of a difference for a tick. older may be nil.
func forecastOf(older, newer *match.Image, tick netclock.Tick) table.Base {
	if older == nil {
		return table.Base{Newer: newer.World}
	}
	return table.Base{Older: older.World, Newer: newer.World, Gap: int64(newer.Tick - older.Tick), Ahead: int64(tick - newer.Tick)}
}

// A header opens each piece of a snapshot.
type header struct {
	number, base uint64 // of this snapshot and of the one that it is told against
	piece, count int
}

func (h header) append(b []byte) []byte {
	b = binary.AppendUvarint(append(b, byte(wire.Snapshot)), h.number)
	b = append(binary.AppendUvarint(b, h.number-h.base), byte(h.count))
	if h.count > 1 {
		b = append(b, byte(h.piece))
	}
	return b
}

func readHeader(r *wire.Reader) (h header) {
	h.number = r.Uvarint()
	back := r.Uvarint()
	if h.base, h.count = h.number-back, int(r.Byte()); h.count > 1 {
		h.piece = int(r.Byte())
	}
	r.Require(0 < back && back <= h.number && h.piece < h.count && h.count <= maxPieces)
	return h
}

// A stamp opens a snapshot's body. It has what differs from one client to another.
type stamp struct {
	wire.Moment
	isLast bool // of its match
	// settled is the tick up to which the host awaits no tap of this client's. A tap of a later tick is not in this state.
	settled netclock.Tick
	// A client that has had effectMessages has, with this snapshot's, every effect up to this tick, unless the host owes it more.
	effectMessages uint64
	owesEffects    bool

	// What follows it, in this order. Without turns there are the players, and always a difference.
	hasEffects, hasAudit, isCompressed, hasTurns, hasDifference bool
	older                                                       uint64 // how many snapshots before the base the other of a forecast is, or 0
}

// append tells the moment against the base's.
func (s *stamp) append(b []byte, base wire.Moment) []byte {
	isWhole := s.Match != base.Match || s.Tick < base.Tick
	b = wire.AppendFlags(b, isWhole, s.isLast, s.owesEffects, s.hasAudit, s.isCompressed, s.hasTurns, s.hasDifference, s.hasEffects)
	if isWhole {
		b = s.Append(b)
	} else {
		b = binary.AppendUvarint(b, uint64(s.Tick-base.Tick))
	}
	b = binary.AppendUvarint(b, uint64(max(s.Tick-s.settled, 0)))
	b = binary.AppendUvarint(b, s.effectMessages)
	if s.hasDifference {
		b = binary.AppendUvarint(b, s.older)
	}
	return b
}

func readStamp(r *wire.Reader, base wire.Moment) (s stamp) {
	var isWhole bool
	if r.Flags(&isWhole, &s.isLast, &s.owesEffects, &s.hasAudit, &s.isCompressed, &s.hasTurns, &s.hasDifference, &s.hasEffects); isWhole {
		s.Moment = r.Moment()
	} else {
		s.Moment = wire.Moment{Match: base.Match, Tick: base.Tick + r.Tick()}
	}
	s.settled = s.Tick - r.Tick()
	if s.effectMessages = r.Uvarint(); s.hasDifference {
		s.older = r.Uvarint()
	}
	r.Require(s.Tick < 1<<61 && (s.hasTurns || s.hasDifference) && (!s.hasTurns || (!isWhole && s.Tick-base.Tick <= maxTurns)))
	return s
}

// extras are what only one client is told in a snapshot. Each may be nil.
type extras struct{ effects, audit []byte }

// An ack says which snapshot is a client's newest, or with number 0 that it lacks a base.
type ack struct {
	number uint64
	faults uint8 // how often its Step has not given the host's result
	// hasHeard says that it has every effect up to that snapshot.
	hasHeard bool
}

func (a ack) send(out *wire.Outbox) {
	out.Add(netclock.HostID, wire.Unreliable, wire.AppendFlags(append(binary.AppendUvarint(wire.Begin(wire.SnapshotAck), a.number), a.faults), a.hasHeard))
}

func readAck(r *wire.Reader) ack {
	a := ack{number: r.Uvarint(), faults: r.Byte()}
	r.Flags(&a.hasHeard)
	return a
}

func (b *base) moment() wire.Moment { return wire.Moment{Match: b.match, Tick: b.Tick} }
