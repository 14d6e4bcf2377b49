// Package wire has what all of netplay's messages share. docs/protocol.md is their specification.
package wire

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/ebitempo/ebitempo/netclock"
)

// A Kind says what a message is. An unknown one is ignored.
type Kind byte

// The kinds.
const (
	Hello Kind = iota + 1
	Welcome
	Command
	CommandsRan
	Effects
	Heard
	Snapshot
	SnapshotAck
	Checkpoint
	Turns
	Terms
	Loading
	Inputs
	Party
	Roster
	RoundTrip
	Say
	OtherMode
	Will
	Backlog
	Dispatch
	Summons
	Testimony
	Closing
	Reseated
)

// ErrMalformed is any message that does not parse.
var ErrMalformed = fmt.Errorf("%w: malformed netplay data", netclock.ErrProtocol)

// TooLarge returns the error for a state past its limit.
func TooLarge(size uint64, limit int) error {
	return fmt.Errorf("%w: a state of %d bytes, limit %d; see netplay.Options.MaxStateSize", netclock.ErrLimit, size, limit)
}

// Begin starts a message.
func Begin(kind Kind) []byte { return append(make([]byte, 0, 64), byte(kind)) }

// A Seat is a netplay.PlayerID.
type Seat uint32

// Nobody is no seat.
const Nobody Seat = 0

// The IDs of guests are above those of peers, and those of bots above all. A guest's holds its seat, and its number there.
const (
	numberShift      = 22
	firstGuest  Seat = 1 << 30
	FirstBot    Seat = 1 << 31
)

// IsPeers reports whether the ID could be that of a connection's first player.
func (s Seat) IsPeers() bool { return s != Nobody && s < firstGuest }

// MayHaveGuests is false once a host has had so many peers that their IDs do not fit.
func (s Seat) MayHaveGuests() bool { return s < 1<<numberShift }

// Guest returns the ID of the one with a number.
func (s Seat) Guest(number uint8) Seat { return firstGuest | Seat(number)<<numberShift | s }

// GuestNumber undoes Guest.
func (s Seat) GuestNumber() uint8 { return uint8(s >> numberShift) }

// Machine returns the seat that a guest shares, and any other itself.
func (s Seat) Machine() Seat {
	if s < firstGuest || s >= FirstBot {
		return s
	}
	return s & (1<<numberShift - 1)
}

// Seat reads one.
func (r *Reader) Seat() Seat { return Seat(r.Uvarint()) }

// A Moment is a tick of a match. A host's later matches have higher IDs.
type Moment struct {
	Match netclock.MatchID
	Tick  netclock.Tick
}

// After reports whether m is later than other.
func (m Moment) After(other Moment) bool {
	return cmp.Or(cmp.Compare(m.Match, other.Match), cmp.Compare(m.Tick, other.Tick)) > 0
}

// Latest returns the later of two moments.
func Latest(a, b Moment) Moment {
	if b.After(a) {
		return b
	}
	return a
}

// Earliest returns the earlier of two moments.
func Earliest(a, b Moment) Moment {
	if a.After(b) {
		return b
	}
	return a
}

// Forever is after every moment.
var Forever = Moment{Match: math.MaxUint64}

// Append adds the moment's encoding.
func (m Moment) Append(b []byte) []byte {
	b = binary.BigEndian.AppendUint64(b, uint64(m.Match))
	return binary.AppendUvarint(b, uint64(m.Tick))
}

// Moment reads one.
func (r *Reader) Moment() Moment { return Moment{netclock.MatchID(r.Fixed(8)), r.Tick()} }

// A Record is an effect or a command.
type Record struct {
	Type  uint32 // a hash of its name and its fields
	Owner Seat
	Data  []byte
}

// MaxCommandSize and MaxEffectSize are the most bytes in a Record's Data. An effect can quote a command, and say more.
const (
	MaxCommandSize = 4 << 10
	MaxEffectSize  = 64 << 10
)

// Append adds the record's encoding.
func (e Record) Append(b []byte) []byte {
	b = binary.BigEndian.AppendUint32(b, e.Type)
	b = binary.AppendUvarint(b, uint64(e.Owner))
	return AppendBytes(b, e.Data)
}

// Record reads one of up to limit bytes.
func (r *Reader) Record(limit int) Record {
	return Record{Type: uint32(r.Fixed(4)), Owner: r.Seat(), Data: r.Bytes(limit)}
}
