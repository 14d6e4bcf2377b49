// Package seats knows who plays, and which of their commands have run. A seat outlives its connections.
package seats

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A client may say hello helloBurst times in a row, and then once a second. Each costs a whole state.
const helloBurst = 10

// A profile is the part of a seat that outlives its host.
type profile struct {
	ID      wire.Seat
	Watches bool

	name      string
	key       Key
	sealing   effect.PublicKey
	lastPeer  netclock.PeerID // that has held it
	session   uint64
	replaced  []uint64 // the sessions before that, which may not return
	hasPlace  bool     // among the players
	hasQuit   bool     // and so will not return
	isAwaited bool     // as a player of a saved game, who has not come since
	mayHost   bool
	joinedAt  wire.Moment // its effects begin after this

	party         turn.Party
	lastGuest     uint8        // of their numbers
	connections   int          // that have held it
	removedGuests []turn.Guest // until its client no longer asks for them
}

// A Seat is a player or a spectator, as the host knows them.
type Seat struct {
	profile
	Peer    netclock.PeerID // of the connection that holds it, or NoPeer
	Effects effect.Feed
	// ToldTerms is how many of the host's types of commands and effects its connection has been told.
	ToldTerms int

	joinsWith     uint64    // the number of the last command that it had made before it came
	wasAway       bool      // at some time since the last tick
	leftAt        time.Time // when its connection ended
	expectedUntil time.Time // zero unless it is on its way from the last host
	hellos        *rate.Limiter
	commands      incoming
	toldRan       uint64        // the last command that it knows to have run
	said          *rate.Limiter // of its bytes, once it has said anything

	answer                  Answer
	owesAnswer, knowsRoster bool
	hasRoundTrip            bool
	roundTrip, newRoundTrip time.Duration
}

func (s *Seat) isExpected() bool { return !s.expectedUntil.IsZero() }

// Expected returns the peer that is on its way from the last host, if any.
func (s *Seat) Expected() (netclock.PeerID, bool) { return s.lastPeer, s.isExpected() }

// IsAway reports whether no connection holds the seat, and none is on its way from the last host.
func (s *Seat) IsAway() bool { return !s.IsConnected() && !s.isExpected() }

// HasCommands returns the number of the last command of its session that has come.
func (s *Seat) HasCommands() uint64 {
	return s.commands.last() - min(s.commands.base, s.commands.last())
}

// isJoining holds until the commands have come that are to run in the seat's first tick.
func (s *Seat) isJoining() bool {
	return s.IsConnected() && s.commands.last() < s.commands.base+s.joinsWith
}

// IsConnected reports whether a connection holds the seat.
func (s *Seat) IsConnected() bool { return s.Peer != netclock.NoPeer }

// Settings are those of netplay.Options.
type Settings struct {
	MaxPlayers, MaxSpectators, Bots int
	KeepPlace                       time.Duration
	RelaysCommands                  bool // to every peer
}

// A Table is a host's seats.
type Table struct {
	IsLocked bool
	newest   wire.Seat // the highest that it has ever had
	// goesByName says that a saved game has been loaded, so that a newcomer's ID is not their peer's.
	goesByName bool
	// Host is the seat of the player at whose machine the match runs, or Nobody.
	Host wire.Seat
	// HoldsCommands is set while they are meant for a match that is about to start.
	HoldsCommands bool
	// Said is for the driver to take.
	Said []wire.Record

	removed  []removal
	roster   rosterTeller
	settings Settings
	seats    []*Seat // in the order of their IDs: connected, or with a place kept or commands to run
	byPeer   map[netclock.PeerID]*Seat
	former   formerSeats
	audience []wire.Seat // nil if it must be listed again
	bots     []turn.Person
	own      queue // a dedicated server's commands
	// taken counts each seat's commands that turns have had. It is nil where the host cannot change. ranAtFirst has the last host's counts.
	taken      map[wire.Seat]uint64
	ranAtFirst func(wire.Seat) uint64
}

// NewTable returns one with no seats.
func NewTable(settings Settings) *Table {
	t := &Table{settings: settings, byPeer: map[netclock.PeerID]*Seat{}}
	for bot := range wire.Seat(settings.Bots) {
		t.bots = append(t.bots, turn.Person{ID: wire.FirstBot + bot, Name: fmt.Sprint("Bot ", bot+1), Bot: true})
	}
	return t
}

