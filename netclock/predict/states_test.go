package predict_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// predictedShip returns the client's ship at the predicted tick.
func (d *duel) predictedShip() int64 { return d.client.history.At(d.client.loop.Timing().Tick) }

func (d *duel) wantShipAt(want int64) {
	d.Helper()
	from, to, _, _ := d.client.snapshots.Between(d.client.loop.Timing().Interpolated)
	if d.predictedShip() != want || from != want || to != want {
		d.Errorf("predicted at %d and drawn from %d to %d, want %d", d.predictedShip(), from, to, want)
	}
}

func (d *duel) sendOnce(tick netclock.Tick, state int64) {
	must(d, d.hub.SendReliable(netclock.Everyone, packState(tick, state)))
}

func TestABatchDoesNotStepOverANewerSnapshot(t *testing.T) {
	for _, c := range []struct {
		batch        int
		newer, older netclock.Tick
	}{{4, 3, 5}, {4, 2, 9}, {2, 4, 5}, {16, 7, 20}, {1, 3, 5}} {
		for _, order := range []string{"newer first", "older first", "a frame apart"} {
			inDuel(t, fmt.Sprint(c, order), terms{trip: 200 * ms, options: predict.Options{MaxBatch: c.batch}}, func(d *duel) {
				d.quiet = true
				d.play(3 * time.Second)
				now := d.client.loop.Timing().Tick
				if order == "older first" {
					d.client.history.Restore(now-c.older, 0)
				}
				d.client.history.Restore(now-c.newer, 500)
				if order == "a frame apart" {
					d.play(d.frameLength())
				}
				if order != "older first" {
					d.client.history.Restore(now-c.older, 0)
				}
				d.play(d.frameLength())
				if got := d.predictedShip(); got != 500 {
					d.Errorf("got %d, want 500", got)
				}
			})
		}
	}
}

// onEveryLink runs a duel whose host sends only what the test does, on several links and seeds.
func onEveryLink(t *testing.T, name string, c terms, test func(*duel)) {
	for _, c.link = range []string{"lan", "wifi", "far", "awful"} {
		for c.seed = range uint64(3) {
			inDuel(t, name, c, func(d *duel) {
				d.quiet = true
				test(d)
			})
		}
	}
}

func TestAWorldSentOnceToAJoinerIsUsed(t *testing.T) {
	for _, from := range []netclock.Tick{0, 9000} {
		onEveryLink(t, fmt.Sprint("from ", from), terms{}, func(d *duel) {
			must(d, d.host.Host().StartMatch(from))
			d.host.OnPeerJoined(func(netclock.PeerID) { d.sendOnce(max(d.host.Tick(), from), 500) })
			d.play(6 * time.Second)
			d.wantShipAt(500)
			if d.refused > 0 {
				d.Error("the state was refused")
			}
		})
	}
}

func TestAWorldSentOnceInALobbyIsUsed(t *testing.T) {
	onEveryLink(t, "", terms{lobby: true}, func(d *duel) {
		d.host.OnPeerJoined(func(netclock.PeerID) { d.sendOnce(0, 500) })
		d.play(8 * time.Second)
		must(d, d.host.Host().StartMatch(0))
		d.play(2 * time.Second)
		d.wantShipAt(500)
	})
}

func TestAWorldSentOnceAtTheStartOfEachMatchIsUsed(t *testing.T) {
	for _, clean := range []bool{false, true} {
		onEveryLink(t, fmt.Sprint("clean ", clean), terms{lobby: true, options: predict.Options{CarryOver: !clean}}, func(d *duel) {
			var world int64
			d.host.OnMatchStarted(func(start netclock.MatchStart) { d.sendOnce(start.Tick-1, world) })
			d.play(4 * time.Second)
			// The last two start a second before the old match's tick, and at about that tick.
			for _, from := range []netclock.Tick{0, 0, 9000, 9060, 9150} {
				world += 500
				must(d, d.host.Host().StartMatch(from))
				d.play(3 * time.Second)
				d.wantShipAt(world)
			}
		})
	}
}

func TestAStateThatComesInTheFrameOfAJumpIsUsed(t *testing.T) {
	for _, c := range []terms{{trip: 60 * ms}, {trip: 200 * ms, rate: 60}} {
		for _, sent := range []time.Duration{200 * ms, 2 * time.Second, 4500 * ms} {
			inDuel(t, fmt.Sprint("sent after ", sent), c, func(d *duel) {
				d.play(3 * time.Second)
				d.quiet = true
				d.freeze(d.client, 5*time.Second)
				d.play(sent)
				d.sendOnce(d.host.Tick(), 500)
				d.play(6*time.Second - sent)
				d.wantShipAt(500)
			})
		}
	}
}

func TestAnOldStateIsTakenOnlyWhileThereIsNoOther(t *testing.T) {
	inDuel(t, "", terms{trip: 60 * ms}, func(d *duel) {
		d.quiet = true
		d.play(10 * time.Second)
		for refused, state := range []int64{500, 7} {
			d.sendOnce(netclock.Tick(10+refused), state)
			d.play(time.Second)
			d.wantShipAt(500)
			if d.refused != refused {
				d.Errorf("%d states refused, want %d", d.refused, refused)
			}
		}
	})
}

func TestStopForgetsTheOldHostsWorld(t *testing.T) {
	for _, played := range []time.Duration{time.Second, 10 * time.Second} {
		inDuel(t, fmt.Sprint("after ", played), terms{trip: 60 * ms}, func(d *duel) {
			d.ship = 500
			d.play(played)
			d.wantShipAt(500)
			d.client.Stop()
			if got := newestOf(d.client.snapshots); got != 0 {
				d.Errorf("a snapshot of %d after Stop", got)
			}
			d.quiet = true
			d.openHost()
			d.join()
			d.play(2 * time.Second)
			d.wantShipAt(0)
		})
	}
}

func TestASecondMatchStartsCleanUnlessAsked(t *testing.T) {
	for clean, want := range map[bool]int64{false: 500, true: 0} {
		for _, from := range []netclock.Tick{0, 900} {
			options := predict.Options{CarryOver: !clean}
			inDuel(t, fmt.Sprintf("clean %t from %d", clean, from), terms{trip: 60 * ms, options: options}, func(d *duel) {
				d.ship = 500
				d.play(5 * time.Second)
				d.quiet = true
				d.play(200 * ms)
				d.client.OnMatchStarted(func(netclock.MatchStart) { d.client.afterFrame = func() { d.wantShipAt(want) } })
				must(d, d.host.Host().StartMatch(from))
				d.play(300 * ms)
				if got := newestOf(d.host.snapshots); got != want || d.client.afterFrame == nil {
					d.Errorf("the host's own snapshot is %d, want %d in a new match", got, want)
				}
			})
		}
	}
}

func TestTheOldMatchsLastSnapshotsStayOutOfACleanOne(t *testing.T) {
	for _, c := range []terms{{trip: 60 * ms}, {trip: 300 * ms, rate: 60, seed: 1}, {link: "lan", seed: 2}} {
		inDuel(t, "", c, func(d *duel) {
			d.ship = 500
			d.play(10 * time.Second)
			d.quiet = true
			must(d, d.host.Host().StartMatch(0))
			d.play(time.Second)
			d.wantShipAt(0)
			d.play(11 * time.Second) // past the old match's last tick
			d.wantShipAt(0)
		})
	}
}
