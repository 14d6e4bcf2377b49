package link

import (
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	clockwire "github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// mostLaterMatches is more than a host starts while an heir hears nothing of it.
const mostLaterMatches = 16

// Lend is for the clock. It and the methods below are for the goroutine that polls.
func (l *Lane) Lend(read func() *timeline.Legacy) { l.lent = read }

// Legacy is for the clock.
func (l *Lane) Legacy() *timeline.Legacy { return l.legacy }

// Known returns what the lane's clock knows of the host's time, or nil.
func (l *Lane) Known() *timeline.Legacy { return l.lent() }

// Inherit has a host's clock go on from another's knowledge, from its next Start.
func (l *Lane) Inherit(legacy *timeline.Legacy) { l.legacy = legacy }

// TimelineOf encodes the timeline that a clock knows, or returns nil if it knows none.
func TimelineOf(known *timeline.Legacy) []byte {
	if known == nil {
		return nil
	}
	return (&clockwire.Message{Kind: clockwire.KindTimeline, Timeline: &known.Timeline}).Append(nil)
}

// InheritNewest takes the last host's newest timeline, of some that are encoded.
func (l *Lane) InheritNewest(timelines [][]byte) {
	for _, encoded := range timelines {
		m, err := clockwire.Decode(encoded)
		if ours := &l.legacy.Timeline; err == nil && m.Timeline != nil && m.Timeline.Version > ours.Version &&
			m.Timeline.Rate == ours.Rate && m.Timeline.Match-ours.Match <= mostLaterMatches {
			*ours = *m.Timeline
		}
	}
}

// Drain takes all that has come of netplay's, and returns the rest.
func (l *Lane) Drain() (rest []netclock.LinkEvent) {
	for e, ok := l.Poll(); ok && len(rest) < patience; e, ok = l.Poll() {
		if e.Kind == netclock.PeerMessage {
			rest = append(rest, e)
		}
	}
	return rest
}

// Carry gives the clock the game's messages from the last host, before anything else.
func (l *Lane) Carry(messages []netclock.LinkEvent) { l.released = append(l.released, messages...) }

// Announce tells the host this client's mark, without waiting for a ping.
func (l *Lane) Announce() {
	_ = l.SendDatagram(netclock.HostID, netclock.ClockChannel, nil) // the next frame does it again
}

// IsConnected reports whether a client has its host now, if its link can tell.
func (l *Lane) IsConnected() bool {
	if l.IsOwn() {
		return true
	}
	flows, ok := l.Conn.(netclock.FlowReporter)
	if !ok {
		return false
	}
	_, err := flows.Flow(netclock.HostID)
	return err == nil
}

// IsOwn reports whether a client's host is in the same Game.
func (l *Lane) IsOwn() bool {
	_, isOwn := l.Conn.(playerEnd)
	return isOwn
}
