package turn

import (
	"iter"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// MaxGuests may play at a machine besides its first player.
const MaxGuests = 3

// A Party is the guests of a seat: for each, in order, a byte for its slot and its name as bytes.
// They share the seat's connection and its inputs, so that they need nothing of their own in any mode.
type Party string

// All gives each guest's slot, from 1, and name.
func (p Party) All() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for rest := string(p); rest != ""; {
			end := 2 + int(rest[1])
			if !yield(int(rest[0]), rest[2:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// With adds a guest in a later slot than any so far.
func (p Party) With(slot int, name string) Party {
	return Party(wire.AppendBytes(append([]byte(p), byte(slot)), name))
}

// Has reports whether a slot is taken.
func (p Party) Has(slot int) bool {
	for taken := range p.All() {
		if taken == slot {
			return true
		}
	}
	return false
}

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
		slot := r.Count(MaxGuests)
		r.Require(slot > last)
		p, last = p.With(slot, r.Name()), slot
	}
	return p
}

// appendGuests adds the IDs of those that another party lacks.
func (p Party) appendGuests(ids []wire.Seat, of wire.Seat, but Party) []wire.Seat {
	for slot := range p.All() {
		if !but.Has(slot) {
			ids = append(ids, of.Guest(slot))
		}
	}
	return ids
}
