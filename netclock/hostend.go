package netclock

import (
	"cmp"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/estimator"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/tracker"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

const (
	// resendInterval is how often a new timeline goes to the clients that have not acknowledged it.
	resendInterval = 40 * time.Millisecond
	// resendFor ends that for clients that have gone quiet. Pongs carry the timeline for ever.
	resendFor = 2 * time.Second
)

// A hostEnd answers pings and keeps the clients' copies of the timeline fresh.
// Nothing that a client sends can move its time.
type hostEnd struct {
	*endpoint
	id    uint32
	line  estimator.Line // from local time to host time
	scale float64        // to resume at; the game's goroutine alone

	mu       sync.Mutex
	timeline *timeline.Timeline
	changed  time.Duration // local time of the last change of timeline
	clients  map[PeerID]*client
	news     []PeerID // each client at most once, in order of arrival
	hasNews  atomic.Bool
}

// newHostEnd begins a timeline, unless it has inherited one in a handover.
func newHostEnd(e *endpoint, inherited *timeline.Timeline) *hostEnd {
	s, clock := e.session, e.session.clock
	h := &hostEnd{endpoint: e, id: rand.Uint32(), scale: 1, clients: map[PeerID]*client{}, timeline: &timeline.Timeline{}}
	h.line = estimator.Line{Local: clock.now()}
	first := timeline.Timeline{
		Match: 1 + rand.Uint64()>>1, Running: !clock.config.StartInLobby,
		Segments: []timeline.Segment{{Scale: scaleOf(!clock.config.StartInLobby)}},
	}
	if inherited != nil {
		first, h.line.Host = *inherited, s.follower.At(h.line.Local)
		h.scale = cmp.Or(first.Segments[len(first.Segments)-1].Scale, 1)
		s.follower.Reset(h.line.Local, h.line.Host)
		s.hosts, s.syncedNow = 1, true
	}
	first.Rate = int(clock.Rate())
	h.setTimeline(first)
	s.synced.Store(true)
	return h
}

func scaleOf(running bool) float64 {
	if running {
		return 1
	}
	return 0
}

func (h *hostEnd) time() time.Duration { return h.line.At(h.session.clock.now()) }

// setTimeline makes next the timeline, for this end and for the clients.
// Only the game's goroutine calls it, so that one may read h.timeline unlocked.
func (h *hostEnd) setTimeline(next timeline.Timeline) {
	next.Version = h.timeline.Version + 1
	h.mu.Lock()
	h.timeline, h.changed = &next, h.session.clock.now()
	h.mu.Unlock()
	h.publish(tracker.View{
		Timeline: &next, Reference: h.line, Hosts: 1,
		Estimate: estimator.Estimate{Line: h.line, Earliest: h.line, Latest: h.line},
	})
	h.wakeUp()
}

func (h *hostEnd) setRate(rate int) {
	next := *h.timeline
	next.Rate = rate
	h.setTimeline(next)
}

func (h *hostEnd) receive(now time.Duration, from PeerID, m *wire.Message) {
	if m.Kind != wire.KindPing && m.Kind != wire.KindStatus {
		return
	}
	pong := wire.Message{
		Kind: wire.KindPong, Host: h.id,
		Pong: wire.Pong{Client: m.Status.Client, Seq: m.Status.Seq, Time: h.line.At(now)},
	}
	h.mu.Lock()
	welcome := m.Status.Rate == h.timeline.Rate || h.session.clock.config.MismatchAction != MismatchDisconnect
	h.note(now, from, m.Status, welcome)
	if m.Status.Host != h.id || m.Status.Version != h.timeline.Version {
		pong.Timeline = h.timeline
	}
	h.mu.Unlock()
	switch {
	case !welcome || m.Kind != wire.KindPing:
	case m.Status.Hold == 0:
		h.send(from, &pong)
	default:
		h.sendLater(from, pong, now, m.Status.Hold)
	}
}

func (h *hostEnd) sendLater(to PeerID, pong wire.Message, came, hold time.Duration) {
	time.AfterFunc(hold, func() {
		select {
		case <-h.quit:
		default:
			pong.Pong.Held = max(h.session.clock.now()-came, 0)
			h.send(to, &pong)
		}
	})
}

// work forgets the clients that have gone silent, and repeats a new timeline.
func (h *hostEnd) work() time.Duration {
	now, timeout := h.session.clock.now(), h.session.clock.config.Timeout
	var behind []PeerID
	h.mu.Lock()
	update := wire.Message{Kind: wire.KindTimeline, Host: h.id, Timeline: h.timeline}
	for peer, c := range h.clients {
		if now-c.lastHeard > timeout && !c.inNews {
			delete(h.clients, peer)
		} else if c.acknowledged < h.timeline.Version && h.timeline.Version > 1 && now-h.changed < resendFor {
			behind = append(behind, peer)
		}
	}
	h.mu.Unlock()
	for _, peer := range behind {
		h.send(peer, &update)
	}
	if len(behind) > 0 {
		return resendInterval
	}
	return timeout / 10
}
