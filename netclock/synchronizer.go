package netclock

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/tracker"
)

// A Synchronizer shows the two clocks behind the simulation clock. They may
// step either way, so they are for stamps and diagnostics, not for gameplay.
//
// Its readings are in simulation time, are safe from any goroutine, and are
// false until the clock has found its host.
type Synchronizer struct{ clock *Clock }

// Synchronizer returns the clock's synchronizer.
func (c *Clock) Synchronizer() Synchronizer { return Synchronizer{c} }

func (s Synchronizer) view() (*tracker.View, bool) {
	session := s.clock.session.Load()
	if session == nil {
		return nil, false
	}
	view := session.view.Load()
	return view, view.Timeline != nil
}

// ReferenceTime reads the reference clock, which every pong nudges toward the remote time.
func (s Synchronizer) ReferenceTime() (time.Duration, bool) {
	view, ok := s.view()
	if !ok {
		return 0, false
	}
	return view.Timeline.At(view.Reference.At(s.clock.now())), true
}

// RemoteTime returns the current estimate of the host's simulation time.
func (s Synchronizer) RemoteTime() (time.Duration, bool) {
	view, ok := s.view()
	if !ok {
		return 0, false
	}
	return view.Timeline.At(view.Estimate.At(s.clock.now())), true
}

// RemoteTick returns the current estimate of the host's tick, at the host's rate.
func (s Synchronizer) RemoteTick() (Tick, bool) {
	view, ok := s.view()
	if !ok {
		return 0, false
	}
	return Rate(view.Timeline.Rate).Ticks(view.Timeline.At(view.Estimate.At(s.clock.now()))), true
}

// OnInitialSync adds a handler for a client's first answer from the host,
// shortly before it is synced. Call it on the game's goroutine.
func (s Synchronizer) OnInitialSync(handler func()) (remove func()) {
	return s.clock.on.initialSync.Add(handler)
}

// OnPanic adds a handler for when the reference clock has been reset, by offset,
// to the remote time. Call it on the game's goroutine.
func (s Synchronizer) OnPanic(handler func(offset time.Duration)) (remove func()) {
	return s.clock.on.panicked.Add(handler)
}

// Stats is a snapshot of how well a clock is synced. On a host, all that
// describes the way to the host is 0.
type Stats struct {
	Synced bool
	// Silence is the time since the last pong. Stale is set once that is too long
	// to be chance: four ping intervals beyond a round trip.
	Silence time.Duration
	Stale   bool

	// RTT is the mean of the last Config.Samples round trips; all lie within Jitter of it.
	RTT, Jitter time.Duration
	// Loss is the share of the last 64 pings that got no pong.
	Loss float64

	// RemoteOffset is the remote clock minus the reference clock.
	RemoteOffset time.Duration
	// ClockOffset is the reference clock minus the simulation clock, as of the last Advance.
	ClockOffset time.Duration
	// Stretch is the speed of the simulation clock against the local one: above 1 to catch up.
	Stretch float64
	// Drift is how much faster the host's crystal runs than ours: 1e-6 is 1 ppm.
	Drift float64
	// ErrorBound is the farthest that the simulation clock can be from the host's,
	// however the round trip is split between its two directions.
	ErrorBound time.Duration

	// Dropped counts the clock's datagrams that were malformed, repeated or not asked for.
	Dropped uint64
}

// Stats returns the current diagnostics. Any goroutine may call it.
func (c *Clock) Stats() Stats {
	s := c.session.Load()
	if s == nil {
		return Stats{Stretch: 1}
	}
	view := s.view.Load()
	stats := Stats{
		Synced: s.synced.Load(), RTT: view.RTT, Jitter: view.Jitter, Loss: view.Loss,
		ClockOffset: time.Duration(s.offset.Load()), Stretch: 1 + math.Float64frombits(s.stretch.Load()),
		Drift: view.Estimate.Drift, Dropped: s.dropped.Load(),
	}
	if view.Pongs > 0 {
		now := c.now()
		reference := view.Reference.At(now)
		stats.Silence = max(now-view.LastPong, 0)
		stats.Stale = stats.Silence > 4*c.config.PingInterval+view.RTT
		stats.RemoteOffset = view.Estimate.At(now) - reference
		stats.ErrorBound = view.Estimate.Bound(now, reference-stats.ClockOffset)
	}
	return stats
}
