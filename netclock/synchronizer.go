package netclock

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/tracker"
)

// A Synchronizer shows the two clocks behind the simulation clock. They may
// move either way, so they are for stamps and diagnostics, not for gameplay.
//
// Its readings are in simulation time, are safe from any goroutine, and are
// false until the clock has found its host.
type Synchronizer struct{ clock *Clock }

// Synchronizer returns the clock's synchronizer.
func (c *Clock) Synchronizer() Synchronizer { return Synchronizer{c} }

func (s Synchronizer) view() (*tracker.View, bool) {
	d := s.clock.driver()
	if d == nil {
		return nil, false
	}
	view := d.view.Load()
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
