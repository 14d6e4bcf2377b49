package authority

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// A Peer is a netclock.PeerID.
type Peer uint32

// A client is what the host knows of one peer's clock, since that clock's last Start.
type client struct {
	id, formerID uint32 // Status.Client, of the last Start and of the one before
	lastHeard    time.Duration
	rtt          time.Duration
	rate         int
	acknowledged uint32 // timeline version
	synced       bool

	queued                           bool // in Authority.unreported
	reportedMismatch, reportedSynced bool
}

// An Event is what the game has yet to be told of one client.
type Event struct {
	Peer             Peer
	Rate             int
	Mismatch, Synced bool
}

func (a *Authority) updateClient(now time.Duration, from Peer, status wire.Status, refused bool) {
	c := a.clients[from]
	switch {
	case c == nil:
		c = &client{id: status.Client}
		a.clients[from] = c
	case status.Client == c.id:
	case status.Client == c.formerID && !a.hasEnded(now, c):
		return // sent before the client's last Start
	default:
		*c = client{id: status.Client, formerID: c.id, queued: c.queued}
	}
	c.lastHeard, c.rtt, c.rate = now, status.RTT, status.Rate
	// Never cleared, since an older ping may arrive after a newer one.
	c.synced = c.synced || (status.Synced && !refused)
	if status.Host == a.config.ID {
		c.acknowledged = max(c.acknowledged, status.Version)
	}
	if e := a.eventOf(from, c); (e.Mismatch || e.Synced) && !c.queued {
		c.queued = true
		a.unreported = append(a.unreported, from)
	}
}

// hasEnded reports whether a client's Start, which seemed its last, may be an older one whose ping came late.
func (a *Authority) hasEnded(now time.Duration, c *client) bool {
	return a.isSilent(now, c) || (!c.synced && now-c.lastHeard > time.Second)
}

func (a *Authority) eventOf(peer Peer, c *client) Event {
	return Event{
		Peer: peer, Rate: c.rate,
		Mismatch: c.rate != a.timeline.Rate && !c.reportedMismatch,
		Synced:   c.synced && !c.reportedSynced,
	}
}

// Events returns the number of events that wait for NextEvent.
func (a *Authority) Events() int { return len(a.unreported) }

// NextEvent takes the oldest event. It is empty if its client has left since.
func (a *Authority) NextEvent() Event {
	peer := a.unreported[0]
	a.unreported = a.unreported[1:]
	c := a.clients[peer]
	if c == nil {
		return Event{}
	}
	e := a.eventOf(peer, c)
	c.queued = false
	c.reportedMismatch = c.reportedMismatch || e.Mismatch
	c.reportedSynced = c.synced
	return e
}

// A silent client stays on the roster until it leaves, so that its return is not announced as a join.
func (a *Authority) isSilent(now time.Duration, c *client) bool {
	return now-c.lastHeard > a.config.Timeout
}

// ClientSynced reports whether an Event has announced a peer as synced, and it is not silent.
func (a *Authority) ClientSynced(now time.Duration, peer Peer) bool {
	c := a.clients[peer]
	return c != nil && c.reportedSynced && !a.isSilent(now, c)
}

// Forget drops a peer that has left.
func (a *Authority) Forget(peer Peer) { delete(a.clients, peer) }
