package netclock

import (
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

// HostControls are what only a host can do. On a client or a stopped clock
// they fail with ErrNotHost. They belong to the game's goroutine.
type HostControls struct{ clock *Clock }

// Host returns the host's controls.
func (c *Clock) Host() HostControls { return HostControls{c} }

// IsHost reports whether the clock is started, on a host's link or offline.
func (c *Clock) IsHost() bool {
	_, err := c.Host().end()
	return err == nil
}

func (h HostControls) end() (*hostEnd, error) {
	if s := h.clock.session.Load(); s != nil && s.end.host != nil {
		return s.end.host, nil
	}
	return nil, ErrNotHost
}

// ClientSynced reports whether OnClientSynced has announced a peer that has
// neither left nor gone silent since.
func (h HostControls) ClientSynced(peer PeerID) (bool, error) {
	end, err := h.end()
	if err != nil {
		return false, err
	}
	end.mu.Lock()
	defer end.mu.Unlock()
	c := end.clients[peer]
	return c != nil && c.told.synced, nil
}

// StartMatch begins a new match on every peer, ending any that is on. Its first tick
// is the one after from: pass 0, or the last tick of a saved game. Clients need not sync again.
func (h HostControls) StartMatch(from Tick) error {
	end, err := h.end()
	if err != nil {
		return err
	}
	rate := h.clock.Rate()
	if err := setting.Check(ErrConfig, "the tick to start from", from, 0, rate.Ticks(timeline.MaxTime/2)); err != nil {
		return err
	}
	origin := rate.Duration(from)
	end.scale = 1
	end.setTimeline(timeline.Timeline{
		Match: end.timeline.Match + 1, Rate: int(rate), Origin: origin, Running: true,
		Segments: []timeline.Segment{{Start: end.time(), Sim: origin, Scale: 1}},
	})
	return nil
}

// EndMatch stops the ticks on every peer, as soon as each hears of it. Sync and
// messages go on, for a lobby.
func (h HostControls) EndMatch() error {
	end, err := h.end()
	if err != nil {
		return err
	}
	next, now := *end.timeline, end.time()
	next.Running, next.Segments = false, []timeline.Segment{{Start: now, Sim: next.At(now)}}
	end.setTimeline(next)
	return nil
}
