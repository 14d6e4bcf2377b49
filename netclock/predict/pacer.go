package predict

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// An offset that covers less than this share of samples is urgently too short.
	urgentShare = 0.75
	// lossMemory is the number of inputs that the share of lost ones is averaged over.
	lossMemory = 4096
	// Only this many losses in a row count. More are an outage, which no lead would have bridged.
	maxLossRun = 2
	// A frame longer than longestFrame is a hitch, which no lead should pay for afterwards.
	longestFrame = 200 * time.Millisecond
	// carriedShare is the share of time for which a smooth buffer may be carried on past its newest snapshot.
	carriedShare = 0.15
	// delayMargin keeps a link with no jitter from starving by a hair.
	delayMargin = time.Millisecond
)

// A late input costs the player control, so the lead rises sooner than the delay.
var (
	inputsRise    = patience{far: 50 * time.Millisecond, side: 200 * time.Millisecond}
	snapshotsRise = patience{far: 250 * time.Millisecond, side: 500 * time.Millisecond}
)

// targets are the offsets that the timelines should have.
type targets struct {
	lead, delay target
	gap         time.Duration
}

// A pacer chooses the lead and the delay. Every "now" is a local time.
//
// It measures what they would have had to be, not how far off they were. So there is no
// feedback, and a correction that is still in flight needs no allowing for.
type pacer struct {
	clock   *netclock.Clock
	options *Options
	tally   *tally

	transit   gauge   // from an input's first sending to its first arrival
	lost      float64 // the share of inputs that never arrive
	lossRun   int
	stayAhead bool // of every snapshot; see Loop.Restore
	streams   streams
	frames    frameMeter

	trip      time.Duration // the round trip that the gauges describe
	lastHeard time.Duration // from the host
	silence   timed         // the last long one, by its end
}

func (p *pacer) forget() {
	p.transit.clear()
	p.streams.forget()
	p.lost = 0
}

func (p *pacer) noteArrival(now, transit time.Duration) {
	p.transit.measure(timed{now, transit}, inputsRise)
}

func (p *pacer) noteFate(lost bool) {
	if !lost {
		p.lossRun = 0
		p.lost -= p.lost / lossMemory
		return
	}
	p.lossRun++
	if p.lossRun <= maxLossRun {
		p.lost += (1 - p.lost) / lossMemory
	}
}

// noteHeard says that something came from the host at a local time.
func (p *pacer) noteHeard(at time.Duration) {
	silence := at - p.lastHeard
	if silence > p.silence.delay/2 || at-p.silence.at > time.Second {
		p.silence = timed{at, silence}
	}
	p.lastHeard = max(p.lastHeard, at)
}

// linkHeldUp reports whether the host was heard from for most of the last span of real time.
func (p *pacer) linkHeldUp(now, span time.Duration) bool {
	longest := now - p.lastHeard
	if p.silence.at > now-span {
		longest = max(longest, p.silence.delay)
	}
	return longest < span/2
}

func (p *pacer) noteSnapshot(now time.Duration, a arrival) {
	rate, scale := p.clock.Rate(), p.clock.Scale()
	s := p.streams.note(now, a, rate)
	mayBeRest := a.gap > max(restIntervals*a.interval, 2*s.longestGap()) // a lossy link has long gaps anyway
	if a.gap <= restIntervals*a.interval {
		s.noteGap(a.gap)
	}
	if p.clock.IsHost() || scale == 0 {
		return
	}
	p.noteHeard(now)
	// The first in a frame ends the longest wait.
	if s.lastFrame == p.frames.count || p.frames.isHitch(now) {
		return
	}
	s.lastFrame = p.frames.count
	gap, due := rate.Duration(a.gap), rate.Duration(a.tick)
	transit := time.Duration(float64(p.clock.TimeIn(0)-due) / scale)
	steadyScale := (p.clock.TimeIn(-transit) - due).Abs() <= time.Duration(scale*float64(time.Millisecond+transit.Abs()/16))
	rested := mayBeRest && p.linkHeldUp(now, time.Duration(float64(gap)/scale))
	if steadyScale && !rested {
		// As at scale 1, so that what is learnt holds at any.
		s.needs.measure(timed{now, transit + gap}, snapshotsRise)
	}
}

