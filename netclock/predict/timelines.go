package predict

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// unseenSpeed is how much the predicted timeline can be stretched before the own ship looks hurried.
const unseenSpeed = 0.08

// Times returns both timelines in simulation time, unrounded, as of the last Advance. Unlike Timing's,
// the interpolated one comes to rest on the last tick of a pause, and on a host it waits for the host's own Snapshots.
func (l *Loop) Times() (predicted, interpolated time.Duration) {
	t := &l.timelines
	switch {
	case t.ending, t.hosting && l.clock.InMatch():
		return l.clock.Time(), t.interpolated
	case t.started:
		return t.predicted, t.interpolated
	}
	return l.clock.Time(), l.clock.Time()
}

// TimesIn is Times for d of real time from this instant, as [netclock.Clock.TimeIn] is.
func (l *Loop) TimesIn(d time.Duration) (predicted, interpolated time.Duration) {
	t, now := &l.timelines, l.now()
	switch {
	case t.ending:
		return l.clock.TimeIn(d), t.endingAt(now + d)
	case t.started:
		return t.predictedIn(now, d), t.interpolatedIn(now, d)
	}
	return l.clock.TimeIn(d), l.clock.TimeIn(d) - t.hostLag(now, d)
}

// timelines places a client's timelines beside the clock. Every "now" is a local time.
type timelines struct {
	clock     *netclock.Clock
	options   *Options
	maxSpeed  float64 // by which an offset may stretch a timeline
	lastScale float64 // before any pause

	lead, delay slew // real time: of the inputs, and of the interpolated timeline
	inputDelay  slew // simulation time
	gap         slew // simulation time: the part of the delay that is spent between snapshots

	origin    time.Duration // of the match
	started   bool
	lastFrame time.Duration
	// As of the last frame. Inputs are read as the input timeline reaches their ticks.
	input, predicted, interpolated time.Duration
	lastInterpolated               time.Duration // of the frame before

	ending  bool // the match is over, and the interpolated timeline plays on to endTime
	endTime time.Duration
	hosting bool
}

func (t *timelines) restart() { t.started, t.ending, t.hosting = false, false, false }

// advance moves a client's timelines on to now.
func (t *timelines) advance(now time.Duration, want targets) {
	t.noteScale()
	inputDelay := t.clock.Rate().Duration(netclock.Tick(t.options.InputDelay))
	if elapsed := now - t.lastFrame; t.started {
		t.steer(elapsed, want, inputDelay)
	} else {
		t.lead, t.delay = slewAt(want.lead.value), slewAt(want.delay.value)
		t.inputDelay, t.gap = slewAt(inputDelay), slewAt(want.gap)
		t.input, t.predicted, t.interpolated = math.MinInt64, math.MinInt64, math.MinInt64
	}
	t.started, t.lastFrame = true, now
	t.input = max(t.input, t.inputIn(now, 0))
	t.predicted = max(t.predicted, t.predictedIn(now, 0))
	interpolated := max(t.interpolated, t.interpolatedIn(now, 0))
	t.lastInterpolated = t.interpolated
	if t.lastInterpolated == math.MinInt64 {
		t.lastInterpolated = interpolated
	}
	t.interpolated = interpolated
}

func (t *timelines) noteScale() {
	if scale := t.clock.Scale(); scale > 0 {
		t.lastScale = scale
	}
}

func (t *timelines) steer(elapsed time.Duration, want targets, inputDelay time.Duration) {
	t.lead.steer(elapsed, want.lead, t.leadSpeed(want.lead))
	t.delay.steer(elapsed, want.delay, t.maxSpeed)

	simulated := time.Duration(float64(elapsed) * t.clock.Scale())
	t.inputDelay.steer(simulated, target{value: inputDelay, moved: true}, min(t.maxSpeed, unseenSpeed))
	if t.slowdown(0, t.delay.value) < 0.01 { // the gap then has no effect
		t.gap = slewAt(want.gap)
	}
	t.gap.steer(simulated, target{value: want.gap, moved: want.delay.moved}, t.maxSpeed)
}

// leadSpeed returns how fast the lead may change.
func (t *timelines) leadSpeed(want target) float64 {
	switch {
	case want.value <= t.lead.value:
		return t.maxSpeed
	case t.lead.value < want.urgent-nearEnough: // many inputs are late, so the player has little control
		return 2 * t.maxSpeed
	}
	return min(t.maxSpeed, unseenSpeed)
}

// leadOfInputs is Timing.Lead.
func (t *timelines) leadOfInputs() time.Duration { return max(t.lead.value-t.inputDelay.value, 0) }

