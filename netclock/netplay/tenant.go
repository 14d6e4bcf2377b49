package netplay

import (
	"encoding/binary"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/tenancy"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A tenant tells a server of many matches how full this one is, and tells the players when that server will end it. nil is none.
type tenant struct {
	landlord tenancy.Landlord
	arrivals int
	isTold   map[netclock.PeerID]bool // has all who are connected
}

func tenantOf(conn netclock.Conn) *tenant {
	if landlord, ok := conn.(tenancy.Landlord); ok {
		return &tenant{landlord: landlord, isTold: map[netclock.PeerID]bool{}}
	}
	return nil
}

func (t *tenant) takeEvent(e netclock.LinkEvent) {
	switch {
	case t == nil:
	case e.Kind == netclock.PeerJoined:
		t.arrivals++
		t.isTold[e.Peer] = false
	case e.Kind == netclock.PeerLeft:
		delete(t.isTold, e.Peer)
	}
}

func (t *tenant) frame(table *seats.Table, out *wire.Outbox, now time.Time) {
	if t == nil {
		return
	}
	o := tenancy.Occupancy{Arrivals: t.arrivals}
	o.Players, o.Vacancies = table.Occupancy(len(t.isTold), now)
	o.IsEmpty = o.Players == 0 && len(t.isTold) == 0
	end := t.landlord.Report(o)
	if end.IsZero() {
		return
	}
	for peer, isTold := range t.isTold {
		if !isTold && table.HeldBy(peer) != nil {
			t.isTold[peer] = true
			out.Add(peer, wire.Reliable, binary.AppendUvarint(wire.Begin(wire.Closing), uint64(max(time.Until(end), 0).Milliseconds())))
		}
	}
}

// readClosing returns when the host will go.
func readClosing(r *wire.Reader, now time.Time) time.Time {
	const longest = 365 * 24 * time.Hour
	return now.Add(time.Duration(min(r.Uvarint(), uint64(longest.Milliseconds()))) * time.Millisecond)
}
