package inputsync

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
)

const (
	// A peer shifts its ticks once its frames have been early or late by mostImbalance, in ticks times seconds.
	// A screen that slides through all phases within a minute stays below that.
	mostImbalance = 8
	// The shift changes by shiftSpeed of the time, which no picture shows.
	shiftSpeed = 0.02
	// A frame of over longestEvenFrame ticks has no phase to speak of.
	longestEvenFrame = 1.25
)

// A phase keeps rollback fair on a screen whose frames keep their place within the ticks. A peer whose frame always comes just as a tick
// begins runs it early, and so guesses more than the others. It then runs its ticks a frame later for a while, or in the opposite case sooner.
type phase struct {
	shift     float64 // in ticks behind the clock
	side      float64 // that the shift is bound for: -1, 0 or 1
	imbalance float64
	frame     float64 // the usual, in ticks
	clock     float64 // in the last frame
}

// Shift is given each frame's time, and a factor of the way to the next tick. It returns those to play by.
func (c *Client[W, I]) Shift(now match.Now, factor float64) (match.Now, float64) {
	if !c.predicts || now.Scale == 0 || !c.isInMatch() {
		c.phase = phase{}
		return now, factor
	}
	whole, fraction := math.Modf(c.phase.follow(float64(now.Tick)+min(factor, 0.999), c.clockRate.TickLength()))
	now.Tick = netclock.Tick(whole)
	return now, fraction
}

func (p *phase) follow(clock float64, tickLength time.Duration) (shifted float64) {
	passed, before := clock-p.clock, p.clock-p.shift
	if p.clock = clock; passed < 0 || passed > longestEvenFrame {
		return max(clock-p.shift, 0)
	}
	p.frame += (passed - p.frame) / 8
	p.shift += min(max(p.side*p.frame/2-p.shift, -shiftSpeed*passed), shiftSpeed*passed)
	shifted = max(clock-p.shift, 0)
	if begun := math.Floor(shifted); begun > before {
		p.imbalance += (clock - begun - p.frame/2) * tickLength.Seconds()
	}
	switch {
	case math.Abs(p.imbalance) > mostImbalance:
		p.side = -math.Copysign(1, p.imbalance)
	case p.side*p.imbalance > 0:
		p.side = 0
	}
	return shifted
}
