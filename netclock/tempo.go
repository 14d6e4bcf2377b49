package netclock

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

const (
	// A change is announced for the way down, the predicted timeline's lead and some resending: twice
	// the longest round trip and noticeMargin, up to maxNotice.
	noticeMargin, maxNotice = 300 * time.Millisecond, time.Second
	// pastKept is how far back the timeline stays exact, for whoever draws the past.
	pastKept = 6 * time.Second
)

// Scale returns the speed of the simulation as of the last Advance: 1 as a rule, 0 in a pause or with no match on.
func (c *Clock) Scale() float64 {
	if s := c.session.Load(); s != nil && s.inMatch {
		return s.timeline.ScaleAt(s.hostTime)
	}
	return 0
}

// Paused reports whether a match is on and paused, as of the last Advance.
func (c *Clock) Paused() bool { return c.InMatch() && c.Scale() == 0 }

// A plan is a change to the timeline in the making.
type plan struct {
	timeline.Timeline
	end        *hostEnd
	now, start time.Duration // host time; start is the earliest that every peer can follow
}

func (h HostControls) plan() (*plan, error) {
	end, err := h.end()
	if err != nil {
		return nil, err
	}
	if !end.timeline.Running {
		return nil, ErrNoMatch
	}
	p := &plan{Timeline: *end.timeline, end: end, now: end.time()}
	p.Segments = append([]timeline.Segment(nil), p.Segments...)
	p.start = max(p.now+end.notice(), p.last().Start)
	return p, nil
}

func (h *hostEnd) notice() (notice time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range h.clients {
		notice = max(notice, min(2*c.rtt+noticeMargin, maxNotice))
	}
	return notice
}

func (p *plan) last() timeline.Segment { return p.Segments[len(p.Segments)-1] }

func (p *plan) add(start, sim time.Duration, scale float64) {
	p.Segments = append(p.Segments, timeline.Segment{Start: start, Sim: sim, Scale: scale})
}

// pause ends the plan on a whole tick, and returns it.
func (p *plan) pause() Tick {
	rate := Rate(p.Rate)
	if p.last().Scale == 0 {
		return rate.Ticks(p.last().Sim)
	}
	tick := max(rate.Position(p.At(p.start)).Tick, p.end.session.tick) // Pacing may have run it early
	start, _ := p.Reaches(rate.Duration(tick))
	p.add(max(min(start, p.now+maxNotice), p.start), rate.Duration(tick), 0)
	return tick
}

func (p *plan) announce() error {
	for len(p.Segments) > 1 && (p.Segments[1].Start < p.now-pastKept || (p.Segments[1].Start < p.now && len(p.Segments) > timeline.MaxSegments)) {
		p.Segments = p.Segments[1:]
	}
	if len(p.Segments) > timeline.MaxSegments || p.last().Start > p.now+2*maxNotice+Rate(p.Rate).TickLength() {
		return ErrTooManyChanges
	}
	p.end.setTimeline(p.Timeline)
	return nil
}

// Pause stops the simulation on every peer after the tick that it returns. That is at most a
// second ahead, so that all hear in time, and the next tick if there are no clients.
// Sync and messages go on. Like Resume, TickOnce and SetScale, it can fail with ErrNoMatch or ErrTooManyChanges.
func (h HostControls) Pause() (last Tick, err error) {
	p, err := h.plan()
	if err != nil {
		return 0, err
	}
	return p.pause(), p.announce()
}

// Resume ends a pause on every peer at one instant, at most a second ahead.
func (h HostControls) Resume() error {
	p, err := h.plan()
	if err != nil || p.last().Scale != 0 {
		return err
	}
	p.add(p.start, p.last().Sim, p.end.scale)
	return p.announce()
}

// TickOnce runs one more tick of a paused match, and returns it. On a match that is running, it is Pause.
func (h HostControls) TickOnce() (last Tick, err error) {
	p, err := h.plan()
	if err != nil {
		return 0, err
	}
	if paused := p.last(); paused.Scale == 0 {
		rate := Rate(p.Rate)
		next := rate.Duration(rate.Ticks(paused.Sim) + 1)
		p.add(p.start, paused.Sim, 1)
		p.add(p.start+next-paused.Sim, next, 0)
	}
	return p.pause(), p.announce()
}

// SetScale sets how fast ticks come on every peer, from 0.01 to 10, at most a second ahead or
// else on Resume. A tick's Delta does not change. A scale out of range is an ErrConfig.
func (h HostControls) SetScale(scale float64) error {
	p, err := h.plan()
	if err != nil {
		return err
	}
	if err := setting.Check(ErrConfig, "the scale", scale, timeline.MinScale, timeline.MaxScale); err != nil {
		return err
	}
	if current := p.last().Scale; current != 0 && current != scale {
		p.add(p.start, p.At(p.start), scale)
		err = p.announce()
	}
	if err == nil {
		p.end.scale = scale
	}
	return err
}
