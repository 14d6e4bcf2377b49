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
func (t *Table) Recognise(saved []turn.Person, savedIn netclock.MatchID, at wire.Moment, now time.Time, release func(*Seat)) {
	isOfLastSave := func(s *Seat) bool { return s.lastPeer == netclock.NoPeer }
	t.seats, t.former.recent = slices.DeleteFunc(t.seats, isOfLastSave), slices.DeleteFunc(t.former.recent, isOfLastSave)
	saved = slices.DeleteFunc(slices.Clone(saved), func(p turn.Person) bool { return p.Bot || !p.ID.IsPeers() })
	known := t.known()
	ids := t.claimsOn(known, saved, isOfOneEvening(savedIn, at.Match))
	for _, p := range saved {
		t.newest = max(t.newest, p.ID)
	}
	host := t.Host
	for _, s := range known {
		id := cmp.Or(ids[s], s.ID)
		if ids[s] == wire.Nobody && slices.ContainsFunc(saved, func(p turn.Person) bool { return p.ID == s.ID }) {
			id = t.freshID(known)
		}
		if s.ID == host {
			t.Host = id
		}
		if id != s.ID && s.IsConnected() {
			release(s)
			s.expectedUntil = now.Add(expectedWait)
		}
		s.rename(id, at)
	}
	slices.SortFunc(t.seats, func(a, b *Seat) int { return cmp.Compare(a.ID, b.ID) })
	t.goesByName, t.audience = true, nil
}

// CatchUp is for a table from a will that is older than its match, which may have been loaded from a saved game.
func (t *Table) CatchUp(people []turn.Person, id netclock.MatchID, now time.Time) {
	isStrange := func(p turn.Person) bool {
		i, isKnown := t.search(p.ID)
		return !p.Bot && (!isKnown || !isSameName(t.seats[i].name, p.Name))
	}
	if slices.ContainsFunc(people, isStrange) {
		t.Recognise(people, id, wire.Moment{Match: id}, now, nil) // nobody is connected yet
		t.Await(people, now)
	}
}

// isOfOneEvening relies on the IDs of matches, which count up from a random one, also through a change of host.
func isOfOneEvening(earlier, later netclock.MatchID) bool { return later-earlier < 1<<24 }

// claimsOn returns the saved IDs of the seats that have saved names. Of two with one name, one who is here goes first. Then
// it goes by the order of joining, unless the game was saved at this table, whose IDs still mean the same.
func (t *Table) claimsOn(known []*Seat, saved []turn.Person, isOurs bool) map[*Seat]wire.Seat {
	ids, isClaimed := map[*Seat]wire.Seat{}, map[wire.Seat]bool{}
	match := func(fits func(*Seat, turn.Person) bool) {
		for _, p := range saved {
			i := slices.IndexFunc(known, func(s *Seat) bool {
				return ids[s] == wire.Nobody && !s.Watches && !s.hasQuit && isSameName(s.name, p.Name) && fits(s, p)
			})
			if i >= 0 && !isClaimed[p.ID] {
				ids[known[i]], isClaimed[p.ID] = p.ID, true
			}
		}
	}
	isHere := func(s *Seat, _ turn.Person) bool {
		return !s.IsAway() || s.ID == t.Host || s.name == "" // with no name, the ID is all that there is to go by
	}
	hasItsID := func(s *Seat, p turn.Person) bool { return isOurs && s.ID == p.ID }
	match(func(s *Seat, p turn.Person) bool { return isHere(s, p) && hasItsID(s, p) })
	match(isHere)
	match(hasItsID)
	match(func(*Seat, turn.Person) bool { return true })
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
func (t *Table) idByName(known []*Seat, c Claim) wire.Seat {
	id := wire.Nobody
	for _, s := range known {
		if (s.isAwaited || s.lastPeer == netclock.NoPeer) && s.ID.IsPeers() && !s.hasQuit && !c.Watches && isSameName(s.name, c.PlayerName) && (id == wire.Nobody || s.ID < id) {
			id = s.ID
		}
	}
	if id == wire.Nobody {
		return t.freshID(known)
	}
	return id
}

// freshID returns one that no seat has had, unless a file has used up the IDs.
func (t *Table) freshID(known []*Seat) wire.Seat {
	for {
		if t.newest++; !t.newest.IsPeers() {
			t.newest = 1
		}
		if !slices.ContainsFunc(known, func(s *Seat) bool { return s.ID == t.newest }) {
			return t.newest
		}
	}
}

// Await keeps the places of a saved game's players until they come, so that the next save still has them.
// A guest has a seat of their own meanwhile, since their first player may come without them.
func (t *Table) Await(saved []turn.Person, now time.Time) {
	await := func(id wire.Seat, name string) {
		if t.Reserve(turn.Person{ID: id, Name: name}, now); id < wire.FirstBot {
			s := t.findOrAdd(id)
			s.isAwaited, s.leftAt = s.hasPlace && s.IsAway(), now
		}
	}
	parties := map[*Seat]turn.Party{}
	for _, s := range t.seats { // their guests' numbers may be others' in the saved game
		parties[s], s.party = s.party, ""
	}
	for _, p := range saved {
		await(p.ID, p.Name)
		for g := range p.Party.All() {
			await(p.ID.Guest(g.Number), g.Name)
		}
	}
	for s, party := range parties {
		t.number(s, t.recognise(s, party, false))
	}
	t.giveWay(t.places()-t.settings.MaxPlayers, func(s *Seat) bool { return s.isAwaited })
}

// Reserve keeps a place for a player who is not here, if there is one.
func (t *Table) Reserve(p turn.Person, now time.Time) {
	if p.ID >= wire.FirstBot {
		return
	}
	if s := t.findOrAdd(p.ID); !s.IsConnected() && !s.hasPlace && t.places()+p.Party.Count() < t.settings.MaxPlayers {
		s.name, s.party, s.hasPlace, s.hasQuit, s.leftAt = p.Name, p.Party, true, false, now
	}
}

// takeAwaitedGuest returns the number of a seat's saved guest with a name, or 0. The guest's own seat is then gone.
func (t *Table) takeAwaitedGuest(of *Seat, name string) uint8 {
	i := slices.IndexFunc(t.seats, func(s *Seat) bool {
		return s != of && s.hasPlace && s.ID.Machine() == of.ID && isSameName(s.name, name)
	})
	if i < 0 {
		return 0
	}
	number := t.seats[i].ID.GuestNumber()
	t.seats, t.audience = slices.Delete(t.seats, i, i+1), nil
	return number
}

// isOverdue is for a saved player who has not come in KeepPlace. Their place goes to a newcomer who finds no other.
func (t *Table) isOverdue(s *Seat, now time.Time) bool {
	return s.isAwaited && now.Sub(s.leftAt) > t.settings.KeepPlace
}

// makeRoom frees such a place in a full table, and reports whether there is one.
func (t *Table) makeRoom(now time.Time) bool {
	return t.places() < t.settings.MaxPlayers || t.freeOverdue(now)
}

func (t *Table) freeOverdue(now time.Time) bool {
	return t.giveWay(1, func(s *Seat) bool { return t.isOverdue(s, now) })
}

// giveWay frees so many places, those of the guests and the last to have joined first. It reports whether it could.
func (t *Table) giveWay(count int, may func(*Seat) bool) bool {
	for _, s := range slices.Backward(t.seats) {
		if count > 0 && may(s) {
			s.isAwaited, s.hasPlace, count = false, false, count-1
		}
	}
	return count <= 0
}
