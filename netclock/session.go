package netclock

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/ticker"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/tracker"
)

// maxEventsPerAdvance keeps a link that never runs dry from holding up a frame.
const maxEventsPerAdvance = 1 << 16

// warningGap keeps peers from flooding the log.
const warningGap = 10 * time.Second

// A session is all that a clock knows between one Start and the next Stop.
type session struct {
	clock *Clock

	// Shared with other goroutines.
	view    atomic.Pointer[tracker.View]
	synced  atomic.Bool
	dropped atomic.Uint64
	stretch atomic.Uint64 // the bits of the stretch minus 1
	offset  atomic.Int64

	// The game's goroutine alone.
	progress
	end        *endpoint
	stopped    bool
	advanced   bool
	follower   ticker.Follower
	timeline   *timeline.Timeline // the one being ticked
	seen       *tracker.View
	hostJoined bool
	lost       bool          // OnDisconnected has run, and OnSynced not since
	lostAt     uint64        // the count of pongs then
	hostRate   Rate          // as last checked against our own
	refused    bool          // for that rate
	quietUntil time.Duration // local time of the next warning
	syncedNow  bool          // OnSynced is due, once the time has been set
}

// pollLink hands the link's events to the game.
func (s *session) pollLink() {
	on := &s.clock.on
	for range maxEventsPerAdvance {
		if s.stopped {
			return // what is left stays with the link
		}
		end := s.end
		e, ok := end.link.Poll()
		if !ok {
			return
		}
		switch e.Kind {
		case PeerJoined:
			if end.client != nil {
				s.hostJoined = true
				end.client.linkUp()
			}
			on.peerJoined.Emit(&s.stopped, e.Peer)
		case PeerMessage:
			on.message.Emit(&s.stopped, Message{From: e.Peer, Data: e.Data, Reliable: e.Reliable})
		case PeerLeft:
			s.peerLeft(Departure{Peer: e.Peer, Err: e.Err})
		}
	}
}

func (s *session) peerLeft(d Departure) {
	end := s.end
	if end.host != nil {
		end.host.forget(d.Peer)
	}
	if end.host != nil || s.hostJoined {
		s.hostJoined = false
		s.clock.on.peerLeft.Emit(&s.stopped, d)
	}
	if end.client != nil && s.end == end {
		s.disconnect(d.Err)
	}
}

// disconnect reports the loss of the host once, whether the link or the timeout notices first.
func (s *session) disconnect(reason error) {
	s.synced.Store(false)
	s.lostAt = s.view.Load().Pongs
	if !s.lost || errors.Is(reason, ErrGaveUp) {
		s.lost = true
		s.clock.on.disconnected.Emit(&s.stopped, reason)
	}
}

// pollHost delivers the link's events and then the news of the clients' clocks. News is
// counted first, so that it never comes before the joined event of its peer.
func (s *session) pollHost(host *hostEnd) {
	if !s.advanced {
		s.advanced = true
		s.clock.on.synced.Emit(&s.stopped)
	}
	count := host.newsCount()
	s.pollLink()
	for ; count > 0 && !s.stopped; count-- {
		peer, rate, news := host.takeNews()
		if news.mismatch {
			s.mismatch(peer, rate)
		}
		if news.synced {
			s.clock.on.clientSynced.Emit(&s.stopped, peer)
		}
	}
}

// hear turns the changes in a client's view into events.
func (s *session) hear(now time.Duration, view *tracker.View) {
	on, before, end := &s.clock.on, s.seen, s.end
	interrupted := func() bool { return s.stopped || s.end != end } // by a handler's Stop or Handover
	if view != before {
		s.seen = view
		if view.Heard && (before == nil || !before.Heard) {
			on.initialSync.Emit(&s.stopped)
		}
		if before != nil && view.Panics != before.Panics {
			on.panicked.Emit(&s.stopped, view.PanicOffset)
		}
	}
	if view.Timeline == nil || interrupted() {
		return
	}
	if rate := Rate(view.Timeline.Rate); rate != s.hostRate {
		s.checkRate(rate)
	}
	silence := now - view.LastPong
	switch timeout := s.clock.config.Timeout; {
	case s.refused || interrupted():
	case silence > timeout && !s.lost:
		s.disconnect(fmt.Errorf("%w: the host has not answered for %v", ErrTimeout, timeout))
	case silence <= timeout && !s.synced.Load() && view.Pongs > s.lostAt:
		s.lost = false
		s.synced.Store(true)
		end.client.announceSync(view.RTT)
		s.syncedNow = true
	}
}

func (s *session) checkRate(hostRate Rate) {
	c := s.clock
	s.hostRate, s.refused = hostRate, false
	if c.config.MismatchAction == MismatchAdjust {
		c.rate.Store(int32(hostRate))
	} else if hostRate != c.Rate() {
		s.mismatch(HostID, hostRate)
	}
}

func (s *session) mismatch(peer PeerID, rate Rate) {
	c := s.clock
	switch c.config.MismatchAction {
	case MismatchAdjust:
	case MismatchWarn:
		if now := c.now(); now >= s.quietUntil {
			s.quietUntil = now + warningGap
			c.config.Logger.Warn("netclock: a peer has another tick rate", "peer", peer, "theirs", rate, "ours", c.Rate())
		}
	case MismatchSignal:
		c.on.mismatch.Emit(&s.stopped, Mismatch{Peer: peer, Rate: rate})
	case MismatchDisconnect:
		hostRate, clientRate := c.Rate(), rate
		if peer == HostID {
			hostRate, clientRate = rate, c.Rate()
		}
		reason := fmt.Errorf("%w: %d on the host, %d on the client", ErrTickRate, hostRate, clientRate)
		s.end.link.Disconnect(peer, reason)
		if peer == HostID {
			s.refused = true
			s.disconnect(reason)
		}
	}
}
