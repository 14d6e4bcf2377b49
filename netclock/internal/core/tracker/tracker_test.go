package tracker

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

const (
	ms       = time.Millisecond
	clientID = 5
)

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

// A client is a Tracker, with the host that answers it.
type client struct {
	*Tracker
	now, rtt time.Duration
	hostID   uint32
	ahead    time.Duration // the host's clock minus ours
}

func newClient() *client {
	config := Config{PingInterval: 250 * ms, PanicThreshold: 500 * ms, Samples: 4, AdjustSteps: 8}
	return &client{Tracker: New(config, clientID, View{}), rtt: 20 * ms, ahead: time.Hour}
}

// ping returns the pong to a ping that leaves now.
func (c *client) ping() *wire.Message {
	seq, _ := c.Ping(c.now)
	return &wire.Message{
		Kind: wire.KindPong, Host: c.hostID, Timeline: &timeline.Timeline{Version: 2},
		Pong: wire.Pong{Client: clientID, Seq: seq, Time: c.now + c.rtt/2 + c.ahead},
	}
}

// exchange makes n round trips, and returns the last one's outcome.
func (c *client) exchange(n int) (outcome Outcome) {
	for range n {
		pong := c.ping()
		c.now += c.rtt
		outcome = c.Receive(c.now, pong)
	}
	return outcome
}

func (c *client) lose(n int) {
	for range n {
		c.ping()
	}
}

// untilLock returns how many round trips the next lock takes, up to 100.
func (c *client) untilLock() (trips int) {
	for hosts := c.View.Hosts; c.View.Hosts == hosts && trips < 100; trips++ {
		c.exchange(1)
	}
	return trips
}

func TestAJoinOpensWithABurstOfPings(t *testing.T) {
	c := newClient()
	for n := 1; n < 100; n++ {
		_, wait := c.Ping(0)
		if n < burstSize {
			want(t, "in the burst", wait, burstGap)
		} else if wait < 250*ms || wait > 266*ms {
			t.Errorf("ping %d waits %v", n, wait)
		}
	}
}

func TestAClientLocksOnceItCanTrustItsEstimate(t *testing.T) {
	for name, test := range map[string]struct {
		lost  int
		rtt   time.Duration
		trips int
	}{
		"at the tail of the burst":         {0, 20 * ms, burstTail + 1},
		"never on one lucky pong":          {burstTail, 20 * ms, minSamples},
		"after a new burst for a late one": {burstSize, 20 * ms, 1 + burstTail + 1},
		"on a slow path, after waiting":    {burstTail, 1200 * ms, 6},
	} {
		c := newClient()
		c.rtt = test.rtt
		c.lose(test.lost)
		want(t, name, c.untilLock(), test.trips)
		want(t, name+": the error", (c.View.Reference.At(c.now) - c.now - c.ahead).Round(ms), 0)
	}
}

func TestTheGameSeesNoHostBeforeTheLock(t *testing.T) {
	c := newClient()
	want(t, "status before any pong", c.Status(30, true), wire.Status{Client: clientID, Rate: 30})
	want(t, "outcome", c.exchange(1), Taken)
	want(t, "view", c.View, View{Heard: true, RTT: 20 * ms})
	c.untilLock()
	want(t, "pongs", c.View.Pongs, 1)
	want(t, "status", c.Status(30, true), wire.Status{Client: clientID, Rate: 30, Synced: true, RTT: 20 * ms, Version: 2})
	want(t, "synced before the game is", c.Status(30, false).Synced, false)
}

func TestAPongThatWasNotAskedForIsDropped(t *testing.T) {
	for name, spoil := range map[string]func(*client, *wire.Message){
		"for an earlier Start":        func(_ *client, m *wire.Message) { m.Pong.Client++ },
		"for no ping":                 func(_ *client, m *wire.Message) { m.Pong.Seq++ },
		"a new host with no timeline": func(_ *client, m *wire.Message) { m.Timeline = nil },
		"before its ping":             func(c *client, _ *wire.Message) { c.now-- },
		"repeated":                    func(c *client, m *wire.Message) { c.Receive(c.now, m) },
	} {
		c := newClient()
		pong := c.ping()
		spoil(c, pong)
		want(t, name, c.Receive(c.now, pong), Dropped)
	}
}

