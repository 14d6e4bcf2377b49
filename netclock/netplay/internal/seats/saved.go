package seats

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

func isSameName(a, b string) bool {
	return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b))
}

// Recognise prepares for a saved game, whose players are known by their names: whoever has one gets its ID, and anybody else
// gives such an ID up. release must free a seat of its connection, whose client then says hello again to learn its ID.
func (t *Table) Recognise(saved []turn.Person, savedIn netclock.MatchID, now wire.Moment, release func(*Seat)) {
	isOfLastSave := func(s *Seat) bool { return s.lastPeer == netclock.NoPeer }
	t.seats, t.former.recent = slices.DeleteFunc(t.seats, isOfLastSave), slices.DeleteFunc(t.former.recent, isOfLastSave)
	saved = slices.DeleteFunc(slices.Clone(saved), func(p turn.Person) bool { return p.Bot || !p.ID.IsPeers() })
	const mostMatches = 1 << 24 // their IDs count up from a random one, also through a change of host
	known, ids := t.known(), t.claimsOn(saved, now.Match-savedIn < mostMatches)
	for _, p := range saved {
		t.newest = max(t.newest, p.ID)
	}
	host := t.Host
	for _, s := range known {
		id := cmp.Or(ids[s], s.ID)
		if ids[s] == wire.Nobody && slices.ContainsFunc(saved, func(p turn.Person) bool { return p.ID == s.ID }) {
			id = t.freshID()
		}
		if s.ID == host {
			t.Host = id
		}
		if id != s.ID && s.IsConnected() {
			release(s)
		}
		s.rename(id, now)
	}
	slices.SortFunc(t.seats, func(a, b *Seat) int { return cmp.Compare(a.ID, b.ID) })
	t.goesByName, t.audience = true, nil
}

// claimsOn returns the saved IDs of the seats that have saved names. Of two with one name, one who is here goes first. Then
// it goes by the order of joining, unless the game was saved at this table, whose IDs still mean the same.
func (t *Table) claimsOn(saved []turn.Person, isOurs bool) map[*Seat]wire.Seat {
	known, ids, isClaimed := t.known(), map[*Seat]wire.Seat{}, map[wire.Seat]bool{}
	for _, must := range []struct{ beHere, keepID bool }{{true, isOurs}, {true, false}, {false, isOurs}, {false, false}} {
		for _, p := range saved {
			i := slices.IndexFunc(known, func(s *Seat) bool {
				isHere := s.IsConnected() || s.ID == t.Host || s.name == "" // with no name, the ID is all that there is to go by
				return ids[s] == wire.Nobody && !s.Watches && !s.hasQuit && isSameName(s.name, p.Name) && (isHere || !must.beHere) && (s.ID == p.ID || !must.keepID)
			})
			if i >= 0 && !isClaimed[p.ID] {
				ids[known[i]], isClaimed[p.ID] = p.ID, true
			}
		}
	}
	return ids
}

func (s *Seat) rename(id wire.Seat, now wire.Moment) {
	if id == s.ID {
		return
	}
	s.ID, s.joinedAt = id, now // earlier effects for that ID were another's
	for i := range s.commands.waiting {
		s.commands.waiting[i].Owner = id
	}
}

// idByName is for a newcomer once a game has been loaded. Among equal names, the order of joining decides.
func (t *Table) idByName(c Claim) wire.Seat {
	id := wire.Nobody
	for _, s := range t.known() {
		if s.lastPeer == netclock.NoPeer && !s.hasQuit && !c.Watches && isSameName(s.name, c.PlayerName) && (id == wire.Nobody || s.ID < id) {
			id = s.ID
		}
	}
	if id == wire.Nobody {
		return t.freshID()
	}
	return id
}

// freshID returns one that no seat has had, unless a file has used up the IDs.
func (t *Table) freshID() wire.Seat {
	for known := t.known(); ; {
		if t.newest++; !t.newest.IsPeers() {
			t.newest = 1
		}
		if !slices.ContainsFunc(known, func(s *Seat) bool { return s.ID == t.newest }) {
			return t.newest
		}
	}
}

// Reserve keeps a place for a player of a saved game who is not here, if there is one. The guests of one who is get their saved IDs, by their names.
func (t *Table) Reserve(p turn.Person, now time.Time) {
	if p.Bot || p.ID >= wire.FirstBot {
		return
	}
	switch s := t.findOrAdd(p.ID); {
	case s.IsConnected():
		s.number(recognise(s.party, p.Party, true), p.Party)
	case !s.hasPlace && t.places()+p.Party.Count() < t.settings.MaxPlayers:
		s.name, s.party, s.hasPlace, s.hasQuit, s.leftAt = p.Name, p.Party, true, false, now
	case s.hasPlace:
		s.leftAt = now
		s.number(recognise(s.party, p.Party, true), p.Party)
	}
}