// reach returns how long an input that is sent now will take: as a rule, or after a hitch at worst.
func (p *pacer) reach() time.Duration {
	switch {
	case !p.transit.ready():
		return p.clock.Stats().RTT / 2
	case p.frames.lastWasHitch:
		return p.transit.covering(p.options.LateShare) + minShift
	}
	return p.transit.quantile(0.5)
}

func (p *pacer) frame(now time.Duration, fresh bool) (want targets) {
	p.frames.note(now, fresh)
	stats := p.clock.Stats()
	p.noteHeard(now - stats.Silence)
	p.followTrip(stats)
	guess := stats.RTT/2 + min(stats.Jitter, stats.RTT/2) // of either one-way delay, until there are samples
	want.lead = p.wantedLead(now, guess)
	want.delay, want.gap = p.wantedDelay(now, guess)

	limit, inputDelay := p.options.MaxRollback/2, p.clock.Rate().Duration(netclock.Tick(p.options.InputDelay))
	if p.transit.ready() && want.lead.value > limit+inputDelay {
		p.tally.warn(warnLeadAtLimit)
	}
	if p.stayAhead {
		behind := inputDelay + p.options.readAhead(p.clock.Rate())
		want.lead.value = max(want.lead.value, behind+p.frames.usual())
		want.lead.urgent = max(want.lead.urgent, behind+p.frames.usual()/2)
	}
	want.lead.value = min(max(want.lead.value, 0), limit+inputDelay)
	want.delay.value = min(max(want.delay.value, 0), limit)
	want.gap = min(want.gap, want.delay.value)
	return want
}

// followTrip moves the gauges with the clock's pings through a pause, which has no samples but may have a new route or a new host.
func (p *pacer) followTrip(stats netclock.Stats) {
	change := (stats.RTT - p.trip) / 2
	if p.clock.Scale() > 0 {
		p.trip = stats.RTT
	} else if change.Abs() > minShift+stats.Jitter {
		p.trip = stats.RTT
		p.transit.moveBy(change)
		for _, s := range p.streams.awaited {
			s.needs.moveBy(change)
		}
	}
}

func (p *pacer) wantedLead(now, guess time.Duration) target {
	// An input waits up to a frame to be read. Frames can keep one phase for minutes, so the worst counts.
	margin := p.frames.usual()
	share := max(0.9*p.options.LateShare-p.lost, p.options.LateShare/4) // a tenth is spare
	if p.options.Slack > 0 {
		share = 0.5
		margin = margin/2 + time.Duration(p.options.Slack*float64(p.clock.Rate().TickLength()))
	}
	if !p.transit.ready() {
		return target{value: guess + margin, urgent: guess + margin}
	}
	value := p.transit.covering(share) + margin
	if p.options.Slack == 0 {
		value += p.transit.headroom(now)
	}
	return target{value, p.transit.quantile(urgentShare) + margin, p.transit.takeMoved()}
}

func (p *pacer) wantedDelay(now, guess time.Duration) (delay target, gap time.Duration) {
	rate, frame := p.clock.Rate(), p.frames.usual()
	if len(p.streams.awaited) == 0 {
		return target{value: guess + 3*rate.TickLength()}, 3 * rate.TickLength()
	}
	for _, s := range p.streams.awaited {
		interval := rate.Duration(s.interval)
		wanted, urgent := guess+interval+2*frame, guess+interval
		if s.needs.ready() {
			// A need above the delay starves the frames for as long as it exceeds it. Half the share is spare.
			share := p.options.LateShare / 2
			if s.smooth {
				share = max(share, carriedShare)
			}
			wanted = s.needs.exceededBy(time.Duration(share*float64(max(interval, frame)))) + delayMargin
			wanted += s.needs.headroom(now)
			urgent = s.needs.quantile(urgentShare) - frame
		}
		delay = target{max(delay.value, wanted), max(delay.urgent, urgent), s.needs.takeMoved() || delay.moved}
		// A quarter more for each lost snapshot, which may meet jitter too.
		longest := rate.Duration(s.longestGap())
		gap = max(gap, longest+(longest-interval)/4)
	}
	return delay, gap
}
