package netclock

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

// A Tick numbers one of the equal slices of simulation time, or counts them. Tick n runs
// when simulation time reaches n/rate. The first is 1; 0 means none yet.
type Tick int64

// A Rate is a positive number of ticks per second. Its conversions are exact:
// r.Ticks(r.Duration(n)) == n for every n that a Duration can hold.
type Rate int

// TickLength returns the length of one tick, rounded down to a nanosecond.
func (r Rate) TickLength() time.Duration { return timeline.Rate(r).TickLength() }

// Duration returns the time that n ticks take, rounded up to a nanosecond.
// That is also the simulation time at which tick n runs.
func (r Rate) Duration(n Tick) time.Duration { return timeline.Rate(r).Duration(int64(n)) }

// Ticks returns the number of whole ticks in d, rounded down.
// That is also the newest tick due at simulation time d.
func (r Rate) Ticks(d time.Duration) Tick { return Tick(timeline.Rate(r).Ticks(d)) }

// DurationBetween returns the time from one tick to another: negative if to comes first.
func (r Rate) DurationBetween(from, to Tick) time.Duration {
	return r.Duration(to) - r.Duration(from)
}

// TicksBetween returns how many ticks fall due from one simulation time to
// another: negative if to comes first.
func (r Rate) TicksBetween(from, to time.Duration) Tick { return r.Ticks(to) - r.Ticks(from) }

// Position returns simulation time d as a tick and a fraction.
func (r Rate) Position(d time.Duration) Position {
	tick := r.Ticks(d)
	past := d - r.Duration(tick)
	if past == 0 {
		return Position{Tick: tick, Fraction: 1}
	}
	return Position{Tick: tick + 1, Fraction: past.Seconds() * float64(r)}
}

// A Position is a point between ticks: Fraction of the way from Tick-1 to Tick.
type Position struct {
	Tick     Tick    // the tick being worked toward
	Fraction float64 // in (0, 1]
}

// Float returns the position as a number of ticks: tick 101 at 0.4 is 100.4.
func (p Position) Float() float64 { return float64(p.Tick-1) + p.Fraction }