// wentBack reports whether the inputs have been read past where the clock now says.
func (t *timelines) wentBack(now time.Duration) bool {
	return t.started && t.inputIn(now, 0) < t.input-t.clock.Rate().TickLength()/2
}

// simulatedSince returns the simulation time from the last frame to a local time.
func (t *timelines) simulatedSince(at time.Duration) time.Duration {
	return time.Duration(float64(at-t.lastFrame) * t.clock.Scale())
}

func (t *timelines) inputIn(now, d time.Duration) time.Duration {
	lead := t.lead.in(now + d - t.lastFrame)
	return max(t.clock.TimeIn(d+lead), t.clock.TimeIn(d)+t.inputDelay.in(t.simulatedSince(now+d)))
}

func (t *timelines) predictedIn(now, d time.Duration) time.Duration {
	lead := t.lead.in(now + d - t.lastFrame)
	readAhead := t.options.readAhead(t.clock.Rate())
	inputDelay := t.inputDelay.in(t.simulatedSince(now + d))
	return max(t.trailing(d+lead, inputDelay+readAhead), t.trailing(d, readAhead), t.origin)
}

func (t *timelines) interpolatedIn(now, d time.Duration) time.Duration {
	delay, gap := t.delay.in(now+d-t.lastFrame), float64(t.gap.in(t.simulatedSince(now+d)))
	// The way to us takes real time. The gap between snapshots is simulation time, and so lasts longer in slow motion.
	if t.pausedIn(d) {
		return t.clock.TimeIn(d - delay - time.Duration(gap*max(1/t.lastScale-1, 0)))
	}
	return t.clock.TimeIn(d-delay) - time.Duration(gap*t.slowdown(d, delay))
}

// slowdown returns 1 less the mean scale over a span of real time that ends at d, or 0 above full speed.
func (t *timelines) slowdown(d, span time.Duration) float64 {
	span = max(span, time.Millisecond)
	return max(1-float64(t.clock.TimeIn(d)-t.clock.TimeIn(d-span))/float64(span), 0)
}

func (t *timelines) pausedIn(d time.Duration) bool {
	return t.clock.TimeIn(d) == t.clock.TimeIn(d+time.Millisecond)
}

// trailing returns the clock's time at d, less a trail of simulation time. In a pause it goes on
// at the last speed, and so comes to rest where the clock has.
func (t *timelines) trailing(d, trail time.Duration) time.Duration {
	if trail > 0 && t.pausedIn(d) {
		return t.clock.TimeIn(d - min(time.Duration(float64(trail)/t.lastScale), time.Second))
	}
	return t.clock.TimeIn(d) - trail
}

// followAsHost keeps a host's interpolated timeline behind its own newest snapshot.
func (t *timelines) followAsHost(now time.Duration, longestGap netclock.Tick) {
	t.noteScale()
	want := t.clock.Rate().Duration(longestGap)
	if !t.hosting {
		t.hosting, t.gap, t.lastFrame = true, slewAt(want), now
	}
	t.gap.steer(t.simulatedSince(now), target{value: want, moved: true}, t.maxSpeed)
	t.lastFrame = now
	t.interpolated = t.clock.Time() - t.hostLag(now, 0)
}

func (t *timelines) hostLag(now, d time.Duration) time.Duration {
	if !t.hosting || !t.clock.InMatch() {
		return 0
	}
	return t.clock.TimeIn(d) - t.trailing(d, t.gap.in(t.simulatedSince(now+d)))
}

// end begins to play out a match that the host has ended.
func (t *timelines) end(now time.Duration) {
	// The client's own time has run past the end. If no new match is on, the host's has stopped there.
	t.endTime, _ = t.clock.Synchronizer().ReferenceTime()
	if t.clock.Match() != 0 {
		sinceStart := t.clock.Time() - t.clock.TimeIn(-time.Hour)
		t.endTime = t.interpolated + time.Duration(float64(t.delay.value+now-t.lastFrame-sinceStart)*t.lastScale)
	}
	t.started, t.ending = false, true
	t.endTime = max(t.endTime, t.interpolated)
}

func (t *timelines) endingAt(at time.Duration) time.Duration {
	return min(t.interpolated+time.Duration(float64(at-t.lastFrame)*t.lastScale), t.endTime)
}

func (t *timelines) playOut(now time.Duration) time.Duration {
	t.interpolated = max(t.interpolated, t.endingAt(now))
	t.lastFrame = now
	return t.interpolated
}

func (t *timelines) reachedEnd() bool { return t.interpolated >= t.endTime }
