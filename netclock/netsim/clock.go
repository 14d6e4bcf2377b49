package netsim

import (
	"sync"
	"time"
)

// A Clock is a faulty time source: pass its Now as netclock.Config.Now.
// The zero Clock tells the true time. Any goroutine may use it.
type Clock struct {
	mu          sync.Mutex
	since, base time.Time // the clock reads base until the true time is since, and runs from there
	drift       float64
	resolution  time.Duration
}

// Now reads the clock.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	reading := c.read(time.Now())
	if c.resolution > 0 { // not Truncate, which would drop the monotonic reading
		return reading.Add(-time.Duration(reading.UnixNano() % int64(c.resolution)))
	}
	return reading
}

func (c *Clock) read(now time.Time) time.Time {
	if c.since.IsZero() {
		c.since, c.base = now, now
	}
	elapsed := max(now.Sub(c.since), 0)
	return c.base.Add(elapsed + time.Duration(float64(elapsed)*c.drift))
}

// change applies a change from this instant on.
func (c *Clock) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	c.base = c.read(now)
	if c.since.Before(now) {
		c.since = now
	}
	apply()
}

// SetDrift makes the clock run fast from now on, or slow if negative: 1e-6 is 1 ppm.
func (c *Clock) SetDrift(drift float64) { c.change(func() { c.drift = drift }) }

// SetResolution makes the clock move in steps, as it does by up to 15.6 ms on Windows.
func (c *Clock) SetResolution(step time.Duration) { c.change(func() { c.resolution = step }) }

// Shift moves the clock by d, either way.
func (c *Clock) Shift(d time.Duration) { c.change(func() { c.base = c.base.Add(d) }) }

// Suspend stops the clock for d from now, as a sleeping machine does, and returns
// at once. For the whole effect, Cut the machine's path and run no frame for as long.
func (c *Clock) Suspend(d time.Duration) { c.change(func() { c.since = time.Now().Add(d) }) }
