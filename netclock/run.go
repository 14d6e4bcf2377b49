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
		s := c.session.Load()
		if s == nil {
			return nil
		}
		if wait := s.untilNextTick(); wait > 0 {
			c.alarm.sleep(ctx, c.now(), wait)
		}
	}
	return ctx.Err()
}

func (s *session) untilNextTick() time.Duration {
	// A time source that moves in coarse steps would otherwise be polled without a break.
	const shortestSleep = 100 * time.Microsecond
	rate := s.clock.Rate()
	// Never so long that the sleep itself looks like a stall.
	longest := min(rate.TickLength()+time.Microsecond, s.clock.config.StallThreshold/2)
	if !s.inMatch {
		return longest
	}
	due, ok := s.timeline.Reaches(rate.Duration(s.next))
	if !ok {
		return longest
	}
	wait := due - s.follower.At(s.clock.now())
	if wait <= 0 {
		return 0
	}
	return min(max(time.Duration(float64(wait)/s.follower.Stretch()), shortestSleep), longest)
}
