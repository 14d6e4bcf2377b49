package match

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Tally is how many of each seat's commands have run, in all of a room's matches. It is part of a state, so that whoever
// takes over from that state runs each command once. It is empty where the host cannot change.
type Tally string

// NewTally has counted nothing.
const NewTally Tally = "\x01"

func (t Tally) counts() map[wire.Seat]uint64 {
	counts := map[wire.Seat]uint64{}
	for r := (wire.Reader{Rest: []byte(t[min(len(t), 1):])}); len(r.Rest) > 0; {
		counts[r.Seat()] = r.Uvarint()
	}
	return counts
}

// Of returns a seat's count.
func (t Tally) Of(seat wire.Seat) uint64 { return t.counts()[seat] }

// After returns the tally once a turn's commands have run.
func (t Tally) After(commands []wire.Record) Tally {
	if t == "" || len(commands) == 0 {
		return t
	}
	counts, b := t.counts(), []byte(NewTally)
	for _, c := range commands {
		counts[c.Owner]++
	}
	for _, seat := range slices.Sorted(maps.Keys(counts)) {
		b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(seat)), counts[seat])
	}
	return Tally(b)
}
