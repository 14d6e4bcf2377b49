package seats

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A seat remembers maxReplaced of the sessions that have held it, and a host maxRemoved seats that may not come back.
const maxReplaced, maxRemoved = 16, 1 << 16

// ErrReplaced is what a connection is told whose seat another has taken.
var ErrReplaced = fmt.Errorf("%w: this player has joined again from elsewhere", netclock.ErrRemoved)

// A removal is a seat that may not come back, by its secret or on its last connection.
type removal struct {
	key  Key
	peer netclock.PeerID
}

// A Claim is a connection's hello, with a proof that holds.
type Claim struct {
	*Hello
	Peer netclock.PeerID
	// ID is that of a new seat, and JoinsAt the moment after which a new session gets the effects.
	ID      wire.Seat
	JoinsAt wire.Moment
	// IsOwn says that it is the host's own player, and IsRelated that it comes from an earlier host of this match.
	IsOwn, IsRelated bool
}

// Greet gives a connection a seat, or returns why it is refused. If another connection holds that, evict must have it Leave.
func (t *Table) Greet(c Claim, now time.Time, evict func(*Seat)) (*Seat, error) {
	s, err := t.seatFor(c)
	if err != nil {
		return nil, err
	}
	if err := t.check(s, c, now); err != nil {
		return nil, err
	}
	if s.IsConnected() && s.Peer != c.Peer {
		evict(s)
	}
	isNewSession := c.Session != s.session
	if isNewSession {
		s.replaced = append(s.replaced[max(len(s.replaced)+1-maxReplaced, 0):], s.session)
		s.session, s.joinedAt, s.removedGuests = c.Session, c.JoinsAt, nil
		if s.commands.renumber(); c.IsRelated && c.HasShift && len(s.commands.waiting) == 0 { // the will is older than this session
			s.commands.resume(int64(t.takenOf(s.ID)) - c.Shift)
		}
	}
	if s.mayHost, s.expectedUntil = c.MayHost, (time.Time{}); c.IsOwn {
		t.Host = s.ID
	}
	if !s.hasPlace {
		s.party, s.joinsWith = "", c.LastCommand
	} else {
		s.joinsWith = 0
	}
	s.Peer, s.lastPeer, s.key, s.Watches, s.name = c.Peer, c.Peer, c.Proof.Key, c.Watches, c.PlayerName
	s.hasPlace, s.hasQuit, s.toldRan, s.ToldTerms, s.knowsRoster, s.answer = !c.Watches, false, 0, 0, false, Answer{}
	s.isAwaited, s.sealing = false, c.SealingKey
	s.Effects.Restart(wire.Latest(c.Heard, s.joinedAt))
	t.byPeer[c.Peer] = s
	s.connections++
	t.seatParty(s, c.Party, isNewSession, now)
	return s, nil
}

func (t *Table) seatFor(c Claim) (*Seat, error) {
	if slices.ContainsFunc(t.removed, func(r removal) bool { return r.key == c.Proof.Key || r.peer == c.Peer }) {
		return nil, netclock.ErrRemoved
	}
	if held := t.byPeer[c.Peer]; held != nil { // a new game on the same connection is the same player
		return held, nil
	}
	known := t.known()
	for _, s := range known {
		if s.lastPeer == c.Peer || (s.key == c.Proof.Key && !s.hasQuit) {
			return t.findOrAdd(s.ID), nil
		}
	}
	if t.goesByName {
		if slices.ContainsFunc(known, func(s *Seat) bool { return slices.Contains(s.replaced, c.Session) }) {
			return nil, ErrReplaced
		}
		return t.findOrAdd(t.idByName(known, c)), nil
	}
	s := t.findOrAdd(c.ID)
	if s.lastPeer != netclock.NoPeer { // this connection once had it
		return nil, ErrReplaced
	}
	return s, nil
}

func (t *Table) check(s *Seat, c Claim, now time.Time) error {
	isBack := s.hasPlace || s.IsConnected() || (c.Watches && s.Watches && !s.hasQuit) || c.IsOwn
	switch {
	case !s.hellos.AllowN(now, 1):
		return fmt.Errorf("%w: it keeps starting again", netclock.ErrLimit)
	case slices.Contains(s.replaced, c.Session):
		return ErrReplaced
	case t.IsLocked && !isBack:
		return netclock.ErrLocked
	case !c.Watches && !s.hasPlace && !t.makeRoom(now):
		return fmt.Errorf("%w: all %d places are taken", netclock.ErrFull, t.settings.MaxPlayers)
	case !c.Watches || (s.Watches && s.IsConnected()):
	case t.settings.MaxSpectators < 0:
		return fmt.Errorf("%w: it takes no spectators", netclock.ErrRefused)
	case t.settings.MaxSpectators > 0 && t.spectators() >= t.settings.MaxSpectators:
		return fmt.Errorf("%w: it has %d spectators", netclock.ErrFull, t.settings.MaxSpectators)
	}
	return nil
}

func (t *Table) spectators() (count int) {
	for _, s := range t.seats {
		if s.Watches && s.IsConnected() {
			count++
		}
	}
	return count
}

// Leave frees a seat of its connection. It keeps the place, unless the player has left on purpose or was sent away.
func (t *Table) Leave(s *Seat, reason error, now time.Time) {
	isFor := func(reasons ...error) bool {
		return slices.ContainsFunc(reasons, func(known error) bool { return errors.Is(reason, known) })
	}
	delete(t.byPeer, s.Peer)
	s.Peer, s.wasAway, s.leftAt, s.hasQuit = netclock.NoPeer, true, now, isFor(netclock.ErrClosed, netclock.ErrRemoved)
	s.hasPlace = s.hasPlace && !s.hasQuit && !isFor(netclock.ErrRefused, netclock.ErrVersion, netclock.ErrProtocol, netclock.ErrLimit)
	s.Effects.Restart(s.Effects.Heard)
}

// Remove takes a player's place for good. If a connection holds the seat, evict must have it Leave.
func (t *Table) Remove(id wire.Seat, now time.Time, evict func(*Seat)) {
	if id == t.Host {
		return
	}
	isAwaitedGuest := func(s *Seat) bool { return s.ID != s.ID.Machine() && (s.ID == id || s.ID.Machine() == id) }
	t.seats, t.audience = slices.DeleteFunc(t.seats, isAwaitedGuest), nil
	known := t.known()
	i := slices.IndexFunc(known, func(s *Seat) bool { return s.ID == id.Machine() })
	if i < 0 {
		return
	}
	s := t.findOrAdd(known[i].ID)
	if id != s.ID {
		if g, isHere := s.party.Find(func(g turn.Guest) bool { return s.ID.Guest(g.Number) == id }); isHere {
			s.removedGuests = append(s.removedGuests, g)
			t.seatParty(s, s.party, false, now)
		}
		return
	}
	if s.IsConnected() {
		evict(s)
	}
	s.hasPlace, s.isAwaited, s.hasQuit, s.commands.queue, s.expectedUntil = false, false, true, queue{}, time.Time{}
	t.removed = append(t.removed[max(len(t.removed)+1-maxRemoved, 0):], removal{s.key, s.lastPeer})
}
