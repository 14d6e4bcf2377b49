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
	due := rate.Ticks(t.time)
	to := max(due, rate.Ticks(t.view.Timeline.Origin)+1)
	if t.inMatch && !c.started && c.newRate { // the time is the same, but every tick has another number
		t.next, t.newest = to, 0
		return Jump{From: t.tick, To: to, Cause: Recalibration}, true
	}
	// A client that has just entered a match has chosen its first tick.
	if !t.inMatch || t.config.NeverSkip || (c.started && !t.view.IsHost) {
		return jump, false
	}
	if to == t.next || due == t.next-1 { // nothing to skip or repeat
		return jump, false
	}
	jump = Jump{From: t.tick, To: to, Cause: t.jumpCause(due)}
	if jump.Cause != 0 {
		t.next, t.floor = to, 0
	}
	return jump, jump.Cause != 0
}

func (t *Ticker) jumpCause(due int64) Cause {
	// In real time: a faster simulation owes more ticks after the same wait.
	backlog := float64(t.view.Rate.Duration(due-t.next+1)) / t.backlogScale()
	switch {
	case t.changes.recalibrated && !t.changes.started:
		return Recalibration
	case due < t.next: // Pacing has run ticks early
		return 0
	case t.changes.gap > t.config.StallThreshold:
		return Stall
	case backlog > float64(t.config.StallThreshold):
		return Overload
	}
	return 0
}
