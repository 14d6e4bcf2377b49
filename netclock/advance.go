package netclock

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/ticker"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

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
		s.ticker.NewFrame()
	}

	first := !s.advanced
	s.advanced = true
	if d := s.driver.Load(); d.isHost() {
		if first {
			c.on.synced.Emit(&s.stopped)
		}
		c.pollHost(s, d)
	} else {
		c.pollLink(s)
	}

	d := s.driver.Load()
	view := d.view.Load()
	now := c.now() // after the view, so that nothing in it is from the future
	if !d.isHost() {
		c.pollView(s, d, now, view)
	}
	if view.Timeline != nil && s.isOn(d) && !s.refusedRate {
		s.ticker.Follow(now, &ticker.View{
			Timeline: view.Timeline, Reference: view.Reference, Hosts: view.Hosts, Rate: timeline.Rate(c.Rate()), IsHost: d.isHost(),
		})
		s.publishSteering()
		if !s.ticker.Idle() || s.syncedIsDue || pacing.Ticks != nil {
			c.reportChanges(s)
			c.runTicks(s, pacing)
		}
	}
	c.on.frame.Emit(&s.stopped)
}

// reportChanges tells the game of the sync, of each change of match and of each jump.
func (c *Clock) reportChanges(s *session) {
	if s.syncedIsDue {
		s.syncedIsDue = false
		c.on.synced.Emit(&s.stopped)
	}
	if s.ticker.EndMatch() {
		c.on.matchEnded.Emit(&s.stopped)
	}
	if first, ok := s.ticker.StartMatch(); ok && !s.stopped {
		match := MatchID(s.ticker.Timeline().Match)
		c.agenda.Begin(match)
		c.on.matchStarted.Emit(&s.stopped, MatchStart{Match: match, Tick: Tick(first)})
	}
	if jump, ok := s.ticker.Jump(); ok {
		c.on.jump.Emit(&s.stopped, Jump{From: Tick(jump.From), To: Tick(jump.To), Cause: JumpCause(jump.Cause)})
	}
}

// publishSteering is for Stats. It stores only what has changed, since a store costs far more than a load.
func (s *session) publishSteering() {
	follower := s.ticker.Follower()
	if offset := int64(follower.Offset()); offset != s.offset.Load() {
		s.offset.Store(offset)
	}
	if stretch := math.Float64bits(follower.Stretch() - 1); stretch != s.stretch.Load() {
		s.stretch.Store(stretch)
	}
}

func (c *Clock) runTicks(s *session, pacing Pacing) {
	if !s.ticker.InMatch() || s.stopped {
		return
	}
	if pacing.Ticks == nil {
		s.ticker.Plan()
	} else {
		s.ticker.PlanCount(pacing.Ticks(s.ticker.Owed()))
	}
	if !s.hasStep() {
		return
	}
	c.on.beforeLoop.Emit(&s.stopped)
	for s.hasStep() {
		next := s.ticker.NextStep()
		step := Step{
			Tick: Tick(next.Tick), Batch: next.Batch, FirstTime: next.FirstTime, CatchUp: next.CatchUp,
			Delta: time.Duration(next.Batch) * c.Rate().TickLength(), Physics: PhysicsFactor(next.Batch) * c.Physics(),
		}
		c.agenda.Run(c.Match, step.Tick-Tick(step.Batch)+1, step.Tick)
		c.on.beforeTick.Emit(&s.stopped, step)
		c.on.tick.Emit(&s.stopped, step)
		c.on.afterTick.Emit(&s.stopped, step)
	}
	c.on.afterLoop.Emit(&s.stopped)
}

// hasStep is false once a handler has stopped the clock, or has ended or paused the match.
func (s *session) hasStep() bool {
	if d := s.driver.Load(); d.isHost() {
		if line := d.view.Load().Timeline; line != s.ticker.Timeline() {
			s.ticker.Revise(line)
		}
	}
	return s.ticker.HasStep() && !s.stopped
}
