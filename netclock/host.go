package netclock

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/authority"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

// HostControls are what only a host can do. On a client or a stopped clock
// they fail with ErrNotHost. A call that changes nothing sends nothing, so it may be repeated in
// every frame. They belong to the game's goroutine.
type HostControls struct{ clock *Clock }

// Host returns the host's controls.
func (c *Clock) Host() HostControls { return HostControls{c} }

// IsHost reports whether the clock is started, on a host's link or offline.
func (c *Clock) IsHost() bool {
	d := c.driver()
	return d != nil && d.isHost()
}

func (h HostControls) use(do func(a *authority.Authority) error) (err error) {
	if !h.clock.IsHost() {
		if owned, ok := h.clock.Link().(ownedLink); ok {
			return owned.ControlError()
		}
		return ErrNotHost
	}
	h.clock.driver().withAuthority(func(a *authority.Authority) { err = do(a) })
	return err
}

// ClientSynced reports whether OnClientSynced has announced a peer that has
// not left since, and that was heard within Config.Timeout.
func (h HostControls) ClientSynced(peer PeerID) (synced bool, err error) {
	err = h.use(func(a *authority.Authority) error {
		synced = a.ClientSynced(h.clock.now(), authority.Peer(peer))
		return nil
	})
	return synced, err
}

// StartMatch begins a new match on every peer, ending any that is on. Its first tick
// is the one after from: pass 0, or the last tick of a saved game. Clients need not sync again.
func (h HostControls) StartMatch(from Tick) error {
	return h.use(func(a *authority.Authority) error {
		rate := h.clock.Rate()
		if err := setting.Check(ErrConfig, "the tick to start from", from, 0, rate.Ticks(timeline.MaxTime/2)); err != nil {
			return err
		}
		a.StartMatch(h.clock.now(), rate.Duration(from))
		return nil
	})
}

// EndMatch stops the ticks on every peer, as soon as each hears of it. Sync and
// messages go on, for a lobby.
func (h HostControls) EndMatch() error {
	return h.use(func(a *authority.Authority) error {
		a.EndMatch(h.clock.now())
		return nil
	})
}

// Pause stops the simulation on every peer after the tick that it returns. That is at most a
// second ahead, so that all hear in time, or with no clients the next tick, however many are owed.
// Sync and messages go on. Like Resume, TickOnce and SetScale, it can fail with ErrNoMatch or ErrTooManyChanges.
func (h HostControls) Pause() (last Tick, err error) { return h.pauseBy((*authority.Authority).Pause) }

func (h HostControls) pauseBy(plan func(*authority.Authority, time.Duration, int64) (int64, error)) (Tick, error) {
	var last int64
	err := h.use(func(a *authority.Authority) (err error) {
		last, err = plan(a, h.clock.now(), h.clock.ticker().Reached(a.Timeline()))
		return err
	})
	return Tick(last), err
}

// Resume ends a pause on every peer at one instant, at most a second ahead.
func (h HostControls) Resume() error {
	return h.use(func(a *authority.Authority) error { return a.Resume(h.clock.now()) })
}

// PauseOrdered reports whether the last order was to pause, whether or not that has begun. A pause key should go by it, not by Clock.Paused.
func (h HostControls) PauseOrdered() (isOrdered bool) {
	_ = h.use(func(a *authority.Authority) error { // a client has ordered nothing
		isOrdered = h.clock.InMatch() && a.Timeline().Last().Scale == 0
		return nil
	})
	return isOrdered
}

// TickOnce runs one more tick of a paused match, and returns it. On a match that is running, it is Pause.
func (h HostControls) TickOnce() (last Tick, err error) {
	return h.pauseBy((*authority.Authority).TickOnce)
}

// SetScale sets how fast ticks come on every peer, from 0.01 to 10, at most a second ahead or
// else on Resume. A tick's Delta does not change. To fade, call it in every frame.
// A scale out of range is an ErrConfig.
func (h HostControls) SetScale(scale float64) error {
	return h.use(func(a *authority.Authority) error {
		if err := setting.Check(ErrConfig, "the scale", scale, timeline.MinScale, timeline.MaxScale); err != nil {
			return err
		}
		return a.SetScale(h.clock.now(), scale)
	})
}