func TestANewHostIsLockedOntoAfresh(t *testing.T) {
	c := newClient()
	c.untilLock()
	late := c.ping()
	c.hostID, c.ahead = 1, time.Minute
	want(t, "its first pong", c.exchange(1), PingNow)
	want(t, "synced", c.Status(30, true).Synced, false)
	want(t, "the old host's late pong", c.Receive(c.now, late), Dropped)
	want(t, "round trips", c.untilLock(), burstTail+1)
	want(t, "offset", (c.View.Reference.At(c.now) - c.now).Round(ms), time.Minute)
	want(t, "panics", c.View.Panics, 0)
}

func TestOnlyTheHostsNewerTimelineIsAdopted(t *testing.T) {
	update := func(host, version uint32) *wire.Message {
		return &wire.Message{Kind: wire.KindTimeline, Host: host, Timeline: &timeline.Timeline{Version: version}}
	}
	want(t, "before any pong", newClient().Receive(0, update(0, 3)), Dropped)
	for name, test := range map[string]struct {
		message *wire.Message
		outcome Outcome
		version uint32
	}{
		"newer":          {update(0, 3), Acknowledge, 3},
		"overtaken":      {update(0, 1), Acknowledge, 2},
		"another host's": {update(1, 3), Dropped, 2},
		"unknown kind":   {&wire.Message{Kind: 99}, Taken, 2},
	} {
		c := newClient()
		c.untilLock()
		want(t, name, c.Receive(c.now, test.message), test.outcome)
		want(t, name, c.View.Timeline.Version, test.version)
	}
}

func TestAHeldPongsWaitIsNoPartOfTheRoundTrip(t *testing.T) {
	for held, rtt := range map[time.Duration]time.Duration{30 * ms: 20 * ms, time.Hour: 0} {
		c := newClient()
		c.exchange(1)
		pong := c.ping()
		pong.Pong.Held, pong.Timeline = held, nil
		want(t, "outcome", c.Receive(c.now+50*ms, pong), Taken)
		want(t, "mean round trip", c.View.RTT, (20*ms+rtt)/2)
	}
}

func TestTheRoundTripIsTheMeanOfTheLastSamples(t *testing.T) {
	c := newClient()
	for _, c.rtt = range []time.Duration{900 * ms, 50 * ms, 10 * ms, 10 * ms, 10 * ms} {
		c.exchange(1)
	}
	want(t, "round trip", c.View.RTT, 20*ms)
	want(t, "jitter", c.View.Jitter, 30*ms)
}

func TestOnlyARecentOverduePingCountsAsLost(t *testing.T) {
	c := newClient()
	c.lose(1)
	want(t, "still on its way", c.View.Loss, 0)
	c.now += time.Second
	c.exchange(2)
	want(t, "overdue", c.View.Loss, 0.5)
	c.exchange(lossWindow)
	want(t, "long ago", c.View.Loss, 0)
}

func TestALargeStepOfTheHostsClockIsOnePanic(t *testing.T) {
	for step, panics := range map[time.Duration]int{100 * ms: 0, 3 * time.Second: 1, -3 * time.Second: 1} {
		c := newClient()
		c.exchange(300)
		c.ahead += step
		c.exchange(100)
		want(t, "panics", c.View.Panics, panics)
		want(t, "error", (c.View.Reference.At(c.now) - c.now - c.ahead).Round(ms), 0)
	}
}

func TestTheReferenceFollowsAYoungEstimateFaster(t *testing.T) {
	for name, test := range map[string]struct {
		before, afterStep int // round trips
		left              time.Duration
	}{
		"young":              {20, 0, 0},
		"mature":             {matureSamples, 0, 70 * ms},
		"old":                {3 * matureSamples, 0, 70 * ms},
		"young after a step": {matureSamples, 20, 0},
	} {
		c := newClient()
		c.exchange(test.before)
		if test.afterStep > 0 {
			c.ahead += time.Minute
			c.exchange(test.afterStep)
		}
		c.View.Reference.Host += 80 * ms
		c.exchange(1)
		want(t, name, (c.View.Reference.At(c.now) - c.now - c.ahead).Round(ms), test.left)
	}
}

func TestAPongForAForgottenPingIsDropped(t *testing.T) {
	c := newClient()
	pong := c.ping()
	c.lose(remembered)
	want(t, "outcome", c.Receive(c.now, pong), Dropped)
}
