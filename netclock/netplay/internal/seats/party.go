package seats

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Refusal is why a guest has no place, or 0.
type Refusal uint8

const (
	full Refusal = iota + 1
	locked
	removed
)

// Err returns nil for none.
func (r Refusal) Err() error {
	return [...]error{nil, netclock.ErrFull, netclock.ErrLocked, netclock.ErrRemoved}[r]
}

// An Answer is a host's to the guests that a client has asked for.
type Answer struct {
	Request  uint64
	Refusals [turn.MaxGuests]Refusal
}

// RequestParty returns a client's message. It numbers them from 1 on each connection, where the hello is 0.
func RequestParty(number uint64, party turn.Party) []byte {
	return party.Append(binary.AppendUvarint(wire.Begin(wire.Party), number))
}

func (a Answer) encode() []byte {
	b := binary.AppendUvarint(wire.Begin(wire.Party), a.Request)
	for _, r := range a.Refusals {
		b = append(b, byte(r))
	}
	return b
}

// ReadAnswer reads one.
func ReadAnswer(r *wire.Reader) (a Answer) {
	a.Request = r.Uvarint()
	for i := range a.Refusals {
		a.Refusals[i] = Refusal(r.Count(int(removed)))
	}
	return a
}

// TakeParty takes a client's word of who its guests are.
func (t *Table) TakeParty(s *Seat, r *wire.Reader, now time.Time) error {
	request, party := r.Uvarint(), turn.ReadParty(r)
	if r.Err() != nil {
		return r.Err()
	}
	if !s.commands.limit.AllowN(now, 1) {
		return errTooManyCommands(netclock.ErrLimit)
	}
	s.answer.Request = request
	t.seatParty(s, party, false, now)
	return nil
}

// seatParty gives places to as many guests as may have them. Those of a new session are known by their names, since it has other tokens.
func (t *Table) seatParty(s *Seat, wanted turn.Party, byName bool, now time.Time) {
	s.removedGuests = slices.DeleteFunc(s.removedGuests, func(g turn.Guest) bool {
		_, isWanted := wanted.Find(g.IsSame)
		return !isWanted
	})
	guests := t.recognise(s, wanted, byName)
	free := t.settings.MaxPlayers - t.places() + s.party.Count()
	for _, g := range guests {
		if g.Number != 0 {
			free--
		}
	}
	s.answer.Refusals, s.owesAnswer = [turn.MaxGuests]Refusal{}, true
	guests = slices.DeleteFunc(guests, func(g turn.Guest) bool {
		switch refusal := &s.answer.Refusals[g.Slot-1]; {
		case slices.ContainsFunc(s.removedGuests, g.IsSame):
			*refusal = removed
		case g.Number != 0 && s.hasPlace:
		case t.IsLocked:
			*refusal = locked
		case !s.hasPlace || !s.ID.MayHaveGuests() || (free <= 0 && !t.freeOverdue(now)):
			*refusal = full
		default:
			free--
		}
		return s.answer.Refusals[g.Slot-1] != 0
	})
	t.number(s, guests)
}

// recognise returns guests with the numbers that they have at a seat or in a saved game, or 0.
func (t *Table) recognise(s *Seat, party turn.Party, byName bool) (guests []turn.Guest) {
	for g := range party.All() {
		was, isKnown := s.party.Find(func(was turn.Guest) bool {
			isTaken := slices.ContainsFunc(guests, func(other turn.Guest) bool { return other.Number == was.Number })
			return !isTaken && ((byName && was.Name == g.Name) || (!byName && was.IsSame(g)))
		})
		if g.Number = was.Number; !isKnown && s.hasPlace {
			g.Number = t.takeAwaitedGuest(s, g.Name)
		}
		guests = append(guests, g)
	}
	return guests
}

// number makes them the seat's party. A new one gets the next number that nobody has, so that an ID returns only after 250 others.
func (t *Table) number(s *Seat, guests []turn.Guest) {
	isFree := func(number uint8) bool {
		_, isAwaited := t.search(s.ID.Guest(number))
		return !isAwaited && !s.party.Has(number) && !slices.ContainsFunc(guests, func(g turn.Guest) bool { return g.Number == number })
	}
	var party turn.Party
	for i := range guests {
		for tries := 0; guests[i].Number == 0 && tries <= math.MaxUint8; tries++ {
			if s.lastGuest++; isFree(s.lastGuest) {
				guests[i].Number = s.lastGuest
			}
		}
		if guests[i].Number != 0 { // unless a file has used them up
			party = party.With(guests[i])
		}
	}
	s.party = party
}
