package netclock

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/tracker"
)

// follow brings the simulation time up to now, and settles which tick runs next.
func (s *session) follow(now time.Duration, view *tracker.View) {
	config, old, line := &s.clock.config, s.timeline, view.Timeline
	gap, newHost := now-s.localTime, view.Hosts != s.hosts
	newMatch := old == nil || old.Match != line.Match
	reference := view.Reference.At(now)
	if old == nil && s.end.host != nil {
		gap = reference // a host's first frame follows Start
	}
	s.localTime, s.hosts, s.timeline = now, view.Hosts, line

	// A new timeline is no break if it leaves the last frame on its tick.
	rewritten := old != nil && old != line && s.clock.Rate().Ticks(line.At(s.hostTime)) != s.clock.Rate().Ticks(s.time)
	s.hostTime = s.follower.Follow(now, reference, view.Reference.Drift, config.MaxStretch)
	recalibrated := s.follower.Offset().Abs() > config.RecalibrateThreshold || (newHost && newMatch)
	if recalibrated {
		s.follower.Reset(now, reference)
		s.hostTime = reference
	}
	s.time = line.At(s.hostTime)
	s.publishSteering()
	if s.syncedNow {
		s.syncedNow = false
		s.clock.on.synced.Emit(&s.stopped)
	}

	switch {
	case newMatch || line.Running != s.inMatch:
		s.changeMatch(line, newHost)
		if s.inMatch && s.end.host != nil {
			s.skipBacklog(gap)
		}
	case !s.inMatch:
	case recalibrated || rewritten:
		s.jump(JumpRecalibration)
	default:
		s.skipBacklog(gap)
	}
}

func (s *session) publishSteering() {
	if offset := int64(s.follower.Offset()); offset != s.offset.Load() {
		s.offset.Store(offset)
	}
	if stretch := math.Float64bits(s.follower.Stretch() - 1); stretch != s.stretch.Load() {
		s.stretch.Store(stretch)
	}
}

// changeMatch leaves the match that is on, if any, and enters the timeline's, if that is running.
func (s *session) changeMatch(line *timeline.Timeline, newHost bool) {
	on, config, rate := &s.clock.on, &s.clock.config, s.clock.Rate()
	wasInMatch, last := s.inMatch, s.tick
	if wasInMatch {
		s.inMatch = false
		on.matchEnded.Emit(&s.stopped)
	}
	if !line.Running {
		return
	}
	// Whoever was there when the match began runs it from its first tick.
	s.next = rate.Ticks(line.Origin) + 1
	missed := s.time-line.Origin > config.StallThreshold && !config.NeverSkip
	if s.end.client != nil && (newHost || missed) {
		s.next = max(s.next, rate.Ticks(s.time))
	}
	s.inMatch, s.tick, s.newest = true, 0, 0
	if s.localTick == 0 {
		s.localTick = s.next - 1
	}
	s.clock.agenda.Begin(MatchID(line.Match))
	on.matchStarted.Emit(&s.stopped, MatchStart{Match: MatchID(line.Match), Tick: s.next})
	if newHost && wasInMatch {
		on.jump.Emit(&s.stopped, Jump{From: last, To: s.next, Cause: JumpRecalibration})
	}
}

// skipBacklog jumps over what is owed, if that is too much to repay.
func (s *session) skipBacklog(gap time.Duration) {
	rate, threshold := s.clock.Rate(), s.clock.config.StallThreshold
	due := rate.Ticks(s.time)
	if due <= s.next {
		return
	}
	backlog := float64(rate.Duration(due-s.next+1)) / max(s.timeline.ScaleAt(s.hostTime), 1)
	if gap > threshold {
		s.jump(JumpStall)
	} else if backlog > float64(threshold) {
		s.jump(JumpOverload)
	}
}

// jump makes the newest tick due the next to run.
func (s *session) jump(cause JumpCause) {
	rate := s.clock.Rate()
	due := rate.Ticks(s.time)
	to := max(due, rate.Ticks(s.timeline.Origin)+1)
	if s.clock.config.NeverSkip || to == s.next || due == s.next-1 {
		return
	}
	s.next = to
	s.clock.on.jump.Emit(&s.stopped, Jump{From: s.tick, To: to, Cause: cause})
}
