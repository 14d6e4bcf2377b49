package statesync

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A newest snapshot that is not acknowledged is sent again after resendAfter, as in a pause.
	resendAfter = 200 * time.Millisecond
	// Snapshots in pieces that get nothing through for piecesPatience go as transfers, which lose none.
	piecesPatience = 2 * time.Second
)

// An encoder makes the deltas of all of a host's senders. Clients with the same base share the work.
type encoder struct {
	differ     delta.Differ
	state      *match.Encoded
	deltas     map[*match.Encoded][]byte // to state, by base
	body, head []byte
}

func (e *encoder) delta(from *base, to *match.Encoded) []byte {
	if to != e.state {
		e.state, e.deltas = to, map[*match.Encoded][]byte{}
	}
	if e.deltas[from.state] == nil {
		e.deltas[from.state] = e.differ.Append(nil, from.data(), to.Data)
	}
	return e.deltas[from.state]
}

// A sender is the snapshots to one client.
type sender struct {
	peer           netclock.PeerID
	last           uint64
	base           base   // the newest that the client has acknowledged
	sent           []base // since then
	newest         stamp
	sentAt         time.Time
	ackedAt        time.Time
	isTransferring bool
}

// restart makes the next snapshot whole.
func (s *sender) restart(out *wire.Outbox) {
	out.Add(s.peer, wire.CancelTransfer)
	*s = sender{peer: s.peer, last: s.last}
}

// acknowledge takes the number of a snapshot that the client has, or 0 if it lacks a base.
func (s *sender) acknowledge(number uint64, now time.Time, out *wire.Outbox) {
	if number == 0 && s.base.number != 0 {
		s.restart(out)
	}
	if i := slices.IndexFunc(s.sent, func(b base) bool { return b.number == number }); i >= 0 {
		s.base, s.ackedAt = s.sent[i], now
		s.sent = slices.Delete(s.sent, 0, i+1)
	}
}

// lacks reports whether the client may not have a state, or all that its stamp says.
func (s *sender) lacks(next *stamp, now time.Time) bool {
	mayBeLost := len(s.sent) > 0 && now.Sub(s.sentAt) > resendAfter
	return next.Moment != s.newest.Moment || next.isLast != s.newest.isLast || mayBeLost
}

// wants reports whether to send a snapshot now. One never waits behind another.
func (s *sender) wants(next *stamp, trafficTo func(netclock.PeerID) wire.Traffic, now time.Time, out *wire.Outbox) bool {
	if s.isTransferring && trafficTo(s.peer).HasTransferred {
		s.isTransferring = false
		s.acknowledge(s.last, now, out)
	}
	return s.lacks(next, now) && !trafficTo(s.peer).IsBusy
}

func (s *sender) send(e *encoder, next *stamp, state *match.Encoded, now time.Time, out *wire.Outbox) {
	e.body = append(next.append(e.body[:0], s.base.match), e.delta(&s.base, state)...)
	if len(s.sent) == 0 {
		s.ackedAt = now
	}
	if len(s.sent) == maxBases {
		s.sent = slices.Delete(s.sent, 0, 1)
	}
	s.last++
	s.sent = append(s.sent, base{s.last, next.Match, state})
	s.newest, s.sentAt = *next, now

	h := header{number: s.last, base: s.base.number, count: (len(e.body) + pieceSize - 1) / pieceSize}
	piecesAreRisky := h.base == 0 || now.Sub(s.ackedAt) > piecesPatience
	if s.isTransferring = h.count > maxPieces || (h.count > 1 && piecesAreRisky); s.isTransferring {
		h.count = 1
		out.Add(s.peer, wire.Transfer, h.append(nil), e.body)
		return
	}
	for piece := range slices.Chunk(e.body, pieceSize) {
		e.head = h.append(e.head[:0])
		out.Add(s.peer, wire.Unreliable, e.head, piece)
		h.piece++
	}
}
