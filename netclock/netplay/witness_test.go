//go:build !js

package netplay_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
)

// rematch ends the comparing of ticks, which count afresh.
func (e *evening) rematch() {
	for _, f := range e.players {
		f.isDoubtful = true
	}
	must(e.T, e.Host.Game.Control(func(h netclock.HostControls) {
		if h.EndMatch() != nil || startMatch(h) != nil {
			e.Error("no rematch")
		}
	}))
}

func (e *evening) awaitCrown(f *friend) {
	e.Helper()
	playUntil(e.T, e.tallyMatch, 15*time.Second, "the crown", func() bool { return f.Conn.ID() == netclock.HostID })
}

func TestARematchOutlivesASuccessorWhoHadNotHeardOfIt(t *testing.T) {
	t.Parallel()
	inEachEvening(t, eveningSetup{links: []string{"lan", "broadband", "wifi"}}, func(e *evening) {
		heir, witness, late := e.players[1], e.players[2], e.players[3]
		heir.Path.Set(netsim.Profile{Down: netsim.Direction{Loss: 1}})
		late.Path.Cut(4 * time.Second) // for whom the heir waits
		e.rematch()
		e.Play(200 * ms)
		must(e.T, netplay.Command(e.players[0].Game, order{1})) // which nobody will send again
		e.Play(400 * ms)
		match := witness.Game.Clock().Match()
		e.kill(e.players[0])
		e.Play(100 * ms)
		heir.Path.Set(named(e.T, "lan"))
		e.awaitCrown(heir)
		e.Play(time.Second)
		e.kill(heir)
		e.Play(15 * time.Second)
		if w := e.Settle(); !slices.Equal(w.Ran, []int{1}) || witness.Game.Clock().Match() != match {
			e.Errorf("match %d has become %d, with %v", match, witness.Game.Clock().Match(), w.Ran)
		}
	})
}

func TestAMatchsFirstEffectsOutliveTheHost(t *testing.T) {
	t.Parallel()
	type fanfare struct{ Notes [500]byte }
	const count = 200 // which take some round trips
	rules := tallying(netplay.Snapshots, func(w *tally, t tallyTurn) {
		for i := 0; i < count && w.Ticks == 1; i++ {
			netplay.EmitConfirmed(t, fanfare{})
		}
	})
	playEvening(t, eveningSetup{rules: rules, links: []string{"wifi"}}, func(e *evening) {
		heir, heard := e.players[1], 0
		netplay.OnEffect(heir.Game, func(fanfare, time.Duration) { heard++ })
		e.rematch()
		playUntil(e.T, e.tallyMatch, 5*time.Second, "the rematch", func() bool {
			w, tick := heir.Game.Confirmed()
			return tick > 0 && w.Ticks < 100
		})
		e.kill(e.players[0])
		if e.Play(5 * time.Second); heard != count {
			e.Errorf("it has heard %d of %d", heard, count)
		}
	})
}

func TestWhoIsNoHeirHearsOfASuccessorAtOnce(t *testing.T) {
	t.Parallel()
	playEvening(t, eveningSetup{rules: tallying(netplay.Snapshots, nil), links: []string{"lan", "broadband", "wifi"}}, func(e *evening) {
		spectator := e.Join("lan", nil)
		e.Play(3 * time.Second)
		e.kill(e.players[0])
		e.kill(e.players[1]) // to whom it had connected
		successor := e.players[2]
		e.awaitCrown(successor)
		playUntil(e.T, e.tallyMatch, 1500*ms, "the spectator", func() bool {
			_, err := successor.Conn.(netclock.FlowReporter).Flow(spectator.Conn.ID())
			return err == nil
		})
	})
}

func TestAHostThatTakesItsMatchBackWaitsForTheOthersTicks(t *testing.T) {
	t.Parallel()
	inEachEvening(t, eveningSetup{links: []string{"lan"}}, func(e *evening) {
		first, heir, spectator := e.players[0], e.players[1], e.Join("lan", nil)
		e.Play(3 * time.Second)
		must(e.T, first.Game.HandOver(2))
		playUntil(e.T, e.tallyMatch, 5*time.Second, "the handover", func() bool { return first.Conn.ID() != netclock.HostID })
		first.Path.Cut(time.Second) // so that it has only its own last will
		e.Play(300 * ms)
		must(e.T, netplay.Command(heir.Game, order{1}))
		e.Play(300 * ms)
		spectator.Path.Cut(2 * time.Second)
		e.kill(heir)
		e.Play(12 * time.Second)
		wantNumbers(e.T, "the heir's command", e.settle(1).Ran, []int{1})
	})
}

func TestWhoGivesTheRoomBackTakesItAgainIfThatHostCrashes(t *testing.T) {
	t.Parallel()
	s := tallySetup{HostInput: resting, Network: &sharedHome{Room: &roomsim.Room{}, left: 2}}
	playTally(t, tallying(netplay.Snapshots, nil), s, func(t *testing.T, m *tallyMatch) {
		host, spectator, far := m.Host, m.Join("lan", nil), m.Join("lan", resting)
		spectator.MayFail = true // it is on the host's machine, which so still has somebody to serve
		host.Path.Set(netsim.Symmetric(netsim.Direction{Delay: 100 * ms}))
		m.Play(5 * time.Second)
		host.Path.Cut(3 * time.Second)
		hosts := func() bool { return far.Conn.ID() == netclock.HostID }
		playUntil(t, m, 5*time.Second, "a takeover", hosts)
		playUntil(t, m, 10*time.Second, "the host's return", func() bool { return !hosts() })
		m.Kill(host)
		playUntil(t, m, 15*time.Second, "another takeover", hosts)
	})
}
