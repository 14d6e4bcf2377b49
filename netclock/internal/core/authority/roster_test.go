package authority

import (
	"slices"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

func takeEvents(a *Authority) (events []Event) {
	for range a.Events() {
		events = append(events, a.NextEvent())
	}
	return events
}

func TestWhatTheGameIsToldOfAClient(t *testing.T) {
	var (
		joining    = wire.Status{Client: 1, Rate: rate}
		synced     = wire.Status{Client: 1, Rate: rate, Synced: true}
		restarted  = wire.Status{Client: 2, Rate: rate, Synced: true}
		slow       = wire.Status{Client: 1, Rate: 5}
		slowSynced = wire.Status{Client: 1, Rate: 5, Synced: true}

		join     = Event{Peer: peer, Rate: rate, Synced: true}
		mismatch = Event{Peer: peer, Rate: 5, Mismatch: true}
		slowJoin = Event{Peer: peer, Rate: 5, Synced: true}
	)
	type frames = [][]wire.Status // the pings that arrive before each frame
	for name, c := range map[string]struct {
		frames frames
		want   []Event
	}{
		"nothing before it is synced":             {frames{{joining}}, nil},
		"one join for many pings":                 {frames{{joining, synced, synced}, {synced}}, []Event{join}},
		"an overtaken ping does not undo a join":  {frames{{synced, joining}}, []Event{join}},
		"an overtaken ping makes no second join":  {frames{{synced}, {joining}, {synced}}, []Event{join}},
		"a second Start is a second join":         {frames{{synced}, {restarted}}, []Event{join, join}},
		"two Starts between frames are one join":  {frames{{synced, restarted}}, []Event{join}},
		"a ping from before the Start is ignored": {frames{{synced}, {restarted}, {synced}, {restarted}}, []Event{join, join}},
		"one mismatch for many pings":             {frames{{slow}, {slow}, {slowSynced}, {slowSynced}}, []Event{mismatch, slowJoin}},
		"a mismatch that begins after the join":   {frames{{synced}, {slowSynced}}, []Event{join, mismatch}},
	} {
		a := newHost()
		var got []Event
		for _, pings := range c.frames {
			for _, status := range pings {
				ping(a, 0, status)
			}
			got = append(got, takeEvents(a)...)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAStrictHostLetsOnlyItsOwnRateSync(t *testing.T) {
	for _, c := range []struct {
		strict   bool
		rate     int
		admitted bool
	}{{true, rate, true}, {true, 5, false}, {false, 5, true}} {
		a := newHost()
		a.config.RefuseOtherRates = c.strict
		_, answered := ping(a, 0, wire.Status{Rate: c.rate, Synced: true})
		want(t, "answered", answered, c.admitted)
		want(t, "synced", a.NextEvent().Synced, c.admitted)
	}
}

func TestAClientCountsAsSyncedOnceAnnouncedAndWhileHeard(t *testing.T) {
	a, synced := newHost(), wire.Status{Rate: rate, Synced: true}
	want(t, "a stranger", a.ClientSynced(0, peer), false)
	ping(a, 0, synced)
	want(t, "not yet announced", a.ClientSynced(0, peer), false)
	takeEvents(a)
	want(t, "announced", a.ClientSynced(timeout, peer), true)
	want(t, "silent", a.ClientSynced(timeout+1, peer), false)
	ping(a, 2*timeout, synced)
	want(t, "back", a.ClientSynced(2*timeout, peer), true)
	want(t, "second joins", a.Events(), 0)
	a.Forget(peer)
	want(t, "left", a.ClientSynced(2*timeout, peer), false)
}

func TestAClientThatHasLeftIsNotAnnounced(t *testing.T) {
	a := newHost()
	ping(a, 0, wire.Status{Rate: rate, Synced: true})
	a.Forget(peer)
	want(t, "event", a.NextEvent(), Event{})
}
