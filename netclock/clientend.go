package netclock

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/tracker"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// A browser sends and receives only between frames. On a busy page every prompt pong would wait
// out the frame after its ping, which looks like a slow way back. So it has the host hold each pong
// for a random time up to maxHold, and some then arrive just as a frame ends.
const maxHold = 64 * time.Millisecond

// A clientEnd pings the host and feeds the tracker.
type clientEnd struct {
	*endpoint
	mu      sync.Mutex // never taken by the game's goroutine, which must not wait for the estimator
	tracker *tracker.Tracker
	id      uint32
	pinged  atomic.Bool
}

func newClientEnd(e *endpoint, view tracker.View) *clientEnd {
	config := &e.session.clock.config
	c := &clientEnd{endpoint: e, id: rand.Uint32()}
	c.tracker = tracker.New(tracker.Config{
		PingInterval: config.PingInterval, PanicThreshold: config.PanicThreshold,
		Samples: config.Samples, AdjustSteps: config.AdjustSteps,
	}, c.id, view)
	e.publish(c.tracker.View)
	return c
}

func (c *clientEnd) work() (wait time.Duration) {
	if c.link.ID() == NoPeer { // the burst is saved for when the link is up
		return c.session.clock.config.PingInterval
	}
	c.pinged.Store(true)
	c.mu.Lock()
	ping := wire.Message{Kind: wire.KindPing, Status: c.status()}
	ping.Status.Seq, wait = c.tracker.Ping(c.session.clock.now())
	c.publish(c.tracker.View)
	c.mu.Unlock()
	if runtime.GOOS == "js" {
		ping.Status.Hold = rand.N(maxHold)
	}
	c.send(HostID, &ping)
	return wait
}

func (c *clientEnd) status() wire.Status {
	status := c.tracker.Status()
	status.Rate = int(c.session.clock.ownRate.Load())
	status.Synced = c.session.synced.Load() && c.tracker.Locked()
	return status
}

func (c *clientEnd) receive(now time.Duration, m *wire.Message) {
	c.mu.Lock()
	outcome := c.tracker.Receive(now, m)
	status := c.status()
	c.publish(c.tracker.View)
	c.mu.Unlock()
	switch outcome {
	case tracker.Dropped:
		c.session.dropped.Add(1)
	case tracker.PingNow:
		c.wakeUp()
	case tracker.Acknowledge:
		c.send(HostID, &wire.Message{Kind: wire.KindStatus, Status: status})
	case tracker.Taken:
	}
}

// linkUp starts the first burst without waiting out a ping interval.
func (c *clientEnd) linkUp() {
	if !c.pinged.Load() {
		c.wakeUp()
	}
}

// announceSync tells the host at once; should it be lost, every ping says the same.
func (c *clientEnd) announceSync(rtt time.Duration) {
	c.send(HostID, &wire.Message{Kind: wire.KindStatus, Status: wire.Status{
		Client: c.id, Rate: int(c.session.clock.ownRate.Load()), Synced: true, RTT: rtt,
	}})
}
