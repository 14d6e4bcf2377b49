// Package authority is the host's half of the sync protocol. It answers pings, keeps the
// roster of clients and plans the timeline. Nothing that a client sends can move its time.
//
// Every "now" is a local time. An Authority is not safe for concurrent use.
package authority

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/estimator"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

const (
	// resendInterval is how often a new timeline goes to the clients that have not acknowledged it.
	resendInterval = 40 * time.Millisecond
	// A client acknowledges each timeline, and is dropped for over 100 datagrams a second.
	// So however often the timeline changes, it is sent no more often than this.
	minSendGap = 20 * time.Millisecond
	// resendFor is how long that goes on. After it, only pongs carry the timeline.
	resendFor = 2 * time.Second
)

// Config describes a host.
type Config struct {
	ID               uint32         // random for each Start
	Clock            estimator.Line // from local time to host time
	Timeout          time.Duration  // after which a silent client no longer counts
	RefuseOtherRates bool           // a client with another tick rate gets no pong
}

// An Authority is one host.
type Authority struct {
	config     Config
	timeline   *timeline.Timeline
	changedAt  time.Duration
	quietUntil time.Duration // no timeline is sent before this
	clients    map[Peer]*client
	unreported []Peer // the clients with an Event, in order of arrival
}

// New returns a host on a timeline: a fresh one, or its predecessor's.
func New(config Config, first timeline.Timeline) *Authority {
	first.Version = max(first.Version, 1)
	return &Authority{config: config, timeline: &first, clients: map[Peer]*client{}}
}

// Timeline returns the current timeline. Every change makes a new one.
func (a *Authority) Timeline() *timeline.Timeline { return a.timeline }

// Clock returns the line from local time to host time.
func (a *Authority) Clock() estimator.Line { return a.config.Clock }

func (a *Authority) setTimeline(now time.Duration, next timeline.Timeline) {
	next.Version = a.timeline.Version + 1
	a.timeline = new(next)
	a.changedAt = now
}

// Receive takes a client's message, and returns the pong to send, if any.
func (a *Authority) Receive(now time.Duration, from Peer, m *wire.Message) (pong wire.Message, ok bool) {
	if m.Kind != wire.KindPing && m.Kind != wire.KindStatus {
		return pong, false
	}
	refused := a.config.RefuseOtherRates && m.Status.Rate != a.timeline.Rate
	a.updateClient(now, from, m.Status, refused)
	pong = wire.Message{
		Kind: wire.KindPong, Host: a.config.ID,
		Pong: wire.Pong{Client: m.Status.Client, Seq: m.Status.Seq, Time: a.config.Clock.At(now)},
	}
	if m.Status.Host != a.config.ID || m.Status.Version != a.timeline.Version {
		pong.Timeline = a.timeline
	}
	return pong, m.Kind == wire.KindPing && !refused
}

// Poll returns the timeline with the clients to send it to, and how long to wait before the next Poll.
// Poll also after each change of the timeline.
func (a *Authority) Poll(now time.Duration) (update wire.Message, to []Peer, wait time.Duration) {
	if now < a.quietUntil {
		return update, nil, a.quietUntil - now
	}
	// Version 1 is no change: every client gets it with its first pong.
	resending := a.timeline.Version > 1 && now-a.changedAt < resendFor
	for peer, c := range a.clients {
		if resending && !a.isSilent(now, c) && c.acknowledged < a.timeline.Version {
			to = append(to, peer)
		}
	}
	if len(to) == 0 {
		return update, nil, a.config.Timeout
	}
	a.quietUntil = now + minSendGap
	return wire.Message{Kind: wire.KindTimeline, Host: a.config.ID, Timeline: a.timeline}, to, resendInterval
}
