// Package inputsync is the host's and the client's side of rollback and lockstep, where only inputs travel.
package inputsync

import (
	"encoding/binary"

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

// A lead opens each datagram.
type lead struct {
	match    uint8 // the lowest bits of its ID, which is one more than the last's
	sequence uint8
	isLossy  bool // the way to the sender
	hasMore  bool // fields than most datagrams
}

func (l lead) append(b []byte) []byte {
	b = wire.AppendFlags(append(b, l.match), l.isLossy, l.hasMore)
	b[len(b)-1] |= l.sequence << (8 - sequenceBits)
	return b
}

func readLead(r *wire.Reader) lead {
	match, flags := r.Byte(), r.Byte()
	return lead{match, flags >> (8 - sequenceBits), flags&1 != 0, flags&2 != 0}
}

// An up opens a client's datagram. Its inputs follow.
type up struct {
	lead
	lastTurn netclock.Tick // that it has
	status                 // if it has more
}

// A status is what seldom changes.
type status struct {
	offer       uint64 // the number of the last checkpoint that it has taken
	wantedDelay netclock.Tick
	checksum    checksum // its newest
}

func (u *up) append(b []byte) []byte {
	b = binary.AppendUvarint(u.lead.append(b), uint64(u.lastTurn))
	if !u.hasMore {
		return b
	}
	b = binary.AppendUvarint(binary.AppendUvarint(b, u.offer), uint64(u.wantedDelay))
	b = wire.AppendTickNear(b, u.checksum.tick, u.lastTurn)
	return binary.BigEndian.AppendUint32(b, u.checksum.sum)
}

func readUp(r *wire.Reader) up {
	u := up{lead: readLead(r), lastTurn: r.Tick()}
	if u.hasMore {
		u.status = status{r.Uvarint(), netclock.Tick(r.Count(maxDelay)), checksum{r.TickNear(u.lastTurn), uint32(r.Fixed(4))}}
	}
	return u
}

// A down opens a host's datagram. Turns follow, and then other players' inputs.
type down struct {
	lead
	known     netclock.Tick // the host has every other player's inputs up to here
	lastInput netclock.Tick // of this client's, that the host has
	// The rest are there if it has more.
	pace
	slowest wire.Seat // the other player whose inputs are furthest overdue, or Nobody
}

// A pace is what seldom changes.
type pace struct {
	delay netclock.Tick
	// departures counts the players that the host has ceased to wait for, so that a client can measure its need anew.
	departures uint8
}

func (d *down) append(b []byte) []byte {
	b = wire.AppendTickNear(binary.AppendUvarint(d.lead.append(b), uint64(d.known)), d.lastInput, d.known)
	if d.hasMore {
		b = binary.AppendUvarint(append(binary.AppendUvarint(b, uint64(d.delay)), d.departures), uint64(d.slowest))
	}
	return b
}

func readDown(r *wire.Reader) down {
	d := down{lead: readLead(r), known: r.Tick()}
	if d.lastInput = r.TickNear(d.known); d.hasMore {
		d.pace, d.slowest = pace{netclock.Tick(r.Count(maxDelay)), r.Byte()}, r.Seat()
	}
	return d
}

// A reminder picks the datagrams that carry what seldom changes: some after each change, and then one now and then.
type reminder[T comparable] struct {
	value T
	since int // datagrams
}

func (r *reminder[T]) isDue(value T, copies int) bool {
	const gap = 16
	if value != r.value {
		r.value, r.since = value, 0
	}
	r.since++
	return r.since <= copies || r.since%gap == 0
}

// An offer is a checkpoint for one client.
type offer struct {
	match.Checkpoint
	number       uint64
	heals        bool // the client has run its tick, with another result
	isLast       bool // of its match
	isCompressed bool
}

func (o *offer) head() []byte {
	b := wire.AppendFlags(binary.AppendUvarint(wire.Begin(wire.Checkpoint), o.number), o.heals, o.isLast, o.isCompressed)
	return wire.AppendBytes(o.AppendHead(b), o.Ran)
}

func readOffer(r *wire.Reader) *offer {
	o := &offer{number: r.Uvarint()}
	r.Flags(&o.heals, &o.isLast, &o.isCompressed)
	o.Checkpoint = match.ReadHead(r)
	o.Ran = match.Tally(r.Bytes(len(r.Rest)))
	o.State = r.Rest
	return o
}
