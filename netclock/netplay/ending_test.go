package netplay_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

func echoEachTick(w *tally, t tallyTurn) { netplay.EmitConfirmed(t, echo{w.Ticks}) }

func wantLastTick(t *testing.T, m *tallyMatch, p *tallyPeer, heard []int) {
	t.Helper()
	last, _ := m.Host.Game.Confirmed()
	if v := p.View; v.Predicted.Ticks != last.Ticks || v.Interpolated.Ticks != last.Ticks || len(heard) == 0 || heard[len(heard)-1] != last.Ticks {
		t.Errorf("of %d ticks it draws %d and %d, and has heard %d effects", last.Ticks, v.Predicted.Ticks, v.Interpolated.Ticks, len(heard))
	}
}

func TestEveryoneSeesAndHearsAMatchsLastTick(t *testing.T) {
	t.Parallel()
	for _, cut := range []time.Duration{0, time.Second, 15 * time.Second, 70 * time.Second} {
		s := tallySetup{Options: netplay.Options{SnapshotRate: 7}}
		s.Config.StartInLobby = true
		inEachMode(t, s, echoEachTick, func(t *testing.T, m *tallyMatch) {
			peers := []*tallyPeer{m.Join("broadband", resting), m.Join("far", resting), m.Join("wifi", nil)}
			var heard []*[]int
			for _, p := range peers {
				heard = append(heard, numbers(p.Game))
			}
			m.Play(2 * time.Second)
			control(t, m, startMatch)
			m.Play(3 * time.Second)
			for _, p := range peers {
				p.Path.Cut(cut)
			}
			m.Play(400 * ms)
			control(t, m, netclock.HostControls.EndMatch)
			m.Play(cut + 6*time.Second)
			last, _ := m.Host.Game.Confirmed()
			for i, p := range peers {
				wantLastTick(t, m, p, *heard[i])
				wantNumbers(t, fmt.Sprint("after ", cut, ", client ", i), *heard[i], countTo(last.Ticks))
			}
		})
	}
}

func TestAWholeMatchThatAnOutageHidesIsSeenAtItsEnd(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{}, echoEachTick, func(t *testing.T, m *tallyMatch) {
		p := m.Join("broadband", resting)
		heard := numbers(p.Game)
		m.Play(3 * time.Second)
		p.Path.Cut(4 * time.Second)
		control(t, m, startMatch)
		m.Play(time.Second)
		control(t, m, netclock.HostControls.EndMatch)
		m.Play(8 * time.Second)
		wantLastTick(t, m, p, *heard)
		control(t, m, startMatch)
		m.Play(3 * time.Second)
		m.Settle()
		wantLastTick(t, m, p, *heard)
	})
}

func TestAPausesLastTickIsSentWhateverTheSnapshotRate(t *testing.T) {
	t.Parallel()
	playTally(t, tallying(netplay.Snapshots, echoEachTick), tallySetup{Options: netplay.Options{SnapshotRate: 1}}, func(t *testing.T, m *tallyMatch) {
		p := m.Join("broadband", resting)
		heard := numbers(p.Game)
		m.Play(2300 * ms)
		control(t, m, pause)
		m.Play(3 * time.Second)
		wantLastTick(t, m, p, *heard)
	})
}

func TestAMatchNeverWritesIntoTheLevelThatStartReturns(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		level := tally{Places: map[netplay.PlayerID]int{}, Ran: []int{100}}
		r := tallying(mode, func(w *tally, _ tallyTurn) { w.Ran[0]-- })
		r.Start = func() tally { return level }
		playTally(t, r, tallySetup{HostInput: resting}, func(t *testing.T, m *tallyMatch) {
			m.Play(time.Second)
			control(t, m, startMatch)
			m.Play(time.Second)
			if w := m.Settle(); w.Ran[0] != 100-w.Ticks || level.Ran[0] != 100 || len(level.Places) != 0 {
				t.Errorf("%v: the level is %v, and the second match %v", mode, level, w)
			}
		})
	}
}

func TestNoMatchRepeatsTheIDsOfAnother(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		var saved []netplay.ID
		r := netplay.Rules[[]netplay.ID, keys]{Name: "ids", Mode: mode, Start: func() []netplay.ID { return saved }}
		r.Step = func(w *[]netplay.ID, t netplay.Turn[keys]) { *w = append(*w, t.NewID(netplay.Nobody)) }
		for seed := range uint64(2) { // the second is another day's
			netplaytest.Run(t, r, setup{Config: quiet, Seed: seed}, func(t *testing.T, m *netplaytest.Match[[]netplay.ID, keys]) {
				m.Join("wifi", idle)
				for range 2 {
					control(t, m, startMatch)
					m.Play(time.Second)
					saved = slices.Clone(m.Settle())
				}
			})
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(saved))); len(distinct) != len(saved) || len(saved) < 200 {
			t.Errorf("%v: %d of %d IDs differ", mode, len(distinct), len(saved))
		}
	}
}

func TestTheInputDelayFallsWithinFiveSecondsOfAFarPlayersGoing(t *testing.T) {
	t.Parallel()
	for _, mode := range inputModes {
		for how, leave := range map[string]func(*tallyPeer){"quits": (*tallyPeer).Leave, "crashes": func(p *tallyPeer) { p.Path.Cut(time.Minute) }} {
			playTally(t, tallying(mode, nil), tallySetup{}, func(t *testing.T, m *tallyMatch) {
				near := m.Join("broadband", resting)
				m.Join("broadband", resting)
				m.Play(5 * time.Second)
				usual, path := near.Game.Stats().InputDelay, named(t, "lan")
				path.Up.Delay, path.Down.Delay = 200*ms, 200*ms
				far := m.JoinWith(path, resting, tallying(mode, nil), netplay.Options{})
				m.Play(15 * time.Second)
				raised := near.Game.Stats().InputDelay
				leave(far)
				m.Play(5 * time.Second)
				if now := near.Game.Stats().InputDelay; raised < usual+8 || now > usual+1 {
					t.Errorf("%v: the delay went from %d to %d, and is %d after the player %s", mode, usual, raised, now, how)
				}
			})
		}
	}
}
