package netclock

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/ticker"
)

// maxEarly is how many ticks ahead of its time a Pacing may run a tick.
const maxEarly = 2

// progress is where the tick loop stands.
type progress struct {
	inMatch   bool
	tick      Tick          // the last that ran
	next      Tick          // the next to run
	newest    Tick          // the highest that has run in this match
	localTick Tick          // see Clock.LocalTick
	time      time.Duration // simulation time
	hostTime  time.Duration // the follower's
	localTime time.Duration // of the last Advance
	hosts     int           // the view's count of hosts, as last followed
	steps     int           // run in this frame
}

// owed returns how many ticks the simulation time is past the last one dealt with.
func (p *progress) owed(rate Rate) float64 {
	if !p.inMatch {
		return 0
	}
	return float64(p.time-rate.Duration(p.next-1)) * float64(rate) / float64(time.Second)
}

// Advance is one frame: it delivers the events and runs the ticks that are due.
// It never blocks, allocates nothing, and does nothing on a stopped clock.
func (c *Clock) Advance() { c.AdvanceWith(Pacing{}) }

// Pacing fits Advance to an engine that has a loop of its own. A game that uses
// ebitenhook, or calls Advance once a frame, has no need of it.
type Pacing struct {
	// SameFrame counts this call against the last one's Config.MaxTicksPerFrame.
	SameFrame bool
	// Ticks, if set, chooses how many ticks to run, given how many are owed: 0.9
	// just before one is due. The cap still holds, and none runs over two ticks early.
	Ticks func(owed float64) int
}

// AdvanceWith is Advance under a Pacing.
func (c *Clock) AdvanceWith(pacing Pacing) {
	if c.advancing {
		panic("netclock: Advance called from a handler")
	}
	s := c.session.Load()
	if s == nil {
		return
	}
	c.advancing = true
	defer func() { c.advancing = false }()
	if !pacing.SameFrame {
		s.steps = 0
	}

	if host := s.end.host; host != nil {
		s.pollHost(host)
	} else {
		s.advanced = true
		s.pollLink()
	}
	end, view := s.end, s.view.Load()
	now := c.now() // after the view, so that nothing in it is from the future
	if end.client != nil {
		s.hear(now, view)
	}
	if view.Timeline != nil && s.end == end && !s.refused && !s.stopped {
		s.follow(now, view)
		if s.inMatch && !s.stopped {
			s.runTicks(pacing)
		}
	}
	c.on.frame.Emit(&s.stopped)
}

func (s *session) runTicks(pacing Pacing) {
	c, rate := s.clock, s.clock.Rate()
	count := rate.Ticks(s.time) - s.next + 1
	if pacing.Ticks != nil {
		// Through the timeline, so that no early tick runs past a pause.
		limit := rate.Ticks(s.timeline.At(s.hostTime+maxEarly*rate.TickLength())) - s.next + 1
		count = min(Tick(pacing.Ticks(s.owed(rate))), limit)
	}
	more := func() bool { return count > 0 && s.steps < c.config.MaxTicksPerFrame && !s.matchOver() }
	if !more() {
		return
	}
	c.on.beforeLoop.Emit(&s.stopped)
	for more() {
		batch := ticker.BatchSize(int64(count), c.config.MaxTicksPerFrame-s.steps, c.config.MaxBatch)
		count -= Tick(batch)
		s.next += Tick(batch)
		s.localTick += Tick(batch)
		s.steps++
		step := Step{
			Tick: s.next - 1, Delta: time.Duration(batch) * rate.TickLength(), Physics: PhysicsFactor(batch) * c.Physics(),
			FirstTime: s.next-1 > s.newest, Batch: batch, CatchUp: batch > 1 || more(),
		}
		s.tick, s.newest = step.Tick, max(s.newest, step.Tick)
		c.agenda.Run(c.Match, step.Tick-Tick(batch)+1, step.Tick)
		c.on.beforeTick.Emit(&s.stopped, step)
		c.on.tick.Emit(&s.stopped, step)
		c.on.afterTick.Emit(&s.stopped, step)
	}
	c.on.afterLoop.Emit(&s.stopped)
}

// matchOver reports whether a handler has just stopped the clock or ended the match.
func (s *session) matchOver() bool {
	line := s.view.Load().Timeline
	return s.stopped || line.Match != s.timeline.Match || !line.Running
}

// TimeIn returns the simulation time that the clock expects d of real time from
// this instant, by all that it knew at the last Advance. d may be negative.
// TimeIn(0) is for drawing between ticks.
func (c *Clock) TimeIn(d time.Duration) time.Duration {
	s := c.session.Load()
	if s == nil || s.timeline == nil {
		return 0
	}
	return s.timeline.At(s.follower.At(c.now()) + d)
}
