package netplay

import (
	"errors"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/estate"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A host tells its link and its heirs what has changed once in nominationGap.
	nominationGap = 90 * time.Millisecond
	// A host that quits waits up to bequestWait for a large world to reach its heir.
	bequestWait = 10 * time.Second
	// No true tick is further ahead of the clock than mostAhead.
	mostAhead = 5 * time.Second
)

// holdForInquest takes a message while a new host has yet to settle where it goes on from.
func (h *host[W, I]) holdForInquest(from netclock.PeerID, kind wire.Kind, r *wire.Reader) error {
	if !h.inquest.Receive(from, kind, r.Rest, h.isSound) {
		return fmt.Errorf("%w: too many messages before its welcome", netclock.ErrLimit)
	}
	return nil
}

func (h *host[W, I]) isSound(a *match.Account) bool {
	err := guard(func() error {
		_, _, err := match.Unfold(h.match.Sim.Rules, a)
		return err
	})
	// Only a player who has heard of a later match can have its ticks.
	h.lane.InheritNewest(h.inquest.Timelines)
	legacy, rate := h.lane.Legacy(), h.clock.Rate()
	present := rate.Ticks(legacy.Timeline.At(legacy.HostTime+h.readTime().Sub(legacy.At)) + mostAhead)
	return err == nil && a.Ran != "" && !a.Last().After(wire.Moment{Match: netclock.MatchID(legacy.Timeline.Match), Tick: present})
}

// inquire is the frame of such a host. Once it has settled, it takes over.
func (h *host[W, I]) inquire(now match.Now) error {
	q := h.inquest
	isOver := q.IsOver(now.Time)
	if h.lane.Post(&q.Out); !isOver {
		return nil
	}
	if h.lane.InheritNewest(q.Timelines); h.lane.Legacy().Timeline.Version > h.lane.Known().Timeline.Version {
		h.clock.Stop()
		return h.clock.Start(h.lane)
	}
	h.inquest = nil
	if err := h.match.Inherit(constantsOf(h.clock, 0), &q.Account, &q.Will.Seats, q.Handing, h.lane.HostRun(), now); err != nil {
		return err
	}
	if err := h.resume(&q.Account, now); err != nil {
		return err
	}
	for _, m := range q.Held {
		h.takeMessage(m.From, m.Kind, &wire.Reader{Rest: m.Data})
	}
	return nil
}

// resume fits the inherited match to the clock's, which may have ended, or be a later one that nobody has had a tick of.
func (h *host[W, I]) resume(a *match.Account, now match.Now) error {
	sim, current := h.match.Sim, h.clock.Match()
	if sim.Match != 0 {
		h.mode.Resume(a, now)
	}
	if sim.Match != 0 && sim.Match != current {
		if err := h.mode.EndMatch(now); err != nil {
			return err
		}
	}
	if current != 0 && sim.Match != current {
		h.startMatch(netclock.MatchStart{Match: current, Tick: h.clock.Rate().Ticks(h.lane.Legacy().Timeline.Origin) + 1})
	}
	h.lastTick, h.owesTicks = min(sim.Tick, now.Tick-1), current != 0
	return nil
}

// nominate tells the link who could take over, and those what they would need.
func (h *host[W, I]) nominate(now time.Time) error {
	if h.room == nil || now.Sub(h.nominatedAt) < nominationGap {
		return nil
	}
	h.nominatedAt = now
	var nominees []succession.Nominee
	peers := map[PlayerID]netclock.PeerID{}
	for c := range h.match.Seats.Candidates {
		nominees, peers[PlayerID(c.Seat)] = append(nominees, succession.Nominee{Peer: c.Peer, RoundTrip: c.RoundTrip}), c.Peer
	}
	h.nominees.Store(&peers)
	standing := h.room.Nominate(nominees)
	return h.testator.Tell(standing.Heirs, standing.Attentive, now)
}

// peerOf is for any goroutine.
func (h *host[W, I]) peerOf(player PlayerID) (peer netclock.PeerID, isNominee bool) {
	if peers := h.nominees.Load(); peers != nil {
		peer, isNominee = (*peers)[PlayerID(wire.Seat(player).Machine())]
	}
	return peer, isNominee
}

// bequeath is a host's last act. It returns once the link has all of that.
func (h *host[W, I]) bequeath(p succession.Parting) {
	isTransfer := false
	h.do(func(now match.Now) (err error) {
		if h.inquest != nil {
			return nil
		}
		b := estate.Bequest{Heir: p.Heir, Timeline: h.lane.Timeline(), HostStays: !p.Quits}
		if h.match.Sim.Match != 0 {
			b.Account, err = h.mode.Account(p.Heir, now)
		}
		if own := h.match.Seats.HeldBy(h.own); own != nil && p.Quits {
			h.mode.Drop(own)
			h.match.Seats.Leave(own, netclock.ErrClosed, now.Time)
		}
		isTransfer = err == nil && h.testator.Bequeath(b, now.Time)
		return err
	})
	for end := time.Now().Add(bequestWait); isTransfer && time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		h.lane.Post(&h.match.Out)
		if _, err := h.lane.Conn.(succession.Conn).Flow(p.Heir); errors.Is(err, netclock.ErrNoPeer) || h.lane.Traffic(p.Heir).HasTransferred {
			return
		}
	}
}
