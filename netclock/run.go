package netclock

import (
	"context"
	"time"
)

// Run is the loop of a dedicated server: it calls Advance and sleeps until the
// next tick, or for one tick's length while none is coming. Its goroutine is
// the game's goroutine.
//
// It returns ctx's error when ctx ends, nil once a handler has called Stop, and
// ErrNotStarted if Start has not been called. It leaves the clock as it is.
func (c *Clock) Run(ctx context.Context) error {
	if c.session.Load() == nil {
		return ErrNotStarted
	}
	for ctx.Err() == nil {
		c.Advance()
		d := c.driver()
		if d == nil {
			return nil
		}
		if wait := c.untilNextTick(); wait > 0 {
			d.alarm.sleep(ctx, c.now(), wait)
		}
	}
	return ctx.Err()
}

func (c *Clock) untilNextTick() time.Duration {
	// A time source that moves in coarse steps would otherwise be polled without a break.
	const shortestSleep = 100 * time.Microsecond
	// Never so long that the sleep itself looks like a stall.
	longest := min(c.Rate().TickLength()+time.Microsecond, c.config.StallThreshold/2)
	wait, coming := c.ticker().UntilNextTick(c.now())
	switch {
	case !coming:
		return longest
	case wait <= 0:
		return 0
	}
	return min(max(wait, shortestSleep), longest)
}
