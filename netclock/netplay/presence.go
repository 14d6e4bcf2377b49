package netplay

import (
	"cmp"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Presence is a player or a spectator, as the host has them now. It is for Draw, and is no part of any tick.
type Presence struct {
	ID   PlayerID
	Name string
	// Machine is the first player at the same machine: their own ID, unless they came by [Game.AddPlayer].
	Machine PlayerID
	// Hosts says that the match runs at their machine.
	Away, Bot, Watches, Hosts bool
	// RoundTrip is to the host, by their own word, and follows a change within some seconds.
	RoundTrip time.Duration
	// Connections counts how often they have come. When it rises, they may have missed what was said.
	Connections int
}

// A presences is the public form of a roster, which is made anew only when that changes.
type presences struct {
	of    seats.Roster
	me    wire.Seat
	all   []Presence
	ours  []PlayerID
	party turn.Party // ours
}

func (p *presences) follow(roster seats.Roster, me wire.Seat) {
	if me == p.me && len(roster) == len(p.of) && (len(roster) == 0 || &roster[0] == &p.of[0]) {
		return
	}
	*p = presences{of: roster, me: me}
	for _, e := range roster {
		first := Presence{PlayerID(e.ID), e.Name, PlayerID(e.ID.Machine()), e.Away, e.Bot, e.Watches, e.Hosts, e.RoundTrip, e.Connections}
		if p.all = append(p.all, first); e.ID == me {
			p.party = e.Party
		}
		for g := range e.Party.All() {
			guest := first
			guest.ID, guest.Name = PlayerID(e.ID.Guest(g.Number)), g.Name
			p.all = append(p.all, guest)
		}
	}
	slices.SortFunc(p.all, func(a, b Presence) int { return cmp.Compare(a.ID, b.ID) })
	for _, person := range p.all {
		id := wire.Seat(person.ID) // a saved guest who has not been added again is not ours
		if id.Machine() == me && !person.Watches && (id == me || p.party.Has(id.GuestNumber())) {
			p.ours = append(p.ours, person.ID)
		}
	}
}

func (g *Game[W, I]) present() *presences {
	switch {
	case g.server != nil:
		g.presences.follow(g.server.match.Seats.Roster(), wire.Nobody)
	case g.client != nil && g.client.finalLoss != nil:
		g.presences.follow(g.client.match.Roster, wire.Nobody)
	case g.client != nil:
		g.presences.follow(g.client.match.Roster, g.client.match.Me)
	default:
		g.presences = presences{}
	}
	return &g.presences
}

// Remove takes a player or a spectator out of the match, also one who is away, with all who came to their machine by AddPlayer.
// They are told netclock.ErrRemoved, and their seat's secret is refused from then on. A bot and the host's own first player stay.
//
// It fails as Control does.
func (g *Game[W, I]) Remove(player PlayerID) error {
	return g.onHost(func(h *host[W, I]) {
		h.match.Seats.Remove(wire.Seat(player), h.readTime(), func(s *seats.Seat) { h.evict(s, netclock.ErrRemoved) })
	})
}

// Lock has new players and spectators refused with netclock.ErrLocked, or lets them in again. Whoever has a place may still come back. It fails as Control does.
func (g *Game[W, I]) Lock(isLocked bool) error {
	return g.onHost(func(h *host[W, I]) { h.match.Seats.IsLocked = isLocked })
}
