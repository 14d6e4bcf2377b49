package netclock

// A MatchID names a match, and is the same on every peer. Put it in a message to tell one from an earlier match.
type MatchID uint64

// Match returns the ID of the match that the host last announced, or 0 if none is on.
func (c *Clock) Match() MatchID {
	if d := c.driver(); d != nil {
		if line := d.view.Load().Timeline; line != nil && line.Running {
			return MatchID(line.Match)
		}
	}
	return 0
}

// Schedule calls back once, before the handlers of a tick on the shared clock. If a jump passes
// over that tick, or it has run already, the call comes before the next, and late says by how many.
//
// The callback belongs to the match that is on, or else to the next, and is dropped with it.
// Package predict schedules on its two timelines.
func (c *Clock) Schedule(tick Tick, callback func(late Tick)) (cancel func()) {
	return c.agenda.Add(c.Match(), tick, callback)
}
