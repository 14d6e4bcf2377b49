package statesync

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A newest snapshot that is not acknowledged is sent again after resendAfter, as in a pause.
	resendAfter = 200 * time.Millisecond
	// Snapshots in pieces that get nothing through for piecesPatience go as transfers, which lose none.
	piecesPatience = 2 * time.Second
	// So does one of over suddenSize bytes and suddenGain times the last, which each next one would repeat.
	suddenSize, suddenGain = 6 * pieceSize, 3
	// Turns of over fewTurnBytes that spare nothing, as those of many sticks, go in one snapshot of sampleGap, to look for faults.
	fewTurnBytes, sampleGap = 128, 8
)

// A sender is the snapshots to one client.
type sender struct {
	peer           netclock.PeerID
	last           uint64
	older, base    base   // the two newest that the client has acknowledged
	sent           []base // since then
	trust          trust
	newest         stamp
	newestSize     int
	sentAt         time.Time
	ackedAt        time.Time
	isTransferring bool
	goneWith       uint64 // the least that wire.Traffic.Gone is once the newest has left
	empty          *match.Image
}

// restart makes the next snapshot whole.
func (s *sender) restart(out *wire.Outbox) {
	out.Add(s.peer, wire.CancelTransfer)
	*s = sender{peer: s.peer, last: s.last, empty: s.empty, base: base{Image: s.empty}}
}

// acknowledge takes the number of a snapshot that the client has, or 0 if it lacks a base. It reports whether that is news.
func (s *sender) acknowledge(number uint64, now time.Time, out *wire.Outbox) (isNews bool) {
	if number == 0 && s.base.number != 0 {
		s.restart(out)
	}
	i := slices.IndexFunc(s.sent, func(b base) bool { return b.number == number })
	if i < 0 {
		return false
	}
	if s.sent[i].moment() != s.base.moment() {
		s.older = s.base
	}
	s.base, s.ackedAt = s.sent[i], now
	s.sent = slices.Delete(s.sent, 0, i+1)
	return true
}

// lacks reports whether the client may not have a state, or all that its stamp says.
func (s *sender) lacks(next *stamp, now time.Time) bool {
	mayBeLost := (len(s.sent) > 0 || next.hasEffects) && now.Sub(s.sentAt) > resendAfter
	return next.Moment != s.newest.Moment || next.isLast != s.newest.isLast || mayBeLost
}

// wants reports whether to send a snapshot now. One never waits behind another, but the game's own messages hold up none.
func (s *sender) wants(next *stamp, trafficTo func(netclock.PeerID) wire.Traffic, now time.Time, out *wire.Outbox) bool {
	if s.isTransferring && trafficTo(s.peer).HasTransferred {
		s.isTransferring = false
		s.acknowledge(s.last, now, out)
	}
	if !s.lacks(next, now) {
		return false
	}
	traffic := trafficTo(s.peer)
	if traffic.IsBlocked || (traffic.IsWaiting && traffic.Gone < s.goneWith) {
		return false
	}
	s.goneWith = traffic.Gone
	return true
}

// ask fills in what the next snapshot has. A match's last does not rely on the client, which may by then be in the next.
func (s *sender) ask(t *teller, next *stamp, state *match.Image) question {
	size, canTell := t.turnBytes(s.base.moment(), next.Moment)
	areCheaper := s.trust.holds() && size < len(state.Players)+state.World.Size
	next.hasTurns = canTell && (size <= fewTurnBytes || areCheaper || s.last%sampleGap == 0)
	next.hasDifference = !next.hasTurns || !s.trust.holds() || next.isLast
	q := question{base: s.base.Image, hasTurns: next.hasTurns, hasDifference: next.hasDifference}
	if next.hasDifference && s.older.match == next.Match && s.base.match == next.Match && s.older.number != 0 {
		q.older, next.older = s.older.Image, s.base.number-s.older.number
	}
	return q
}

func (s *sender) send(t *teller, next stamp, state *match.Image, more extras, now time.Time, out *wire.Outbox) {
	told := t.tell(s.ask(t, &next, state), state)
	data := told.data
	isSudden := len(data) > max(suddenSize, suddenGain*s.newestSize) || (s.base.number == 0 && len(data) > pieceSize)
	if isSudden || (told.hasWhole && len(data) > pieceSize) {
		data, next.isCompressed = told.smallest()
	}
	next.hasEffects, next.hasAudit = more.effects != nil, more.audit != nil
	var buffers [2][48]byte
	head := next.append(buffers[0][:0], s.base.moment())
	for _, extra := range [...][]byte{more.effects, more.audit} {
		if extra != nil {
			head = wire.AppendBytes(head, extra)
		}
	}
	s.remember(&next, state, len(told.data), now)

	h := header{number: s.last, base: s.base.number, count: (len(head) + len(data) + pieceSize - 1) / pieceSize}
	piecesAreRisky := isSudden || now.Sub(s.ackedAt) > piecesPatience
	s.isTransferring = next.hasDifference && (h.count > maxPieces || (h.count > 1 && piecesAreRisky))
	switch {
	case s.isTransferring:
		h.count = 1
		out.Add(s.peer, wire.Transfer, h.append(nil), head, data)
	case h.count == 1:
		opening := h.append(buffers[1][:0])
		if out.Add(s.peer, wire.Unreliable, opening, head, data); len(opening)+len(head)+len(data) > wire.SmallSize {
			s.goneWith++
		}
	default:
		for piece := range slices.Chunk(slices.Concat(head, data), pieceSize) {
			out.Add(s.peer, wire.Unreliable, h.append(buffers[1][:0]), piece)
			h.piece++
			s.goneWith++
		}
	}
}

func (s *sender) remember(next *stamp, state *match.Image, size int, now time.Time) {
	if len(s.sent) == 0 {
		s.ackedAt = now
	}
	if len(s.sent) == maxBases {
		s.sent = slices.Delete(s.sent, 0, 1)
	}
	s.last++
	s.sent = append(s.sent, base{s.last, next.Match, state})
	s.newest, s.newestSize, s.sentAt = *next, size, now
}
