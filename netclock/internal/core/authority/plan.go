package authority

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

// The errors of the same names in netclock.
var (
	ErrNoMatch        = errors.New("netclock: no match is on")
	ErrTooManyChanges = errors.New("netclock: too many changes of tempo are pending")
)

const (
	// A change takes effect after a notice of twice the longest round trip plus noticeMargin, at most
	// maxNotice. That covers the way to a client, the lead of its prediction and some resending.
	noticeMargin, maxNotice = 300 * time.Millisecond, time.Second
	// A new scale replaces one that is planned less than scaleGap before it, so a fade has
	// at most 20 segments pending. The new scale's notice is then up to this much shorter.
	scaleGap = 50 * time.Millisecond
	// pastKept is how long old segments are kept, since clients draw the past.
	pastKept = 6 * time.Second
)

// StartMatch begins a new match now, at simulation time origin.
func (a *Authority) StartMatch(now, origin time.Duration) {
	a.setTimeline(now, timeline.Timeline{
		Match: a.timeline.Match + 1, Rate: a.timeline.Rate, Origin: origin, Running: true,
		Segments: []timeline.Segment{{Start: a.config.Clock.At(now), Sim: origin, Scale: 1}},
	})
}

// EndMatch stops the timeline now.
func (a *Authority) EndMatch(now time.Duration) {
	if !a.timeline.Running {
		return
	}
	next, hostTime := *a.timeline, a.config.Clock.At(now)
	next.Running = false
	next.Segments = []timeline.Segment{{Start: hostTime, Sim: a.timeline.At(hostTime)}}
	a.setTimeline(now, next)
}

// SetRate changes the tick rate, before the first tick.
func (a *Authority) SetRate(now time.Duration, rate int) {
	next := *a.timeline
	next.Rate = rate
	a.setTimeline(now, next)
}

// Pause plans a pause on a whole tick, and returns that. lastRun is the last tick that the host has run or skipped.
func (a *Authority) Pause(now time.Duration, lastRun int64) (last int64, err error) {
	p := a.newPlan(now)
	last = p.pause(lastRun)
	return last, a.commit(now, p)
}

// TickOnce plans one more tick of a pause, or else a pause.
func (a *Authority) TickOnce(now time.Duration, lastRun int64) (last int64, err error) {
	p := a.newPlan(now)
	if paused := p.Last(); paused.Scale == 0 {
		next := p.rate().Duration(p.rate().Ticks(paused.Sim) + 1)
		p.add(p.start, paused.Sim, 1)
		p.add(p.start+next-paused.Sim, next, 0)
	}
	last = p.pause(lastRun)
	return last, a.commit(now, p)
}

// Resume plans the end of a pause.
func (a *Authority) Resume(now time.Duration) error {
	p := a.newPlan(now)
	if paused := p.Last(); paused.Scale == 0 {
		p.add(p.start, paused.Sim, cmp.Or(p.ResumeScale, 1))
		p.ResumeScale = 0
	}
	return a.commit(now, p)
}

// SetScale plans a new speed, which must be valid. In a pause it waits for Resume.
func (a *Authority) SetScale(now time.Duration, scale float64) error {
	p := a.newPlan(now)
	if p.Last().Scale == 0 {
		p.ResumeScale = scale
	} else if p.Last().Scale != scale {
		p.setScale(scale)
	}
	return a.commit(now, p)
}

// A plan is a copy of the timeline that is being changed.
type plan struct {
	timeline.Timeline
	now   time.Duration // host time
	start time.Duration // the earliest host time at which every peer can follow a change
	alone bool          // the host has no clients
}

func (a *Authority) newPlan(now time.Duration) plan {
	var notice time.Duration
	for _, c := range a.clients {
		if !a.isSilent(now, c) {
			notice = max(notice, min(2*c.rtt+noticeMargin, maxNotice))
		}
	}
	p := plan{Timeline: *a.timeline, now: a.config.Clock.At(now)}
	p.start = max(p.now+notice, p.Last().Start)
	p.alone = notice == 0
	return p
}

func (a *Authority) commit(now time.Duration, p plan) error {
	if !p.Running {
		return ErrNoMatch
	}
	if slices.Equal(p.Segments, a.timeline.Segments) && p.ResumeScale == a.timeline.ResumeScale {
		return nil
	}
	p.shortenPast()
	if len(p.Segments) > timeline.MaxSegments || p.Last().Start > p.now+2*maxNotice+p.rate().TickLength() {
		return ErrTooManyChanges
	}
	a.setTimeline(now, p.Timeline)
	return nil
}

func (p *plan) rate() timeline.Rate { return timeline.Rate(p.Rate) }

// add appends a segment to a copy of the slice, which the published timeline shares.
func (p *plan) add(start, sim time.Duration, scale float64) {
	p.Segments = append(slices.Clip(p.Segments), timeline.Segment{Start: start, Sim: sim, Scale: scale})
}

func (p *plan) setScale(scale float64) {
	last := p.Last()
	if last.Start <= max(p.now, p.start-scaleGap) {
		p.add(p.start, p.At(p.start), scale)
		return
	}
	p.Segments = p.Segments[:len(p.Segments)-1]
	p.add(last.Start, last.Sim, scale)
}

// pause ends the plan on a whole tick, and returns it.
func (p *plan) pause(lastRun int64) int64 {
	rate := p.rate()
	if p.Last().Scale == 0 {
		return rate.Ticks(p.Last().Sim)
	}
	p.ResumeScale = p.Last().Scale
	tick := rate.Ticks(p.At(p.start)-1) + 1 // the first that is not before the start
	tick = max(tick, lastRun)               // Pacing may have run it early
	if p.alone && tick > lastRun+1 {
		p.pauseInPast(rate.Duration(lastRun + 1))
		return lastRun + 1
	}
	due, _ := p.Reaches(rate.Duration(tick))
	// In slow motion that tick may be seconds away. The pause does not wait for it.
	p.add(max(min(due, p.now+maxNotice), p.start), rate.Duration(tick), 0)
	return tick
}

// pauseInPast cuts the timeline off at sim, which has passed. No peer may have run a tick after it.
func (p *plan) pauseInPast(sim time.Duration) {
	due, _ := p.Reaches(sim)
	for len(p.Segments) > 0 && p.Last().Sim >= sim {
		p.Segments = p.Segments[:len(p.Segments)-1]
	}
	p.add(due, sim, 0)
}

// shortenPast drops the segments that ended long ago. If too many are left, it merges the oldest
// into one of their mean speed, so that the recent past stays exact and the rest has no gap.
func (p *plan) shortenPast() {
	for len(p.Segments) > 1 && p.Segments[1].Start < p.now-pastKept {
		p.Segments = p.Segments[1:]
	}
	for len(p.Segments) > timeline.MaxSegments && p.Segments[2].Start <= p.now {
		merged, after := p.Segments[0], p.Segments[2]
		mean := float64(after.Sim-merged.Sim) / float64(max(after.Start-merged.Start, 1))
		merged.Scale = min(max(mean, timeline.MinScale), timeline.MaxScale)
		p.Segments = append([]timeline.Segment{merged}, p.Segments[2:]...)
	}
}
