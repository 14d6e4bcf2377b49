// Package wire has what all of netplay's messages share. docs/protocol.md is their specification.
package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock"
)

// magic opens each message, so that the game can send its own on the same link.
const magic = "\xe7ntp"

// HeadSize is the bytes that Begin adds.
const HeadSize = len(magic) + 1

// A Kind says what a message is. An unknown one is ignored.
type Kind byte

// The kinds.
const (
	Hello Kind = iota + 1
	Welcome
	Command
	CommandsRan
	Effects
	Snapshot
	SnapshotAck
	State
	Turns
)

// ErrMalformed is any message that does not parse.
var ErrMalformed = fmt.Errorf("%w: malformed netplay data", netclock.ErrProtocol)

// TooLarge returns the error for a state past its limit.
func TooLarge(size uint64, limit int) error {
	return fmt.Errorf("%w: a state of %d bytes, limit %d; see netplay.Options.MaxStateSize", netclock.ErrLimit, size, limit)
}

// Begin adds the head of a message.
func Begin(b []byte, kind Kind) []byte { return append(append(b, magic...), byte(kind)) }

// Open returns a message's kind and the rest of it, or false for one of the game's own.
func Open(message []byte) (kind Kind, r Reader, ours bool) {
	rest, ours := bytes.CutPrefix(message, []byte(magic))
	r = Reader{Rest: rest}
	kind = Kind(r.Byte())
	return kind, r, ours
}

// A Moment is a tick of a match. A host's later matches have higher IDs.
type Moment struct {
	Match netclock.MatchID
	Tick  netclock.Tick
}

// After reports whether m is later than other.
func (m Moment) After(other Moment) bool {
	return cmp.Or(cmp.Compare(m.Match, other.Match), cmp.Compare(m.Tick, other.Tick)) > 0
}

// Append adds the moment's encoding.
func (m Moment) Append(b []byte) []byte {
	b = binary.BigEndian.AppendUint64(b, uint64(m.Match))
	return binary.AppendUvarint(b, uint64(m.Tick))
}

// Moment reads one.
func (r *Reader) Moment() Moment { return Moment{netclock.MatchID(r.Fixed(8)), r.Tick()} }

// A Record is an effect or a command.
type Record struct {
	Type  uint32 // a hash of its name
	Owner uint32 // a player
	Data  []byte
}

// MaxRecordSize is the most bytes in a Record's Data.
const MaxRecordSize = 4 << 10

// Append adds the record's encoding.
func (e Record) Append(b []byte) []byte {
	b = binary.BigEndian.AppendUint32(b, e.Type)
	b = binary.AppendUvarint(b, uint64(e.Owner))
	return AppendBytes(b, e.Data)
}

// Record reads one.
func (r *Reader) Record() Record {
	return Record{Type: uint32(r.Fixed(4)), Owner: uint32(r.Uvarint()), Data: r.Bytes(MaxRecordSize)}
}

// A Link is a host's.
type Link interface {
	netclock.Conn
	netclock.FlowReporter
	netclock.Transferrer
}
