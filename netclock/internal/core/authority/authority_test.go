package authority

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/estimator"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

const (
	ms      = time.Millisecond
	hostID  = 7
	peer    = Peer(2)
	rate    = 10 // a tick is 100 ms
	timeout = 10 * time.Second
)

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

// newHost returns a host whose match began at time 0.
func newHost() *Authority {
	first := timeline.Timeline{Match: 1, Rate: rate, Running: true, Segments: []timeline.Segment{{Scale: 1}}}
	return New(Config{ID: hostID, Timeout: timeout}, first)
}

func ping(a *Authority, now time.Duration, status wire.Status) (pong wire.Message, ok bool) {
	return a.Receive(now, peer, &wire.Message{Kind: wire.KindPing, Status: status})
}

func TestOnlyAPingIsAnswered(t *testing.T) {
	for kind, c := range map[wire.Kind]struct {
		answered bool
		events   int
	}{wire.KindPing: {true, 1}, wire.KindStatus: {false, 1}, wire.KindPong: {false, 0}} {
		a := newHost()
		_, answered := a.Receive(0, peer, &wire.Message{Kind: kind, Status: wire.Status{Rate: rate, Synced: true}})
		want(t, "answered", answered, c.answered)
		want(t, "events", a.Events(), c.events)
	}
}

func TestAPongIsStampedWithHostTime(t *testing.T) {
	a := newHost()
	a.config.Clock = estimator.Line{Host: time.Hour}
	pong, _ := ping(a, time.Second, wire.Status{Client: 3, Seq: 4})
	want(t, "pong", pong.Pong, wire.Pong{Client: 3, Seq: 4, Time: time.Hour + time.Second})
}

func TestAPongCarriesTheTimelineUntilTheClientHasIt(t *testing.T) {
	for status, carried := range map[wire.Status]bool{
		{Host: hostID, Version: 1}:     false,
		{Host: hostID, Version: 0}:     true,
		{Host: hostID + 1, Version: 1}: true,
	} {
		pong, _ := ping(newHost(), 0, status)
		want(t, "carried", pong.Timeline != nil, carried)
	}
}

func TestANewTimelineIsSentToWhoeverLacksIt(t *testing.T) {
	const heard = 5 * time.Second
	for name, c := range map[string]struct {
		pings           []wire.Status
		changed, polled time.Duration
		sent            bool
	}{
		"not acknowledged":            {[]wire.Status{{Host: hostID, Version: 1}}, heard, heard, true},
		"acknowledged":                {[]wire.Status{{Host: hostID, Version: 2}}, heard, heard, false},
		"an older ping comes late":    {[]wire.Status{{Host: hostID, Version: 2}, {Host: hostID, Version: 1}}, heard, heard, false},
		"another host's acknowledged": {[]wire.Status{{Host: hostID + 1, Version: 2}}, heard, heard, true},
		"left to the pongs":           {[]wire.Status{{}}, heard, heard + resendFor, false},
		"a silent client":             {[]wire.Status{{}}, heard + timeout, heard + timeout + 1, false},
	} {
		a := newHost()
		for _, status := range c.pings {
			ping(a, heard, status)
		}
		a.EndMatch(c.changed)
		_, to, wait := a.Poll(c.polled)
		want(t, name, len(to) == 1, c.sent)
		want(t, name+": polls again soon", wait == resendInterval, c.sent)
	}
}

func TestTheFirstTimelineGoesOnlyInPongs(t *testing.T) {
	a := newHost()
	ping(a, 0, wire.Status{})
	_, to, _ := a.Poll(0)
	want(t, "recipients", len(to), 0)
}

func TestABurstOfChangesDoesNotFloodAClient(t *testing.T) {
	a := newHost()
	ping(a, 0, wire.Status{})
	sent := 0
	for now := time.Duration(0); now < time.Second; now += ms {
		a.StartMatch(now, 0)
		_, to, _ := a.Poll(now)
		sent += len(to)
	}
	want(t, "timelines in a second", sent, 50)
}
