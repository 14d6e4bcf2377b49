package inputsync

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// A picture that has been held catches up by running catchUpShare faster, or skips what is over mostToRepay.
	catchUpShare, mostToRepay = 0.25, 300 * time.Millisecond
)

// A playhead is how far a client's picture is behind the clock, since inputs came too late for it. Its unit is the tick.
type playhead struct {
	Rate netclock.Rate

	lag, steady float64
	at          time.Time
}

// Lag returns how far behind it is.
func (p *playhead) Lag(now time.Time) float64 {
	repaid := catchUpShare * float64(p.Rate) * max(now.Sub(p.at).Seconds(), 0)
	return max(p.lag-repaid, min(p.steady, p.lag))
}

// UsualLag is Lag without what an outage has added, which it will skip.
func (p *playhead) UsualLag(now time.Time) float64 {
	return min(p.Lag(now), p.steady+float64(p.Rate.Ticks(mostToRepay)))
}

// Move returns the tick to run up to, and whether the picture stands because that is all that is allowed.
// It keeps a lag of up to steady, so that a link which is always late gives an even picture and not a stutter.
func (p *playhead) Move(now time.Time, clock float64, allowed, steady netclock.Tick) (target netclock.Tick, isHeld bool) {
	lag, needed := p.Lag(now), clock-float64(allowed+1)
	isHeld = needed >= lag
	if least := max(needed, float64(steady)); lag-least > float64(p.Rate.Ticks(mostToRepay)) {
		lag = least
	}
	p.lag, p.steady, p.at = max(lag, needed), float64(steady), now
	return min(netclock.Tick(math.Floor(clock-p.lag)), allowed), isHeld
}
