package timeline

import "time"

// A Rate is a number of ticks per second. netclock.Rate documents its conversions.
type Rate int

// TickLength returns the length of one tick, rounded down.
func (r Rate) TickLength() time.Duration { return time.Second / time.Duration(r) }

// Duration returns the simulation time at which tick n runs.
func (r Rate) Duration(n int64) time.Duration {
	seconds, rest := floorDiv(n, int64(r))
	return time.Duration(seconds)*time.Second + (time.Duration(rest)*time.Second+time.Duration(r-1))/time.Duration(r)
}

// Ticks returns the newest tick due at simulation time d.
func (r Rate) Ticks(d time.Duration) int64 {
	seconds, rest := floorDiv(int64(d), int64(time.Second))
	return seconds*int64(r) + rest*int64(r)/int64(time.Second)
}

func floorDiv(a, b int64) (quotient, rest int64) {
	quotient, rest = a/b, a%b
	if rest < 0 {
		return quotient - 1, rest + b
	}
	return quotient, rest
}
