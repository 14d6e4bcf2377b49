package predict

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// A window says which ticks a loop can use, and records its restarts. Each History reads it when it
// is next used, so the loop need not know its Histories, and one that is dropped is collected.
type window struct {
	clock   *netclock.Clock
	options *Options
	now     func() time.Duration // local time

	depth netclock.Tick // MaxRollback in ticks, at the fastest scale around now
	match netclock.MatchID
	open  bool // the timelines are running

	full          netclock.Tick // the last one predicted in full
	interpolated  netclock.Position
	inPartialStep bool

	restarts            int     // so far, counting each Stop
	lastStop            int     // the count at the last Stop
	lastMatch, lastJump restart // the second is any restart
	matches             int     // since Start
}

// A restart is a break in the timelines.
type restart struct {
	count    int
	at       time.Duration // local time
	hostTick netclock.Tick
	// Of a new match:
	origin netclock.Tick
	began  time.Duration // local time, at the earliest
}

// A verdict says what a client can do with the state of a tick.
type verdict int

const (
	usable verdict = iota
	tooOld
	tooNew
	early // no match is running yet that it could belong to
)

// measure sets the depth. A faster simulation has more ticks on the way, so it grows with the scale.
func (w *window) measure() {
	span, now := w.options.MaxRollback, w.clock.TimeIn(0)
	simulated := max(now-w.clock.TimeIn(-span), 4*(w.clock.TimeIn(span/4)-now))
	if simulated < span+span/4 { // a stretch is no scale
		simulated = span
	}
	w.depth = w.clock.Rate().Ticks(simulated) + 1
}

// scaled returns a span of real time as simulation time, at the speed that the depth allows for.
func (w *window) scaled(span time.Duration) time.Duration {
	usual := w.clock.Rate().Ticks(w.options.MaxRollback) + 1
	return time.Duration(float64(span) * max(float64(w.depth)/float64(usual), 1))
}

func (w *window) moveTo(full netclock.Tick, interpolated netclock.Position) {
	w.full, w.interpolated = full, interpolated
	w.measure()
}

func (w *window) oldest() netclock.Tick { return w.full - w.depth }

func (w *window) judge(tick netclock.Tick) verdict {
	announced := w.clock.Match()
	switch {
	case !w.open || (announced != w.match && announced != 0):
		return early
	case tick < w.oldest():
		return tooOld
	// By the clock too, which after a slow frame is ahead of the last step.
	case tick > max(w.full, w.clock.Rate().Ticks(w.clock.TimeIn(0)))+w.depth/4:
		return tooNew
	}
	return usable
}

func (w *window) restart(newMatch bool) {
	// matchSlack allows for a match that was paused or slowed as soon as it began.
	const matchSlack = 100 * time.Millisecond
	rate := w.clock.Rate()
	w.measure()
	w.restarts++
	w.open, w.full = true, rate.Ticks(w.clock.Time())
	w.lastJump = restart{count: w.restarts, at: w.now(), hostTick: w.full}
	if newMatch {
		origin := w.clock.TimeIn(-time.Hour)
		w.matches++
		w.lastMatch = w.lastJump
		w.lastMatch.origin = rate.Ticks(origin)
		w.lastMatch.began = w.lastJump.at - (w.clock.Time() - origin) - matchSlack
	}
}

func (w *window) stop() {
	w.restarts++
	w.lastStop = w.restarts
	w.open, w.match, w.matches = false, 0, 0
}
