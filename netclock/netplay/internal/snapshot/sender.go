package snapshot

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A newest snapshot that is not acknowledged is sent again after resendAfter, as in a pause.
	resendAfter = 200 * time.Millisecond
	// Snapshots in pieces that get nothing through for piecesPatience go as transfers, which lose none.
	piecesPatience = 2 * time.Second
)

// An Encoder makes the deltas of all of a host's Senders. Clients with the same base share the work.
type Encoder struct {
	differ        Differ
	state         *State
	deltas        map[*State][]byte // to state, by base
	body, message []byte
}

func (e *Encoder) delta(base, to *State) []byte {
	if to != e.state {
		e.state, e.deltas = to, map[*State][]byte{}
	}
	if e.deltas[base] == nil {
		var from []byte
		if base != nil {
			from = base.Data
		}
		e.deltas[base] = e.differ.AppendDelta(nil, from, to.Data)
	}
	return e.deltas[base]
}

// A Sender is the snapshots to one client.
type Sender struct {
	last     uint64
	base     numbered   // the newest that the client has acknowledged
	sent     []numbered // since then
	newest   wire.Moment
	sentAt   time.Time
	ackedAt  time.Time
	transfer netclock.Transfer // of a snapshot, until it has arrived
}

// Restart makes the next snapshot whole.
func (s *Sender) Restart() {
	if s.transfer != nil {
		s.transfer.Cancel()
	}
	*s = Sender{last: s.last}
}

// TakeAck takes the client's message.
func (s *Sender) TakeAck(r *wire.Reader, now time.Time) error {
	number := r.Uvarint()
	if r.Err() == nil {
		s.acknowledge(number, now)
	}
	return r.Err()
}

// acknowledge takes the number of a snapshot that the client has, or 0 if it lacks a base.
func (s *Sender) acknowledge(number uint64, now time.Time) {
	if number == 0 && s.base.number != 0 {
		s.Restart()
	}
	if i := slices.IndexFunc(s.sent, func(n numbered) bool { return n.number == number }); i >= 0 {
		s.base, s.ackedAt = s.sent[i], now
		s.sent = slices.Delete(s.sent, 0, i+1)
	}
}

// Wants reports whether to send the state of a moment now. A snapshot never waits behind another.
func (s *Sender) Wants(moment wire.Moment, link wire.Link, peer netclock.PeerID, now time.Time) bool {
	if s.isTransferring(now) {
		return false
	}
	mayBeLost := len(s.sent) > 0 && now.Sub(s.sentAt) > resendAfter
	if moment == s.newest && !mayBeLost {
		return false
	}
	flow, err := link.Flow(peer)
	return err == nil && flow.Waiting == 0
}

func (s *Sender) isTransferring(now time.Time) bool {
	if s.transfer == nil {
		return false
	}
	select {
	case <-s.transfer.Done():
	default:
		return true
	}
	if s.transfer.Err() == nil {
		s.acknowledge(s.last, now)
	}
	s.transfer = nil
	return false
}

// Send ignores the link's errors: the clock reports a peer that has left, and the next snapshot will do as well.
func (s *Sender) Send(e *Encoder, link wire.Link, peer netclock.PeerID, stamp Stamp, state *State, now time.Time) {
	e.body = append(stamp.append(e.body[:0]), e.delta(s.base.state, state)...)
	if len(s.sent) == 0 {
		s.ackedAt = now
	}
	if len(s.sent) == maxBases {
		s.sent = slices.Delete(s.sent, 0, 1)
	}
	s.last++
	s.sent = append(s.sent, numbered{s.last, state})
	s.newest, s.sentAt = stamp.Moment, now

	h := header{number: s.last, base: s.base.number, count: (len(e.body) + pieceSize - 1) / pieceSize}
	piecesAreRisky := h.base == 0 || now.Sub(s.ackedAt) > piecesPatience
	if h.count > maxPieces || (h.count > 1 && piecesAreRisky) {
		h.count = 1
		s.transfer, _ = link.Transfer(peer, append(h.append(nil), e.body...))
		return
	}
	for piece := range slices.Chunk(e.body, pieceSize) {
		e.message = append(h.append(e.message[:0]), piece...)
		_ = link.Send(peer, e.message)
		h.piece++
	}
}
