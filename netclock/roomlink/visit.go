package roomlink

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// A visit is a player's way to one host or heir, over as many connections as that takes. Any goroutine may use its methods.
type visit struct {
	*peers.Client
	caller *caller
	roamer *roamer
	// isPast keeps the game from hearing of the end of a host that has been replaced.
	isPast atomic.Bool

	// Its member's lock is over the rest.
	host             signal.Name // "" for whoever hosts
	id               netclock.PeerID
	beganAt, heardAt time.Time
}

// A guest is who makes a visit.
type guest struct {
	invitation signal.Invitation
	id         netclock.PeerID // NoPeer at first
	// ticket is for the host, and pass for the rendezvous.
	ticket, pass []byte
	// answered is done once a host has answered any call.
	answered   context.Context
	noteAnswer context.CancelFunc
}

func newVisit(p place, g guest, host signal.Name, to listener) *visit {
	v := &visit{host: host, id: g.id, beganAt: time.Now(), heardAt: time.Now(), caller: newCaller(p, g, host, to.takeRendezvousWord)}
	v.roamer = newRoamer(v.caller.call, p.options.Reconnect > 0)
	v.Client = peers.Connect(v.roamer.dial, peers.ClientOptions{
		JoinData: p.options.JoinData, Reconnect: p.options.Reconnect, ID: g.id, Ticket: g.ticket, Outlasts: to.hasHeirs,
		OnNote: func(_ netclock.PeerID, data []byte) { to.takeHostsNote(v, decodeNote(data)) },
	})
	return v
}

// Poll implements netclock.Link.
func (v *visit) Poll() (netclock.LinkEvent, bool) {
	e, ok := v.Client.Poll()
	if e.Kind == netclock.PeerLeft && v.isPast.Load() {
		return v.Poll()
	}
	return e, ok
}

// session returns nil unless it is connected.
func (v *visit) session() peers.Watched {
	session, _ := v.SessionOf(netclock.HostID).(peers.Watched)
	return session
}

// silence returns for how long nothing has come, on any of its connections.
func (v *visit) silence() time.Duration {
	if session := v.session(); session != nil {
		v.heardAt = time.Now().Add(-session.Silence())
	}
	return time.Since(v.heardAt)
}

func (v *visit) close(reason peers.Reason) error {
	defer v.roamer.close()
	return v.ShutDown(reason)
}
