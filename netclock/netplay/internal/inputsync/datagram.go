// Package inputsync is the host's and the client's side of rollback and lockstep, where only inputs travel.
package inputsync

import (
	"encoding/binary"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// MaxPlayers is the most, since each one's inputs go to every other.
	MaxPlayers = 64
	// maxDelay is above any input delay that a peer asks for, in ticks.
	maxDelay = 1000
)

// A checksum is that of the world at a tick.
type checksum struct {
	tick netclock.Tick
	sum  uint32
}

// An up opens a client's datagram. Its inputs follow.
type up struct {
	lastTurn    wire.Moment // that it has
	offer       uint64      // the number of the last checkpoint that it has taken
	wantedDelay netclock.Tick
	checksum    checksum // its newest
}

func (u *up) append(b []byte) []byte {
	b = u.lastTurn.Append(b)
	b = binary.AppendUvarint(b, u.offer)
	b = binary.AppendUvarint(b, uint64(u.wantedDelay))
	b = binary.AppendUvarint(b, uint64(u.checksum.tick))
	return binary.BigEndian.AppendUint32(b, u.checksum.sum)
}

func readUp(r *wire.Reader) up {
	return up{r.Moment(), r.Uvarint(), netclock.Tick(r.Count(maxDelay)), checksum{r.Tick(), uint32(r.Fixed(4))}}
}

// A down opens a host's datagram. Turns follow, and then other players' inputs.
type down struct {
	known     wire.Moment   // the host has every other player's inputs up to here
	lastInput netclock.Tick // of this client's, that the host has
	delay     netclock.Tick
	slowest   wire.Seat // the other player whose inputs are furthest overdue, or Nobody
	// departures counts the players that the host has ceased to wait for, so that a client can measure its need anew.
	departures uint8
}

func (d *down) append(b []byte) []byte {
	b = d.known.Append(b)
	b = binary.AppendUvarint(b, uint64(d.lastInput))
	b = binary.AppendUvarint(b, uint64(d.delay))
	return append(binary.AppendUvarint(b, uint64(d.slowest)), d.departures)
}

func readDown(r *wire.Reader) down {
	return down{r.Moment(), r.Tick(), netclock.Tick(r.Count(maxDelay)), r.Seat(), r.Byte()}
}

// An offer is a checkpoint for one client.
type offer struct {
	match.Checkpoint
	number uint64
	heals  bool // the client has run its tick, with another result
	isLast bool // of its match
}

func (o *offer) head() []byte {
	return o.AppendHead(wire.AppendFlags(binary.AppendUvarint(wire.Begin(wire.Checkpoint), o.number), o.heals, o.isLast))
}

func readOffer(r *wire.Reader) *offer {
	o := &offer{number: r.Uvarint()}
	r.Flags(&o.heals, &o.isLast)
	o.Checkpoint = match.ReadHead(r)
	o.State = r.Rest
	return o
}

// A doubling picks the datagrams to send twice: those with a change of input, since only their loss deepens a rollback.
// It picks one in 50 ms at most, so that a stick which never rests costs little.
type doubling struct{ last time.Time }

func (d *doubling) allows(now time.Time) bool {
	if now.Sub(d.last) < 50*time.Millisecond {
		return false
	}
	d.last = now
	return true
}