// All returns the seats in the order of their IDs.
func (t *Table) All() []*Seat { return t.seats }

// HeldBy returns the seat of a connection, or nil.
func (t *Table) HeldBy(peer netclock.PeerID) *Seat { return t.byPeer[peer] }

func (t *Table) search(id wire.Seat) (int, bool) {
	return slices.BinarySearchFunc(t.seats, id, func(s *Seat, id wire.Seat) int { return cmp.Compare(s.ID, id) })
}

// ExpectHost keeps every effect for the host's own seat, whose window may still be opening.
func (t *Table) ExpectHost(id wire.Seat, peer netclock.PeerID, name string, now time.Time) {
	s := t.findOrAdd(id)
	s.lastPeer, s.name, s.hasQuit, s.leftAt, t.Host = peer, name, false, now, id
}

// StartMatch forgets who has been away or awaited, since everyone joins anew.
func (t *Table) StartMatch() {
	for _, s := range t.seats {
		s.wasAway, s.isAwaited = false, false
	}
}

// known returns the former seats too.
func (t *Table) known() []*Seat { return slices.Concat(t.seats, t.former.recent, t.former.old) }

func (t *Table) findOrAdd(id wire.Seat) *Seat {
	i, found := t.search(id)
	if found {
		return t.seats[i]
	}
	s := t.former.take(id)
	if s == nil {
		s = t.newSeat(id)
	}
	t.seats, t.audience = slices.Insert(t.seats, i, s), nil
	return s
}

func (t *Table) newSeat(id wire.Seat) *Seat {
	if id.IsPeers() {
		t.newest = max(t.newest, id)
	}
	return &Seat{profile: profile{ID: id, hasQuit: true}, hellos: rate.NewLimiter(1, helloBurst), commands: newIncoming(t.settings.RelaysCommands)}
}

func (t *Table) places() (count int) {
	for _, s := range t.seats {
		if s.hasPlace {
			count += 1 + s.party.Count()
		}
	}
	return count
}

// Occupancy counts a place for each of so many connections that has yet to say hello.
func (t *Table) Occupancy(connections int, now time.Time) (taken, free int) {
	taken = t.places() + max(connections-len(t.byPeer), 0)
	for _, s := range t.seats {
		if t.isOverdue(s, now) {
			taken--
		}
	}
	if t.IsLocked {
		return taken, 0
	}
	return taken, max(t.settings.MaxPlayers-taken, 0)
}

// Expire gives up the places that have been kept for long enough. While ticks run, a seat stays until its last commands have.
func (t *Table) Expire(isTicking bool, now time.Time) {
	t.seats = slices.DeleteFunc(t.seats, func(s *Seat) bool {
		if now.After(s.expectedUntil) {
			s.expectedUntil = time.Time{}
		}
		if !s.IsAway() || s.isAwaited || (s.hasPlace && now.Sub(s.leftAt) <= t.settings.KeepPlace) {
			return false
		}
		s.hasPlace = false
		if len(s.commands.waiting) > 0 && (isTicking || now.Sub(s.leftAt) <= t.settings.KeepPlace) {
			return false
		}
		if s.commands.queue = (queue{ran: s.commands.ran}); !s.hasQuit && s.ID.IsPeers() { // a client that returns sends the rest again
			t.former.add(s)
		}
		t.audience = nil
		return true
	})
	if t.former.expire(now) {
		t.audience = nil
	}
}

// Audience returns, in order, all who may come to hear an effect of the next tick. The result is never changed.
func (t *Table) Audience() []wire.Seat {
	if t.audience == nil {
		t.audience = []wire.Seat{}
		for _, s := range slices.Concat(t.seats, t.former.recent) {
			t.audience = append(t.audience, s.ID)
		}
		slices.Sort(t.audience)
	}
	return t.audience
}

// SealingKey returns that of a seat of the audience, which is zero until its client has come.
func (t *Table) SealingKey(id wire.Seat) (key effect.PublicKey) {
	if i, found := t.search(id); found {
		key = t.seats[i].sealing
	} else if i := slices.IndexFunc(t.former.recent, func(s *Seat) bool { return s.ID == id }); i >= 0 {
		key = t.former.recent[i].sealing
	}
	return key
}

