package turn

import (
	"iter"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// MaxGuests may play at a machine besides its first player.
const MaxGuests = 3

// A Guest is one of those.
type Guest struct {
	// Slot is the place of its input, from 1. Token is its client's way to tell it from the last in that slot.
	Slot  int
	Token uint8
	// Number is the host's, and makes its ID. It is 0 in a request.
	Number uint8
	Name   string
}

// A Party is the encoded guests of a seat, by their slots. They share the seat's connection and
// its inputs, so that they need nothing of their own in any mode.
type Party string

// All gives each guest.
func (p Party) All() iter.Seq[Guest] {
	return func(yield func(Guest) bool) {
		for rest := string(p); rest != ""; {
			end := 4 + int(rest[3])
			if !yield(Guest{int(rest[0]), rest[1], rest[2], rest[4:end]}) {
				return
			}
			rest = rest[end:]
		}
	}
}

// With adds a guest in a later slot than any so far.
func (p Party) With(g Guest) Party {
	return Party(wire.AppendBytes(append([]byte(p), byte(g.Slot), g.Token, g.Number), g.Name))
}

// Find returns the first guest that fits.
func (p Party) Find(fits func(Guest) bool) (Guest, bool) {
	for g := range p.All() {
		if fits(g) {
			return g, true
		}
	}
	return Guest{}, false
}

// Has reports whether a guest has a number.
func (p Party) Has(number uint8) bool {
	_, has := p.Find(func(g Guest) bool { return g.Number == number })
	return has
}

// IsSame reports whether a client means one guest by both.
func (g Guest) IsSame(other Guest) bool { return g.Slot == other.Slot && g.Token == other.Token }

// Count returns the guests.
func (p Party) Count() (count int) {
	for range p.All() {
		count++
	}
	return count
}

// Append adds the encoding.
func (p Party) Append(b []byte) []byte { return append(append(b, byte(p.Count())), p...) }

// ReadParty reads one.
func ReadParty(r *wire.Reader) (p Party) {
	last := 0
	for range r.Count(MaxGuests) {
		g := Guest{r.Count(MaxGuests), r.Byte(), r.Byte(), r.Name()}
		r.Require(g.Slot > last)
		p, last = p.With(g), g.Slot
	}
	return p
}

// appendGuests adds the IDs of those that another party lacks.
func (p Party) appendGuests(ids []wire.Seat, of wire.Seat, but Party) []wire.Seat {
	for g := range p.All() {
		if !but.Has(g.Number) {
			ids = append(ids, of.Guest(g.Number))
		}
	}
	return ids
}
