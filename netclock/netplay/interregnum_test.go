//go:build !js

package netplay_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// arrive begins to join, with a command that waits for the seat.
func (e *evening) arrive(link string) *friend { return e.arriveOn(named(e.T, link)) }

func (e *evening) arriveOn(link netsim.Profile) *friend {
	e.last++
	f := &friend{keys: clicker{Move: 1}, ordered: []int{e.last}}
	f.tallyPeer = e.JoinWith(link, f.keys.read, e.rules, e.options)
	must(e.T, netplay.Command(f.Game, order{e.last}))
	return e.add(f)
}

// playArrivals plays one evening in each mode for each offset, or a single one if the tests are to be quick.
func playArrivals(t *testing.T, gap time.Duration, test func(e *evening, offset time.Duration)) {
	t.Helper()
	t.Parallel()
	for i := range long.Or(15, 1) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			playEvening(t, eveningSetup{rules: tallying(modes[i%3], nil), links: []string{"lan", "broadband"}}, func(e *evening) {
				test(e, time.Duration(i/3)*gap)
				e.busy(12 * time.Second)
				e.settle(e.hostID())
				if here := e.Host.View.Here; len(here) > len(e.players) {
					e.Errorf("%d have come, and these are here: %+v", len(e.players), here)
				}
			})
		})
	}
}

func TestWhoIsSeatedJustBeforeACrashKeepsTheSeat(t *testing.T) {
	playArrivals(t, 19*ms, func(e *evening, offset time.Duration) {
		e.Play(offset)
		first, late := e.players[0], e.arrive("lan")
		playUntil(e.T, e.tallyMatch, time.Second, "its command", func() bool {
			w, _ := first.Game.Confirmed()
			return len(only(w.Ran, late.ordered)) > 0
		})
		e.kill(first)
	})
}

func TestAHostThatIsCutOffSeatsNobody(t *testing.T) {
	playArrivals(t, 50*ms, func(e *evening, offset time.Duration) {
		e.arrive("wifi").FrameTime = 100 * ms // so that its hello is late
		e.Play(offset)
		e.cut(e.players[0], 1400*ms)
	})
}

func TestAHostThatWaitsForItsHeirSeatsNobody(t *testing.T) {
	playArrivals(t, 100*ms, func(e *evening, offset time.Duration) {
		e.arrive("wifi")
		e.Play(offset)
		e.cut(e.players[1], 2*time.Second)
		e.players[0].Leave()
	})
}

func TestWhoArrivesWhileTheHostIsInDoubtIsSeatedOnceItIsNot(t *testing.T) {
	playArrivals(t, 200*ms, func(e *evening, offset time.Duration) {
		late := e.arrive("wifi")
		usual := late.FrameTime
		late.FrameTime = 3500*ms + offset // it has a direct path by then, and has yet to say hello
		e.Play(2 * time.Second)
		late.FrameTime = usual
		e.room.Internet.Stop() // so that nobody can take over
		e.players[1].Path.Cut(3 * time.Second)
		e.players[2].Path.Cut(3 * time.Second)
	})
}

func TestAnHeirWhoHasJustMissedTheHostStillWaitsForItsLastWord(t *testing.T) {
	t.Parallel()
	hiding := tallying(netplay.Snapshots, nil)
	hiding.Hide = func(w *tally, _ netplay.PlayerID) { w.Wind = 0 } // so that nothing else would do
	playEvening(t, eveningSetup{rules: hiding, links: []string{"lan", "broadband"}}, func(e *evening) {
		heir := e.players[1]
		heir.Path.Cut(1100 * ms)
		e.busy(2500 * ms)
		e.players[0].Leave()
		e.busy(time.Second)
		e.settle(heir.View.Me)
	})
}

func TestASuccessorWaitsForTheOnlyPlayerWhoHasHadTheLastTicks(t *testing.T) {
	t.Parallel()
	playEvening(t, eveningSetup{rules: tallying(netplay.Snapshots, nil), links: []string{"lan", "broadband"}}, func(e *evening) {
		witness := e.Join("lan", nil) // a spectator, whom no election waits for
		e.Play(3 * time.Second)
		for _, f := range e.players[1:] {
			f.Path.Cut(500 * ms)
		}
		must(e.T, netplay.Command(e.players[0].Game, order{1})) // which nobody will send again
		e.Play(400 * ms)
		e.kill(e.players[0])
		witness.Path.Cut(1800 * ms)
		e.Play(6 * time.Second)
		wantNumbers(e.T, "the last host's command", e.settle(e.hostID()).Ran, []int{1})
	})
}
