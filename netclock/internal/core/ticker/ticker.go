// Package ticker is the tick loop: it decides which ticks run in a frame, and when to jump.
//
// A frame is Follow, then EndMatch, StartMatch and Jump, then Plan and NextStep. Each is a call of its
// own so that the owner can run the game's handlers in between. Every "now" is a local time.
package ticker

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/estimator"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

// Config holds the settings of the same names in netclock.Config.
type Config struct {
	MaxTicksPerFrame, MaxBatch           int
	StallThreshold, RecalibrateThreshold time.Duration
	MaxStretch                           float64
	NeverSkip                            bool
}

// A View is what a frame knows of the host.
type View struct {
	Timeline  *timeline.Timeline
	Reference estimator.Line
	Hosts     int           // changes with each new host clock
	Rate      timeline.Rate // this end's, which need not be the timeline's
	IsHost    bool
}

// A Ticker is not safe for concurrent use. The zero value has never ticked.
type Ticker struct {
	config   Config
	view     View
	follower Follower

	now      time.Duration // of the last Follow
	hostTime time.Duration // the follower's, then
	time     time.Duration // simulation time, then
	due      int64         // the newest tick due, then
	floor    time.Duration // the highest time shown since the last break in the ticks
	changes  changes

	inMatch   bool
	lateMatch uint64
	tick      int64 // the last that ran
	next      int64 // the next to run
	localTick int64
	newest    time.Duration // of the highest tick that has run in this match; a time, since the rate can change

	early           time.Duration // how far ahead of its time this frame may run a tick
	lastPlanned     int64         // the last tick that this frame should run
	steps, maxSteps int           // run in this frame, and its cap
}

// changes is what Follow has found, for the rest of the frame.
type changes struct {
	gap               time.Duration // since the last frame
	newHost, newMatch bool
	recalibrated      bool
	lastRate          timeline.Rate // before the frame
	ended, started    bool
	lastTick          int64 // before the frame
}

// New returns a Ticker whose first frame is measured from now.
func New(config Config, now time.Duration) Ticker { return Ticker{config: config, now: now} }

// Follow brings the simulation time up to now.
func (t *Ticker) Follow(now time.Duration, view *View) {
	old, line := t.view.Timeline, view.Timeline
	c := &t.changes
	c.gap, c.newHost = now-t.now, view.Hosts != t.view.Hosts
	c.lastTick, c.lastRate, c.started = t.tick, t.view.Rate, false
	c.newMatch = old == nil || old.Match != line.Match
	// A client may hear of a change too late: the new timeline puts its last frame on another tick.
	rewritten := old != line && !view.IsHost && view.Rate.Ticks(line.At(t.hostTime)) != view.Rate.Ticks(t.time)

	reference := view.Reference.At(now)
	t.hostTime = t.follower.Follow(now, reference, view.Reference.Drift, t.config.MaxStretch)
	reset := t.follower.Offset().Abs() > t.config.RecalibrateThreshold || (c.newHost && c.newMatch)
	if reset {
		t.follower.Reset(now, reference)
		t.hostTime = reference
	}
	c.recalibrated = reset || rewritten
	t.now = now
	// Field by field, since a copy of the whole makes an idle frame 5% dearer.
	t.view.Timeline, t.view.Hosts, t.view.Rate, t.view.IsHost = line, view.Hosts, view.Rate, view.IsHost
	t.floor = t.Time()
	if c.newMatch || view.IsHost { // a host's time goes back when it pauses in a backlog
		t.floor = 0
	}
	t.setTime()
}

func (t *Ticker) setTime() {
	t.time = t.view.Timeline.At(t.hostTime)
	t.due = t.view.Rate.Ticks(t.time)
}

// Idle reports whether the rest of the frame has nothing to do, unless it runs ticks early.
func (t *Ticker) Idle() bool {
	return t.inMatch && t.due == t.next-1 && t.view.Timeline.Running && !t.changes.newMatch && t.view.Rate == t.changes.lastRate
}

