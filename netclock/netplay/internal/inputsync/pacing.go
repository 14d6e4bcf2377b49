package inputsync

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// With rollback, the delay rises only once guesses would often reach further than mostGuessed.
const mostGuessed = 100 * time.Millisecond

// pacing is how a client's picture keeps up with the clock.
type pacing struct {
	// Waiting is the player whose inputs the picture is being held for, or Nobody.
	Waiting wire.Seat

	gauge      gauge
	delay      netclock.Tick
	departures uint8
	playhead   playhead
	phase      phase
	lastTick   netclock.Tick // the clock's, in the last frame
	drawn      float64
}

// follow takes the host's delay.
func (p *pacing) follow(news *down, now time.Time) {
	if isNews := int8(news.departures-p.departures) > 0; isNews {
		p.gauge.Forget()
	}
	if news.delay != p.delay {
		p.gauge.Settle(now)
	}
	p.delay, p.departures = news.delay, news.departures
}

// limit returns how many ticks it may run past the inputs that it knows.
func (c *Client[W, I]) limit() netclock.Tick {
	switch {
	case !c.predicts:
		return 0
	case c.ownLimit > 0:
		return c.ownLimit
	}
	return max(8, netclock.Tick(c.course.runner.Rate)*8/60)
}

func (c *Client[W, I]) wantedDelay() netclock.Tick {
	guessed := min(c.limit()*2/3, c.course.runner.Rate.Ticks(mostGuessed))
	return min(max(c.gauge.Need()-guessed, 0), maxDelay)
}

// pace returns the tick to run up to in this frame.
func (c *Client[W, I]) pace(now match.Now, factor float64) netclock.Tick {
	e, rate := &c.exchange, c.course.runner.Rate
	known := e.log.Last()
	if c.predicts {
		known = min(max(known, e.news.known), known+rate.Ticks(2*time.Second))
	}
	var steady netclock.Tick
	if now.Scale > 0 {
		c.gauge.Sample(now.Time, now.Tick-known+c.delay, netclock.Tick(rate))
		steady = max(c.gauge.Need()-c.delay-c.limit(), 0)
	}
	target, isHeld := c.playhead.Move(now.Time, float64(now.Tick)+min(factor, 0.999), known+c.limit(), steady)
	c.match.Stats.Frames++
	c.Waiting = wire.Nobody
	if isHeld {
		c.match.Stats.StarvedFrames++
		c.Waiting = e.news.slowest
		if c.Waiting == wire.Nobody || now.Time.Sub(e.heardAt) > mostGuessed+rate.TickLength() {
			c.Waiting = c.match.Me
		}
	} else {
		c.match.UpToDateAt = now.Time
	}
	return target
}

// Delays returns the input delay, and how many ticks more the picture trails the clock by.
func (c *Client[W, I]) Delays(now time.Time) (input, behind int) {
	if c.Confirmed() != nil {
		behind = int(c.playhead.Lag(now) + 0.5)
	}
	return int(c.delay), behind
}
