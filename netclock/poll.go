package netclock

import (
	"errors"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/authority"
	"github.com/ebitempo/ebitempo/netclock/internal/core/tracker"
)

const (
	// maxEventsPerAdvance keeps a link that never runs dry from holding up a frame.
	maxEventsPerAdvance = 1 << 16
	// warningGap keeps peers from flooding the log.
	warningGap = 10 * time.Second
)

// pollLink hands the link's events to the game. What is left after a Stop stays with the link.
func (c *Clock) pollLink(s *session) {
	for n := 0; n < maxEventsPerAdvance && !s.stopped; n++ {
		d := s.driver.Load() // a handler may have called Handover
		e, ok := d.link.Poll()
		if !ok {
			return
		}
		c.deliver(s, d, e)
	}
}

func (c *Clock) deliver(s *session, d *driver, e LinkEvent) {
	switch e.Kind {
	case PeerJoined:
		if !d.isHost() {
			s.hostJoined = true
			d.linkUp()
		}
		c.on.peerJoined.Emit(&s.stopped, e.Peer)
	case PeerMessage:
		c.on.message.Emit(&s.stopped, Message{From: e.Peer, Data: e.Data, Reliable: e.Reliable, Transfer: e.Transfer})
	case PeerLeft:
		c.peerLeft(s, d, Departure{Peer: e.Peer, Err: e.Err})
	}
}

func (c *Clock) peerLeft(s *session, d *driver, departure Departure) {
	if d.isHost() {
		d.withAuthority(func(a *authority.Authority) { a.Forget(authority.Peer(departure.Peer)) })
		c.on.peerLeft.Emit(&s.stopped, departure)
		return
	}
	if s.hostJoined {
		s.hostJoined = false
		c.on.peerLeft.Emit(&s.stopped, departure)
	}
	if s.driver.Load() == d {
		c.loseHost(s, departure.Err)
	}
}

// loseHost reports the loss once, whether the link or the timeout notices first.
func (c *Clock) loseHost(s *session, reason error) {
	d := s.driver.Load()
	d.synced.Store(false)
	if s.watch.Lose(d.view.Load()) || errors.Is(reason, ErrGaveUp) {
		c.on.disconnected.Emit(&s.stopped, reason)
	}
}

// pollHost delivers the link's events, and then those of the clients' clocks.
func (c *Clock) pollHost(s *session, d *driver) {
	count := d.events.Load() // counted first, so that none comes before its peer's joined event
	c.pollLink(s)
	for ; count > 0 && !s.stopped; count-- {
		var e authority.Event
		d.withAuthority(func(a *authority.Authority) { e = a.NextEvent() })
		if e.Mismatch {
			c.mismatch(s, Mismatch{Peer: PeerID(e.Peer), Rate: Rate(e.Rate)})
		}
		if e.Synced {
			c.on.clientSynced.Emit(&s.stopped, PeerID(e.Peer))
		}
	}
}

// pollView turns the changes in a client's view into events.
func (c *Clock) pollView(s *session, d *driver, now time.Duration, view *tracker.View) {
	changes := s.watch.Changes(view)
	if changes.FirstPong {
		c.on.initialSync.Emit(&s.stopped)
	}
	if changes.Panic {
		c.on.panicked.Emit(&s.stopped, view.PanicOffset)
	}
	if changes.HostRate && s.isOn(d) {
		c.checkHostRate(s, Rate(view.Timeline.Rate))
	}
	if view.Timeline == nil || s.refusedRate || !s.isOn(d) {
		return
	}
	synced, timedOut := s.watch.Check(now, view, c.config.Timeout)
	if synced {
		d.announceSync(view.RTT)
		s.syncedIsDue = true
	} else if timedOut {
		c.loseHost(s, fmt.Errorf("%w: the host has not answered for %v", ErrTimeout, c.config.Timeout))
	}
}

// isOn is false once a handler has called Stop or Handover.
func (s *session) isOn(d *driver) bool { return !s.stopped && s.driver.Load() == d }

func (c *Clock) checkHostRate(s *session, hostRate Rate) {
	s.refusedRate = false
	if c.config.MismatchAction == MismatchAdjust {
		c.rate.Store(int32(hostRate))
	} else if hostRate != c.Rate() {
		c.mismatch(s, Mismatch{Peer: HostID, Rate: hostRate})
	}
}

func (c *Clock) mismatch(s *session, m Mismatch) {
	switch c.config.MismatchAction {
	case MismatchAdjust:
	case MismatchWarn:
		if now := c.now(); now >= s.nextWarning {
			s.nextWarning = now + warningGap
			c.config.Logger.Warn("netclock: a peer has another tick rate", "peer", m.Peer, "theirs", m.Rate, "ours", c.Rate())
		}
	case MismatchSignal:
		c.on.mismatch.Emit(&s.stopped, m)
	case MismatchDisconnect:
		hostRate, clientRate := c.Rate(), m.Rate
		if m.Peer == HostID {
			hostRate, clientRate = clientRate, hostRate
		}
		reason := fmt.Errorf("%w: %d on the host, %d on the client", ErrTickRate, hostRate, clientRate)
		s.driver.Load().link.Disconnect(m.Peer, reason)
		if m.Peer == HostID {
			s.refusedRate = true
			c.loseHost(s, reason)
		}
	}
}