// BecomeHost stops following, and returns the host time and the timeline to carry on with.
func (t *Ticker) BecomeHost(now time.Duration, line timeline.Timeline) (time.Duration, timeline.Timeline) {
	hostTime := t.follower.At(now)
	t.follower.Reset(now, hostTime)
	t.view.Hosts = 1
	// If it has been waiting for the old host, its own time now counts.
	if t.inMatch && line.Match == t.view.Timeline.Match && t.Time() > line.At(hostTime) {
		line.Segments = []timeline.Segment{{Start: hostTime, Sim: t.Time(), Scale: line.Last().Scale}}
	}
	return hostTime, line
}

// JoinLate has a host enter a match at its present, since another has run it so far.
func (t *Ticker) JoinLate(match uint64) { t.lateMatch = match }

// EndMatch leaves the match if the host has, and reports that.
func (t *Ticker) EndMatch() bool {
	t.changes.ended = t.inMatch && (t.changes.newMatch || !t.view.Timeline.Running)
	if t.changes.ended {
		t.inMatch = false
	}
	return t.changes.ended
}

// StartMatch enters the host's match if it is not in it yet, and returns the first tick that it will run.
func (t *Ticker) StartMatch() (first int64, started bool) {
	line, rate := t.view.Timeline, t.view.Rate
	if t.inMatch || !line.Running {
		return 0, false
	}
	// Whoever was there when the match began runs it from its first tick.
	t.next = rate.Ticks(line.Origin) + 1
	missed := t.time-line.Origin > t.config.StallThreshold && !t.config.NeverSkip
	if (!t.view.IsHost && (t.changes.newHost || missed)) || (t.lateMatch != 0 && line.Match == t.lateMatch) {
		t.next = max(t.next, t.due)
	}
	t.inMatch, t.changes.started = true, true
	t.tick, t.newest = 0, 0
	if t.localTick == 0 {
		t.localTick = t.next - 1
	}
	return t.next, true
}

// Timeline returns the timeline of the last Follow, or nil.
func (t *Ticker) Timeline() *timeline.Timeline { return t.view.Timeline }

// Follower returns the simulation clock, to read.
func (t *Ticker) Follower() *Follower { return &t.follower }

// InMatch reports whether a match is on.
func (t *Ticker) InMatch() bool { return t.inMatch }

// Tick returns the last tick that ran in this match, or 0.
func (t *Ticker) Tick() int64 { return t.tick }

// Reached returns the last tick of a timeline's match that has been run or skipped.
func (t *Ticker) Reached(line *timeline.Timeline) int64 {
	if t.inMatch && t.view.Timeline.Match == line.Match {
		return t.next - 1
	}
	return timeline.Rate(line.Rate).Ticks(line.Origin)
}

// LocalTick returns the tick of joining, plus all that have run since.
func (t *Ticker) LocalTick() int64 { return t.localTick }

// Time returns the simulation time of the last Follow. Only a jump, a new match or
// a host's pause takes it back; otherwise it stands still until the timeline has caught up.
func (t *Ticker) Time() time.Duration { return max(t.time, t.floor) }

// TimeIn returns the simulation time that is expected d of host time from now.
func (t *Ticker) TimeIn(now, d time.Duration) time.Duration {
	if t.view.Timeline == nil {
		return 0
	}
	hostTime := t.follower.At(now)
	// While Time is held at the floor, no reading of the future is below it, and the past is measured from it.
	wait := max(t.floor-t.view.Timeline.At(hostTime+max(d, 0)), 0)
	return t.view.Timeline.At(hostTime+d) + wait
}

// Scale returns the speed of the simulation: 0 in a pause or with no match on.
func (t *Ticker) Scale() float64 {
	if !t.inMatch {
		return 0
	}
	return t.view.Timeline.ScaleAt(t.hostTime)
}

// Owed returns how many ticks the simulation time is past the last one that was run or skipped.
func (t *Ticker) Owed() float64 {
	if !t.inMatch {
		return 0
	}
	rate := t.view.Rate
	return float64(t.Time()-rate.Duration(t.next-1)) * float64(rate) / float64(time.Second)
}

// UntilNextTick returns the local time to wait for the next tick, or false if none is coming.
func (t *Ticker) UntilNextTick(now time.Duration) (time.Duration, bool) {
	if !t.inMatch {
		return 0, false
	}
	due, ok := t.view.Timeline.Reaches(t.view.Rate.Duration(t.next))
	return time.Duration(math.Ceil(float64(due-t.follower.At(now)) / t.follower.Stretch())), ok // up, or else a wait of 1 ns would be none, for ever
}
