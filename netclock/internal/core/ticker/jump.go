package ticker

// A Cause is a netclock.JumpCause.
type Cause int

// The causes. The zero Cause is no jump.
const (
	Stall Cause = iota + 1
	Overload
	Recalibration
)

// A Jump is a break in the sequence of ticks.
type Jump struct {
	From, To int64 // the last tick that ran, and the next to run
	Cause    Cause
}

// Jump makes the newest tick due the next to run, if the frame calls for that.
func (t *Ticker) Jump() (jump Jump, jumped bool) {
	c, rate := &t.changes, t.view.Rate
	if c.newHost && c.ended && c.started { // the host has started afresh
		return Jump{From: c.lastTick, To: t.next, Cause: Recalibration}, true
	}
	renumbered := rate != c.lastRate && !c.started // the time is the same, but every tick has another number
	if !t.inMatch || (t.due == t.next-1 && !renumbered) {
		return jump, false
	}
	jump = Jump{From: t.tick, To: max(t.due, rate.Ticks(t.view.Timeline.Origin)+1)}
	justJoined := c.started && !t.view.IsHost // it has chosen its first tick
	if renumbered {
		jump.Cause = Recalibration
		if jump.To == rate.Ticks(t.newest) { // its time has been run already
			jump.To++
		}
	} else if jump.To != t.next && !t.config.NeverSkip && !justJoined {
		jump.Cause = t.jumpCause()
	}
	if jump.Cause == 0 {
		return Jump{}, false
	}
	t.next, t.floor = jump.To, 0
	return jump, true
}

func (t *Ticker) jumpCause() Cause {
	// In real time: a faster simulation owes more ticks after the same wait.
	backlog := float64(t.view.Rate.Duration(t.due-t.next+1)) / t.backlogScale()
	switch {
	case t.changes.recalibrated && !t.changes.started:
		return Recalibration
	case t.due < t.next: // Pacing has run ticks early
		return 0
	case t.changes.gap > t.config.StallThreshold:
		return Stall
	case backlog > float64(t.config.StallThreshold):
		return Overload
	}
	return 0
}
