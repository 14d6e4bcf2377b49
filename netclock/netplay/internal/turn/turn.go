// Package turn has a tick's players, inputs and commands, and their bytes.
package turn

import (
	"cmp"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// MaxPlayers is the most in a turn.
const MaxPlayers = 4096

// A Person is who sits in a seat.
type Person struct {
	ID        wire.Seat
	Name      string
	Party     Party
	Away, Bot bool
}

// A Player is a seat that takes part in a tick, with its guests.
type Player[I any] struct {
	Person
	Action[I]
}

// Find searches players that are in the order of their IDs.
func Find[I any](players []Player[I], id wire.Seat) (int, bool) {
	return slices.BinarySearchFunc(players, id, func(p Player[I], id wire.Seat) int { return cmp.Compare(p.ID, id) })
}

// People returns players without their actions.
func People[I any](players []Player[I]) []Person {
	people := make([]Person, len(players))
	for i, p := range players {
		people[i] = p.Person
	}
	return people
}

// SamePeople reports whether two ticks have the same players, whatever they do.
func SamePeople[I any](a, b []Player[I]) bool {
	return slices.EqualFunc(a, b, func(a, b Player[I]) bool { return a.Person == b.Person })
}

// A Turn is all that one tick takes, besides the world.
type Turn[I any] struct {
	Tick                   netclock.Tick
	Players                []Player[I]
	Joined, Returned, Left []wire.Seat
	Commands               []wire.Record
	IsChecked              bool // the peers compare their worlds after it
}

// Next returns the turn after one with these players. Those who stay have what is expected of their actions.
// It takes over the slice of those who are seated now.
func Next[I any](tick netclock.Tick, before, seated []Player[I]) Turn[I] {
	t := Turn[I]{Tick: tick, Players: seated}
	for i := range seated {
		p := &seated[i]
		at, stays := Find(before, p.ID)
		if !stays {
			t.Joined = p.Party.appendGuests(append(t.Joined, p.ID), p.ID, "")
			continue
		}
		was := before[at].Party
		t.Joined, t.Left = p.Party.appendGuests(t.Joined, p.ID, was), was.appendGuests(t.Left, p.ID, p.Party)
		if before[at].Away && !p.Away {
			t.Returned = append(t.Returned, p.ID)
			for g := range was.All() {
				if p.Party.Has(g.Number) {
					t.Returned = append(t.Returned, p.ID.Guest(g.Number))
				}
			}
		}
		p.Action = before[at].Action
		p.GuessNext()
	}
	for i := range before {
		if _, stays := Find(seated, before[i].ID); !stays {
			t.Left = before[i].Party.appendGuests(append(t.Left, before[i].ID), before[i].ID, "")
		}
	}
	slices.Sort(t.Joined)
	// A saved guest has a seat of their own until they come, so they can go from one to another.
	t.Left = slices.DeleteFunc(t.Left, func(id wire.Seat) bool {
		i, stays := slices.BinarySearch(t.Joined, id)
		if !stays {
			return false
		}
		_, wasAlone := Find(before, id)
		if at, isSeated := Find(seated, id.Machine()); wasAlone && isSeated && !seated[at].Away {
			t.Returned = append(t.Returned, id)
		}
		t.Joined = slices.Delete(t.Joined, i, i+1)
		return true
	})
	slices.Sort(t.Returned)
	slices.Sort(t.Left)
	return t
}
