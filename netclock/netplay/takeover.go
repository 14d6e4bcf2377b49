package netplay

import (
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/estate"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/link"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A host tells its link and its heirs what has changed once in nominationGap.
	nominationGap = 90 * time.Millisecond
	// A host that quits waits leastBequestWait for its heir, and for a large world as long as that takes at slowUplink, up to mostBequestWait.
	leastBequestWait, mostBequestWait, slowUplink = time.Second, 10 * time.Second, 50_000 // bytes a second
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
	h.inquest, q.Handing.IsStale = nil, q.Will.Match < q.Account.Match
	if err := h.match.Inherit(constantsOf(h.clock, 0), &q.Account, &q.Will.Seats, q.Handing, now); err != nil {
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
		h.mode.Resume(a, h.recent, now)
	}
	h.recent = nil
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
	h.attentive = standing.Attentive
	return h.testator.Tell(standing.Heirs, standing.Attentive, now)
}

// isInDoubt holds while another may be the host.
func (h *host[W, I]) isInDoubt() bool { return h.room != nil && h.room.Lost() != nil }

// maySeat is false while a successor might never hear of a new seat.
func (h *host[W, I]) maySeat() bool { return !h.isResigning && !h.isInDoubt() }

// callBack asks those who were put off to say hello again, once they can be seated.
func (h *host[W, I]) callBack() {
	if !h.maySeat() {
		return
	}
	for _, peer := range h.putOff {
		h.match.Out.Add(peer, wire.Reliable, wire.Begin(wire.Reseated))
	}
	h.putOff = nil
}

// peerOf is for any goroutine.
func (h *host[W, I]) peerOf(player PlayerID) (peer netclock.PeerID, isNominee bool) {
	if peers := h.nominees.Load(); peers != nil {
		peer, isNominee = (*peers)[PlayerID(wire.Seat(player).Machine())]
	}
	return peer, isNominee
}

// leave takes the host's own player out, who quits.
func (h *host[W, I]) leave() {
	if own := h.match.Seats.HeldBy(h.own); own != nil {
		h.mode.Drop(own)
		h.match.Seats.Leave(own, netclock.ErrClosed, h.readTime())
	}
}

// bequeath is a host's last act. The match goes on until the heir has a draft, so that it stands only for the difference.
func (h *host[W, I]) bequeath(heir netclock.PeerID, stays bool) {
	h.isResigning = true
	if h.clock.Advance(); h.inquest != nil {
		return
	}
	b, end := estate.Bequest{Heir: heir, HostStays: stays}, time.Now().Add(leastBequestWait)
	h.do(func(now match.Now) (err error) {
		if h.match.Sim.Match != 0 && h.rules.Mode == Snapshots {
			b.Account, err = h.mode.Account(heir, now)
		}
		end = end.Add(min(time.Duration(h.testator.Draft(b, now.Time))*time.Second/slowUplink, mostBequestWait-leastBequestWait))
		return err
	})
	for h.room = nil; h.isHeard(heir) && h.testator.Awaits(heir) && time.Now().Before(end); h.clock.Advance() {
		time.Sleep(settlingGap)
	}
	isLarge := false
	h.do(func(now match.Now) (err error) {
		if b.Timeline = link.TimelineOf(h.lane.Known()); h.match.Sim.Match != 0 {
			b.Account, err = h.mode.Account(heir, now)
		}
		if stays && err == nil { // so that its own player could take over again
			err = h.testator.Tell([]netclock.PeerID{h.own}, h.attentive, now.Time)
		}
		isLarge = err == nil && h.testator.Bequeath(b, now.Time)
		return err
	})
	end = end.Add(leastBequestWait)
	for h.isBequeathed = true; isLarge && h.isHeard(heir) && h.testator.Awaits(heir) && time.Now().Before(end); h.lane.Drain() {
		h.lane.Post(&h.match.Out)
		time.Sleep(settlingGap)
	}
}

// isHeard is false for a peer who has gone.
func (h *host[W, I]) isHeard(peer netclock.PeerID) bool {
	return !h.isOver && h.match.Seats.HeldBy(peer) != nil
}
