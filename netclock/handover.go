package netclock

import "github.com/ebitempo/ebitempo/netclock/internal/core/tracker"

// Handover moves a client to another link with no break in its ticks, when its host has left.
//
// On a host's link the clock becomes the host, and goes on with the match as it knew it. On a
// client's link it follows that successor: OnSynced or OnDisconnected tells how that went. The
// old link stays the caller's to close. Choosing the successor, and moving the game's state, are
// up to the game; peers get new IDs.
//
// It fails with ErrNotStarted unless the clock is a client that has been synced, and otherwise as Start does.
func (c *Clock) Handover(link Link) error {
	s := c.session.Load()
	if s == nil || s.end.client == nil || s.timeline == nil {
		return ErrNotStarted
	}
	return s.attach(link)
}

// inherit ends the old endpoint, and returns what the new one carries on from.
func (s *session) inherit() tracker.View {
	s.end.close()
	view, now := *s.view.Load(), s.clock.now()
	view.LastPong = now // the successor gets a whole timeout
	s.hostJoined, s.lost, s.refused, s.lostAt = false, false, false, view.Pongs
	s.synced.Store(false)
	return view
}
