package netplay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
)

// A Guest is one more player at this machine. It belongs to the game's goroutine.
type Guest struct {
	request turn.Guest
	gameErr func() error
	err     error
	id      func() PlayerID
}

// ID returns Nobody unless the host has given the guest a place.
func (g *Guest) ID() PlayerID {
	if g.err != nil {
		return Nobody
	}
	return g.id()
}

// Err returns why the guest is out, or nil: netclock's ErrFull, ErrLocked or ErrRemoved, its ErrClosed after Leave, or else the game's Err.
func (g *Guest) Err() error { return cmp.Or(g.err, g.gameErr()) }

// Leave gives up the guest's place.
func (g *Guest) Leave() {
	g.err = cmp.Or(g.err, netclock.ErrClosed)
}

// guests are those of a game, by their slots less 1.
type guests[I any] [turn.MaxGuests]guestSlot[I]

type guestSlot[I any] struct {
	*Guest
	read func() I
}

func (s guestSlot[I]) isTaken() bool { return s.Guest != nil && s.err == nil }

func (g *guests[I]) party() (party turn.Party) {
	for _, s := range g {
		if s.isTaken() {
			party = party.With(s.request)
		}
	}
	return party
}

// read returns the inputs of all at this machine.
func (g *guests[I]) read(first I) (turn.Input[I], error) {
	var more []I
	for i, s := range g {
		if s.isTaken() {
			more = append(append(more, make([]I, i-len(more))...), s.read())
		}
	}
	return turn.NewInput(first, more...)
}

func (g *guests[I]) refuse(refusals [turn.MaxGuests]seats.Refusal) {
	for i, s := range g {
		if s.isTaken() {
			s.err = refusals[i].Err()
		}
	}
}

// AddPlayer adds a player at this machine, before Start or in a match. There may be four in all. To Step each is a Player like any other.
// The guest stays through Stop and Start. Commands, Rules.Hide and Cull go by the first player.
//
// It fails with netclock's ErrConfig for a bad name or a spectator's game, its ErrLimit for a fifth player,
// and its ErrTooLarge if the players' inputs could take over 126 bytes together.
func (g *Game[W, I]) AddPlayer(name string, read func() I) (*Guest, error) {
	slot := 1 + slices.IndexFunc(g.guests[:], func(taken guestSlot[I]) bool { return !taken.isTaken() })
	switch {
	case read == nil || g.read == nil:
		return nil, fmt.Errorf("%w: AddPlayer needs an input function, and a game that has one of its own", netclock.ErrConfig)
	case slot == 0:
		return nil, fmt.Errorf("%w: at most %d play at one machine", netclock.ErrLimit, 1+turn.MaxGuests)
	}
	if err := errors.Join(checkName("the name", name), turn.CheckPartySize[I](1+slot)); err != nil {
		return nil, err
	}
	guest := &Guest{request: turn.Guest{Slot: slot, Name: name}, gameErr: g.Err}
	if last := g.guests[slot-1]; last.Guest != nil {
		guest.request.Token = last.request.Token + 1
	}
	guest.id = func() PlayerID {
		here := g.present()
		if seated, isSeated := here.party.Find(guest.request.IsSame); isSeated && seated.Name == name {
			return PlayerID(here.me.Guest(seated.Number))
		}
		return Nobody
	}
	g.guests[slot-1] = guestSlot[I]{guest, read}
	return guest, nil
}
