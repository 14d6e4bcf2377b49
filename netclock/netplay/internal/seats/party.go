package seats

import (
	"encoding/binary"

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
