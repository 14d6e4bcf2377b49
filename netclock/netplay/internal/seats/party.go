package seats

import (
	"encoding/binary"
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
	t.seatParty(s, party, false)
	return nil
}

// seatParty gives places to as many guests as may have them. Those of a new session are known by their names, since it has other tokens.
func (t *Table) seatParty(s *Seat, wanted turn.Party, byName bool) {
	s.removedGuests = slices.DeleteFunc(s.removedGuests, func(g turn.Guest) bool {
		_, isWanted := wanted.Find(g.IsSame)
		return !isWanted
	})
	guests := recognise(wanted, s.party, byName)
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
		case free <= 0 || !s.hasPlace || !s.ID.MayHaveGuests():
			*refusal = full
		default:
			free--
		}
		return s.answer.Refusals[g.Slot-1] != 0
	})
	s.number(guests, s.party)
}

// recognise returns guests with the numbers that they have in an earlier party, or 0.
func recognise(party, earlier turn.Party, byName bool) (guests []turn.Guest) {
	for g := range party.All() {
		was, _ := earlier.Find(func(was turn.Guest) bool {
			isTaken := slices.ContainsFunc(guests, func(other turn.Guest) bool { return other.Number == was.Number })
			return !isTaken && ((byName && was.Name == g.Name) || (!byName && was.IsSame(g)))
		})
		g.Number = was.Number
		guests = append(guests, g)
	}
	return guests
}

// number makes them the seat's party. A new one gets the next number that an earlier party lacks, so that an ID returns only after 250 others.
func (s *Seat) number(guests []turn.Guest, earlier turn.Party) {
	s.party = ""
	for _, g := range guests {
		for g.Number == 0 {
			if s.lastGuest++; !earlier.Has(s.lastGuest) {
				g.Number = s.lastGuest
			}
		}
		s.party = s.party.With(g)
	}
}
