package netclock

import (
	"math"
	"time"
)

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
	d := s.driver.Load()
	view := d.view.Load()
	stats := Stats{
		Synced: d.synced.Load(), RTT: view.RTT, Jitter: view.Jitter, Loss: view.Loss,
		ClockOffset: time.Duration(s.offset.Load()), Stretch: 1 + math.Float64frombits(s.stretch.Load()),
		Drift: view.Estimate.Drift, Dropped: d.dropped.Load(),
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
