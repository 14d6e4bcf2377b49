package predict

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// How long a run must last to shift a spread. Snapshots can be missing for a while by chance.
	inputsRise, snapshotsRise, bothFall = 250 * time.Millisecond, 500 * time.Millisecond, time.Second
	// An offset that covers less than this share of samples is urgently too short.
	urgentShare = 0.75
	// lossMemory is the number of inputs that the share of lost ones is averaged over.
	lossMemory = 4096
	// A frame longer than longestFrame is a hitch, which no lead should pay for afterwards.
	longestFrame = 200 * time.Millisecond
)

// A pacer chooses the lead and the delay.
//
// It measures what they would have had to be, not how far off they were. So there is no
// feedback, and a correction that is still in flight needs no allowing for.
type pacer struct {
	options     *Options
	lead, delay slew

	transit spread  // from an input's first sending to its first arrival
	lost    float64 // the share of inputs that never arrive
	age     spread  // of the newest snapshot, in each frame
	// gaps holds the longest wait for an Advance in each of the last few spans of time.
	// Counting Advances would not do: a slow frame has several in a row.
	gaps     [4]time.Duration
	spans    int
	inSpan   time.Duration
	frameGap time.Duration // the second longest of gaps

	hasSnapshot bool
	newest      netclock.Tick
}

func (p *pacer) forget() {
	p.transit.clear()
	p.age.clear()
	p.lost = 0
}

func samples(d, each time.Duration) int {
	return min(max(int(d/max(each, time.Millisecond)), 15), spreadWindow/2)
}

func (p *pacer) noteArrival(transit time.Duration, rate netclock.Rate) {
	rise := samples(inputsRise, rate.TickLength())
	p.transit.add(transit, runs{rise / 3, rise, samples(bothFall, rate.TickLength())})
	p.lost -= p.lost / lossMemory
}

func (p *pacer) noteLoss() { p.lost += (1 - p.lost) / lossMemory }

func (p *pacer) noteSnapshot(tick netclock.Tick) {
	if !p.hasSnapshot || tick > p.newest {
		p.hasSnapshot, p.newest = true, tick
	}
}

func (p *pacer) noteFrame(gap time.Duration) {
	if p.inSpan >= longestFrame {
		p.spans, p.inSpan = p.spans+1, 0
		p.gaps[p.spans%len(p.gaps)] = 0
	}
	current := &p.gaps[p.spans%len(p.gaps)]
	*current, p.inSpan = max(*current, min(gap, longestFrame)), p.inSpan+gap
	var longest, second time.Duration
	for _, g := range p.gaps {
		longest, second = max(longest, g), max(second, min(longest, g))
	}
	p.frameGap = second
}

func (p *pacer) frame(clock *netclock.Clock, gap time.Duration, fresh bool) {
	rate, limit := clock.Rate(), p.options.MaxRollback/2
	if !fresh {
		p.noteFrame(gap)
	}
	if p.spans == 0 {
		p.frameGap = time.Second / 60
	}
	// Slower than real time, the delay is more than enough, and ages would only mislead.
	if age := clock.Time() - rate.Duration(p.newest); p.hasSnapshot && age < limit && clock.Scale() >= 1 {
		rise := samples(snapshotsRise, p.frameGap)
		p.age.add(age, runs{rise, rise, samples(bothFall, p.frameGap)})
	}
	var guess time.Duration // of either one-way delay, until there are samples
	if !p.transit.ready() || !p.age.ready() {
		stats := clock.Stats()
		guess = stats.RTT/2 + min(stats.Jitter, stats.RTT/2)
	}
	lead, urgentLead := p.wantedLead(rate, guess)
	delay, urgentDelay := guess+3*rate.TickLength(), time.Duration(0)
	if p.age.ready() {
		// Draw may come a frame after Update.
		delay, urgentDelay = p.age.covering(p.options.LateShare)+p.frameGap, p.age.quantile(urgentShare)
	}
	lead, delay = min(max(lead, 0), limit), min(max(delay, 0), limit)
	if fresh {
		p.lead, p.delay = slew{value: lead, target: lead}, slew{value: delay, target: delay}
		return
	}
	maxSpeed := min(clock.Config().MaxStretch-1, 0.25)
	if clock.Scale() < 1 { // the delay then counts in simulation time, where any change would loom large
		delay = p.delay.value
	}
	p.delay.steer(gap, delay, urgentDelay, maxSpeed)
	if lead > p.lead.value { // until the lead is there, the player has no control at all
		maxSpeed *= 2
	}
	p.lead.steer(gap, lead, urgentLead, maxSpeed)
}

func (p *pacer) wantedLead(rate netclock.Rate, guess time.Duration) (wanted, urgent time.Duration) {
	// An input waits up to a frame to be read. Frames can keep one phase for minutes, so the worst counts.
	share, margin := max(p.options.LateShare-p.lost, p.options.LateShare/4), p.frameGap
	if p.options.Slack > 0 {
		share, margin = 0.5, p.frameGap/2+time.Duration(p.options.Slack*float64(rate.TickLength()))
	}
	wanted, urgent = guess, guess
	if p.transit.ready() {
		wanted, urgent = p.transit.covering(share), p.transit.quantile(urgentShare)
	}
	margin -= rate.Duration(netclock.Tick(p.options.InputDelay))
	return wanted + margin, urgent + margin
}
