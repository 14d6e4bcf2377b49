package relay

import (
	"encoding/binary"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// MaxDelay is above any input delay that a peer asks for, in ticks.
const MaxDelay = 1000

// A Checksum is that of the world at a tick.
type Checksum struct {
	Tick netclock.Tick
	Sum  uint32
}

// An Up opens a client's datagram. Its inputs follow.
type Up struct {
	Heard       wire.Moment // the last turn that it has
	State       uint64      // the number of the last state that it has taken
	WantedDelay netclock.Tick
	Checksum    Checksum // its newest
}

// Append adds the encoding.
func (u Up) Append(b []byte) []byte {
	b = u.Heard.Append(b)
	b = binary.AppendUvarint(b, u.State)
	b = binary.AppendUvarint(b, uint64(u.WantedDelay))
	b = binary.AppendUvarint(b, uint64(u.Checksum.Tick))
	return binary.BigEndian.AppendUint32(b, u.Checksum.Sum)
}

// ReadUp reads one.
func ReadUp(r *wire.Reader) Up {
	return Up{r.Moment(), r.Uvarint(), netclock.Tick(r.Count(MaxDelay)), Checksum{r.Tick(), uint32(r.Fixed(4))}}
}

// A Down opens a host's datagram. Turns follow, and then other players' inputs.
type Down struct {
	Known   wire.Moment   // the host has every other player's inputs up to here
	Heard   netclock.Tick // the last of this client's inputs that it has
	Delay   netclock.Tick
	Slowest uint32 // the other player whose inputs are furthest overdue, or 0
}

// Append adds the encoding.
func (d Down) Append(b []byte) []byte {
	b = d.Known.Append(b)
	b = binary.AppendUvarint(b, uint64(d.Heard))
	b = binary.AppendUvarint(b, uint64(d.Delay))
	return binary.AppendUvarint(b, uint64(d.Slowest))
}

// ReadDown reads one.
func ReadDown(r *wire.Reader) Down {
	return Down{r.Moment(), r.Tick(), netclock.Tick(r.Count(MaxDelay)), uint32(r.Uvarint())}
}
