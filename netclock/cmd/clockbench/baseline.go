package main

import (
	"math"
	"sync"
	"time"
)

// A baselineClock is a model of netfox's method at 30 ticks/s, in seconds.
type baselineClock struct {
	now func() float64

	mu         sync.Mutex
	started    bool
	offset     float64 // reference minus local
	samples    []baselineSample
	simulation float64
	lastFrame  float64
	speed      float64
}

type baselineSample struct{ offset, roundTrip float64 }

func newBaselineClock(now func() time.Time) *baselineClock {
	epoch := now()
	return &baselineClock{now: func() float64 { return now().Sub(epoch).Seconds() }, speed: 1}
}

func (c *baselineClock) reference() float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now() + c.offset
}

// pong takes the host's stamp for a ping that left at the reference time sent.
func (c *baselineClock) pong(sent, host float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	if !c.started {
		c.started, c.offset, c.simulation, c.lastFrame = true, host-now, host, now
		return
	}
	if math.IsNaN(sent) { // a second answer to the opening request
		return
	}
	received := now + c.offset
	c.samples = append(c.samples[max(len(c.samples)-7, 0):], baselineSample{host - (sent+received)/2, max(received-sent, 1e-9)})
	var sum, weights float64
	for _, s := range c.samples {
		weight := math.Log1p(s.roundTrip)
		sum, weights = sum+weight*s.offset, weights+weight
	}
	if mean := sum / weights; math.Abs(mean) > 2 {
		c.offset, c.samples = c.offset+mean, nil
	} else {
		c.offset += mean / 8
	}
}

// stamp returns what a ping carries: the reference time, or NaN before there is one.
func (c *baselineClock) stamp() float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.started {
		return math.NaN()
	}
	return c.now() + c.offset
}

// frame returns the simulation time, and whether there is one yet.
func (c *baselineClock) frame() (float64, bool) {
	const tick, deadZone = 1.0 / 30, 0.001
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	c.simulation, c.lastFrame = c.simulation+(now-c.lastFrame)*c.speed, now
	d := now + c.offset - c.simulation
	d = math.Copysign(max(math.Abs(d)-deadZone, 0), d)
	c.speed = 0.8 + 0.45*min(max((d+tick)/(2*tick), 0), 1)
	return c.simulation, c.started
}

// startBaseline runs the baseline on both ends of a link. The host stretches too.
func startBaseline(p pair, clientNow func() time.Time) contender {
	host, client := newBaselineClock(time.Now), newBaselineClock(clientNow)
	host.started = true
	stop := startPings(p, 0, client.stamp, host.reference, client.pong)
	return contender{
		stop: stop,
		frame: func() (r reading) {
			r.host, _ = host.frame()
			r.client, r.ticking = client.frame()
			return r
		},
	}
}