// HeardByAll returns the moment, newest at most, up to which no client needs an effect.
func (t *Table) HeardByAll(newest wire.Moment) wire.Moment {
	for _, seats := range [...][]*Seat{t.seats, t.former.recent} {
		for _, s := range seats {
			if newest.After(s.Effects.Heard) && !s.hasQuit && s.lastPeer != netclock.NoPeer {
				newest = s.Effects.Heard
			}
		}
	}
	return newest
}

// Players adds who plays in the next tick. One who is back already is still Away for a tick, so that they return.
func Players[I any](t *Table, players []turn.Player[I]) []turn.Player[I] {
	for _, s := range t.seats {
		if s.hasPlace && !s.isJoining() {
			players = append(players, turn.Player[I]{Person: turn.Person{ID: s.ID, Name: s.name, Party: s.party, Away: s.IsAway() || s.wasAway}})
		}
		s.wasAway = false
	}
	for _, bot := range t.playingBots() {
		players = append(players, turn.Player[I]{Person: bot})
	}
	return players
}

func (t *Table) playingBots() []turn.Person {
	if len(t.bots) == 0 {
		return nil
	}
	return t.bots[:min(len(t.bots), t.settings.MaxPlayers-t.places())]
}

// TakeCommand takes a seat's message. No input has been read for a tick past horizon.
func (s *Seat) TakeCommand(r *wire.Reader, horizon netclock.Tick, now time.Time) error {
	return s.commands.take(r, s.ID, horizon, now)
}

// AddOwnCommand takes one of a dedicated server's.
func (t *Table) AddOwnCommand(record wire.Record) error {
	if !t.own.hasRoom(record) {
		return errTooManyCommands(netclock.ErrQueueFull)
	}
	t.own.add(command{Record: record})
	return nil
}

// AdoptCommands takes those that a dedicated server has made before its Start.
func (t *Table) AdoptCommands(made Outgoing) { t.own = made.queue }

// TakeCommands returns those that run in a tick. Call it before Players: a reconnected player's commands
// wait until the player is no longer Away. settled returns the tick up to which none of a seat's taps is still to run.
func (t *Table) TakeCommands(tick wire.Moment, settled func(wire.Seat) netclock.Tick, now time.Time) []wire.Record {
	if t.HoldsCommands {
		return nil
	}
	var queues []turnTaker
	if len(t.own.waiting) > 0 {
		queues = append(queues, turnTaker{queue: &t.own, ready: t.own.readyAt(tick, 0)})
	}
	for _, s := range t.seats {
		switch {
		case len(s.commands.waiting) == 0 || (s.IsConnected() && s.wasAway) || s.isJoining() || s.isExpected():
		case s.IsConnected():
			queues = append(queues, turnTaker{&s.commands.queue, s.commands.readyAt(tick, settled(s.ID)), s.commands.pace})
		default: // its inputs have ended
			queues = append(queues, turnTaker{&s.commands.queue, min(len(s.commands.waiting), commandBurst), s.commands.pace})
		}
	}
	commands := takeInTurns(queues, now)
	for i := 0; i < len(commands) && t.taken != nil; i++ {
		t.taken[commands[i].Owner] = t.takenOf(commands[i].Owner) + 1
	}
	return commands
}

// Tell sends each client which of its commands have run, which of its guests have places, and who is here.
func (t *Table) Tell(now time.Time, out *wire.Outbox) {
	for _, s := range t.seats {
		if !s.IsConnected() {
			continue
		}
		if ran := s.commands.ran - min(s.commands.base, s.commands.ran); s.toldRan != ran {
			s.toldRan = ran
			out.Add(s.Peer, wire.Reliable, binary.AppendVarint(binary.AppendUvarint(wire.Begin(wire.CommandsRan), ran), t.shift(s)))
		}
		if s.owesAnswer && s.answer.Refusals != (Answer{}).Refusals {
			out.Add(s.Peer, wire.Reliable, s.answer.encode())
		}
		s.owesAnswer = false
	}
	t.tellRoster(now, out)
}
