// Package tracker is the client's half of the sync protocol. It says when to
// ping, and turns pongs into a reference clock and a timeline. It reads no clock.
package tracker

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/estimator"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

const (
	// A join opens with a burst of pings. The client locks onto the host, which means that
	// it trusts the estimate, when a ping from number burstTail on is answered.
	burstSize = 16
	burstTail = 11
	burstGap  = 6 * time.Millisecond
	// minSamples keeps a lock from resting on one lucky pong.
	minSamples = 3
	// An estimate that could be off by the panic threshold waits for better samples, but only this long.
	maxLockWait = 5 * time.Second
	// Config.AdjustSteps applies in full from this many samples on.
	matureSamples = 224
	// lossGrace is how much later than usual a pong may be before it counts as lost.
	lossGrace = 250 * time.Millisecond
)

// Config holds the settings of the same names in netclock.Config.
type Config struct {
	PingInterval, PanicThreshold time.Duration
	Samples, AdjustSteps         int
}

// A View is all that the game's goroutine needs to know of the host. Events
// are counters, so that no queue can overflow while the game stalls.
type View struct {
	Timeline  *timeline.Timeline // nil until the first lock
	Estimate  estimator.Estimate
	Reference estimator.Line
	Hosts     int // locks so far: one for each host clock followed

	Heard       bool // a pong has come
	Pongs       uint64
	LastPong    time.Duration // local time; it and Pongs change only while locked
	Panics      int
	PanicOffset time.Duration // of the last panic
	RTT, Jitter time.Duration
	Loss        float64
}

// A Tracker follows one host at a time. It is not safe for concurrent use.
type Tracker struct {
	View View

	config    Config
	client    uint32
	pings     pingLog
	trips     roundTrips
	burst     uint32 // the sequence number that opened the latest burst
	host      uint32
	source    *source
	estimator estimator.Estimator
}

// A source is what is known of one host clock.
type source struct {
	timeline *timeline.Timeline
	since    time.Duration
	samples  int // since it was first heard, or last stepped
	locked   bool
}

// New returns a Tracker that marks its pings with client and carries on from view.
func New(config Config, client uint32, view View) *Tracker {
	return &Tracker{
		View: view, config: config, client: client,
		trips: roundTrips{window: make([]time.Duration, config.Samples)},
	}
}

// Client returns the mark of the pings. Any goroutine may call it.
func (t *Tracker) Client() uint32 { return t.client }

// PingInterval returns Config.PingInterval. Any goroutine may call it.
func (t *Tracker) PingInterval() time.Duration { return t.config.PingInterval }

// Status returns what the client tells the host, given its tick rate and whether its game counts as synced.
func (t *Tracker) Status(rate int, synced bool) wire.Status {
	s := wire.Status{Client: t.client, Rate: rate, RTT: t.View.RTT, Host: t.host}
	if t.source != nil {
		s.Version = t.source.timeline.Version
		s.Synced = synced && t.source.locked // the game may not have seen yet that the host is another
	}
	return s
}

// Ping records a ping that leaves now, and says how long to wait before the next.
func (t *Tracker) Ping(now time.Duration) (seq uint32, wait time.Duration) {
	seq = t.pings.add(now)
	t.View.Loss = t.pings.loss(now - t.View.RTT - t.View.Jitter - lossGrace)
	if seq-t.burst < burstSize-1 {
		return seq, burstGap
	}
	// 250 ms is exactly 15 frames at 60 Hz. Without this spread, every ping
	// could meet the same busy part of a frame.
	_, spread := math.Modf(float64(seq) * math.Phi)
	return seq, t.config.PingInterval + time.Duration(spread*float64(t.config.PingInterval/16))
}

// An Outcome says what the caller should do about a message.
type Outcome int

// The outcomes of Receive.
const (
	Taken       Outcome = iota
	Dropped             // unasked for, repeated or stale
	PingNow             // a new burst begins
	Acknowledge         // the host is waiting to hear that its timeline arrived
)

// Receive takes a message that arrived at now.
func (t *Tracker) Receive(now time.Duration, m *wire.Message) Outcome {
	switch m.Kind {
	case wire.KindPong:
		return t.pong(now, m)
	case wire.KindTimeline:
		if t.source == nil || m.Host != t.host {
			return Dropped
		}
		t.adopt(m.Timeline)
		return Acknowledge
	default:
		return Taken
	}
}

func (t *Tracker) pong(now time.Duration, m *wire.Message) Outcome {
	newHost := t.source == nil || m.Host != t.host
	if m.Pong.Client != t.client || (newHost && m.Timeline == nil) {
		return Dropped
	}
	sent, ok := t.pings.answer(m.Pong.Seq)
	if !ok || now < sent {
		return Dropped
	}
	// The time that the host held the pong back is no part of the round trip.
	received := max(now-m.Pong.Held, sent)
	outcome := Taken
	if newHost {
		if t.source != nil || m.Pong.Seq-t.burst >= burstSize {
			// The last burst went unanswered or to another host, whose late pongs must not count.
			t.burst = t.pings.next
			t.pings.oldest = m.Pong.Seq
			outcome = PingNow
		}
		t.host = m.Host
		t.source = &source{timeline: m.Timeline, since: now}
		t.estimator = estimator.Estimator{}
	}
	t.adopt(m.Timeline)
	t.View.Heard = true
	t.View.RTT, t.View.Jitter = t.trips.add(received - sent)

	stepped := t.estimator.Add(estimator.Sample{Sent: sent, Received: received, Host: m.Pong.Time})
	if stepped {
		t.source.samples = 0
	}
	t.source.samples++
	if t.source.locked {
		t.nudge(now)
	} else {
		t.tryLock(now, m.Pong.Seq)
	}
	if t.source.locked {
		t.View.Pongs++
		t.View.LastPong = now
	}
	return outcome
}

func (t *Tracker) adopt(line *timeline.Timeline) {
	if line != nil && line.Version > t.source.timeline.Version {
		t.source.timeline = line
	}
	if t.source.locked {
		t.View.Timeline = t.source.timeline
	}
}

func (t *Tracker) tryLock(now time.Duration, seq uint32) {
	estimate := t.estimator.Estimate()
	vague := estimate.Bound(now, estimate.At(now)) > t.config.PanicThreshold && now-t.source.since < maxLockWait
	if int32(seq-t.burst) < burstTail || t.source.samples < minSamples || vague {
		return
	}
	t.source.locked = true
	t.View.Hosts++
	t.View.Timeline, t.View.Estimate, t.View.Reference = t.source.timeline, estimate, estimate.Line
}

// nudge moves the reference clock toward the estimate. The estimator never
// sees the reference clock, so there is no feedback to overshoot.
func (t *Tracker) nudge(now time.Duration) {
	estimate := t.estimator.Estimate()
	reference := t.View.Reference.At(now)
	offset := estimate.At(now) - reference
	// A young estimate improves faster than a slow reference could follow.
	steps := 1 + (t.config.AdjustSteps-1)*min(t.source.samples, matureSamples)/matureSamples
	if offset.Abs() > t.config.PanicThreshold {
		t.View.Panics++
		t.View.PanicOffset = offset
		steps = 1
	}
	t.View.Estimate = estimate
	t.View.Reference = estimator.Line{Local: now, Host: reference + offset/time.Duration(steps), Drift: estimate.Drift}
}
