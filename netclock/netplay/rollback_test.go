package netplay_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

var rollbackAlone = []netplay.Mode{netplay.Rollback}

func TestATickRunsAgainOnlyAfterAWrongGuess(t *testing.T) {
	t.Parallel()
	inModes(t, rollbackAlone, setup{}, func(t *testing.T, m *match) {
		pad := pad{keys{Move: 1}}
		runs := 0
		counted := brawlIn(netplay.Rollback)
		counted.Step = func(w *world, t netplay.Turn[keys]) {
			runs++
			step(w, t)
		}
		other := m.Join("broadband", pad.read)
		p := m.JoinWith(named(t, "broadband"), restless(1), counted, netplay.Options{})
		m.Play(5 * time.Second)
		before, runsBefore, ticksBefore := p.Game.Stats(), runs, p.View.Predicted.Ticks
		m.Play(5 * time.Second)
		if again := runs - runsBefore - (p.View.Predicted.Ticks - ticksBefore); again > 1 || p.Game.Stats().Rollbacks != before.Rollbacks {
			t.Errorf("while the other held a key, %d ticks ran again", again)
		}
		pad.Move = -1
		m.Play(time.Second)
		after := p.Game.Stats()
		if depth := after.ReplayedTicks - before.ReplayedTicks; after.Rollbacks != before.Rollbacks+1 || depth < 1 || depth > 5 {
			t.Errorf("one turn of player %d took the counts from %+v to %+v", other.View.Me, before, after)
		}
	})
}

func TestWithRollbackTheOwnShipAnswersAtOnceAndTheOthersIsInThePresent(t *testing.T) {
	t.Parallel()
	inModes(t, rollbackAlone, setup{}, func(t *testing.T, m *match) {
		var pad pad
		pilot, watcher := m.Join("broadband", pad.read), m.Join("broadband", idle)
		pilot.FrameTime, watcher.FrameTime = time.Second/144, time.Second/144
		m.Play(5 * time.Second)
		seen := steps(watcher, func(v view) *ship { return v.Interpolated.ship(pilot.View.Me) })
		pad.Move = 1
		m.Play(30 * time.Millisecond)
		if own(pilot.View).X == 0 {
			t.Error("30 ms after the press, the own ship has not moved")
		}
		m.Play(time.Second)
		if apart := own(pilot.View).X - watcher.View.Predicted.ship(pilot.View.Me).X; max(apart, -apart) > shipSpeed {
			t.Errorf("the two screens have the ship %d apart", apart)
		}
		if least, most := slices.Min(*seen), slices.Max(*seen); least < 0 || most > 0.7 {
			t.Errorf("through the rollback it moved by %.2f to %.2f ticks in a Draw", least, most)
		}
	})
}

func TestAtTheLimitOfPredictionThePictureHoldsAndThenCatchesUp(t *testing.T) {
	t.Parallel()
	inModes(t, rollbackAlone, setup{Options: netplay.Options{PredictionLimit: 5}}, func(t *testing.T, m *match) {
		p := m.Join("lan", right)
		m.Play(3 * time.Second)
		before := p.View.Predicted.Ticks
		moves := steps(p, own)
		p.Path.Cut(220 * time.Millisecond)
		m.Play(210 * time.Millisecond)
		if ran := p.View.Predicted.Ticks - before; ran < 4 || ran > 6 || p.View.Waiting != p.View.Me {
			t.Errorf("in the cut it drew %d ticks more, and waits for %d", ran, p.View.Waiting)
		}
		m.Play(2 * time.Second)
		if least, most := slices.Min(*moves), slices.Max(*moves); least != 0 || most > 1.3 {
			t.Errorf("it moved by %.2f to %.2f ticks in a Draw", least, most)
		}
		if s := p.Game.Stats(); s.Behind != 0 || p.View.Waiting != netplay.Nobody {
			t.Errorf("afterwards it waits for %d: %+v", p.View.Waiting, s)
		}
	})
}

func TestTheInputDelayFollowsTheLinkUnlessItIsFixed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		link        string
		options     netplay.Options
		least, most int
	}{
		{"broadband", netplay.Options{}, 0, 0},
		{"lan", netplay.Options{InputDelay: 2}, 2, 2},
		{"far", netplay.Options{}, 2, 8},
		{"far", netplay.Options{InputDelay: 1, FixedDelay: true}, 1, 1},
	} {
		play(t, brawlIn(netplay.Rollback), setup{HostInput: idle, Options: c.options}, func(t *testing.T, m *match) {
			p := m.Join(c.link, restless(1))
			m.Play(10 * time.Second)
			if delay := p.Game.Stats().InputDelay; delay < c.least || delay > c.most || delay != m.Host.Game.Stats().InputDelay {
				t.Errorf("%+v: a delay of %d, and %d on the host", c, delay, m.Host.Game.Stats().InputDelay)
			}
		})
	}
}

func TestAKnockoutThatWasOnlyGuessedIsNeverGiven(t *testing.T) {
	t.Parallel()
	const goal = 30 * shipSpeed
	r := brawlIn(netplay.Rollback)
	r.Step = func(w *world, t netplay.Turn[keys]) {
		step(w, t)
		if slices.ContainsFunc(w.Ships, func(s ship) bool { return s.X == goal+shipSpeed }) {
			netplay.Emit(t, netplay.Nobody, bang{})
			netplay.EmitConfirmed(t, knockout{})
		}
	}
	play(t, r, setup{}, func(t *testing.T, m *match) {
		left := 0
		runner := m.Join("broadband", func() keys {
			left--
			return keys{Move: int8(min(max(left+1, 0), 1))}
		})
		watcher := m.Join("broadband", idle)
		sparks, knockouts := gather[bang](watcher.Game), gather[knockout](watcher.Game)
		m.Play(3 * time.Second)
		left = goal / shipSpeed
		m.Play(2 * time.Second)
		if x := own(runner.View).X; x != goal || len(*sparks) != 1 || len(*knockouts) != 0 {
			t.Errorf("it stopped at %d, with %d sparks and %d knockouts; want a spark for the guess alone", x, len(*sparks), len(*knockouts))
		}
	})
}

func TestASettingThatCannotWorkInTheModeIsRefused(t *testing.T) {
	t.Parallel()
	hiding := brawlIn(netplay.Rollback)
	hiding.Hide = func(*world, netplay.PlayerID) {}
	for word, c := range map[string]struct {
		rules   rules
		options netplay.Options
	}{
		"Hide":       {hiding, netplay.Options{}},
		"MaxPlayers": {brawlIn(netplay.Lockstep), netplay.Options{MaxPlayers: 65}},
		"FixedDelay": {brawlIn(netplay.Lockstep), netplay.Options{FixedDelay: true}},
		"Rules.Mode": {brawlIn(3), netplay.Options{}},
	} {
		clock, err := netclock.New(quiet)
		must(t, err)
		_, err = netplay.New(clock, c.rules, idle, &c.options)
		wantError(t, err, netclock.ErrConfig, word)
	}
}

func TestAHostsModeThatTheRulesCannotHaveIsRefused(t *testing.T) {
	t.Parallel()
	play(t, brawlIn(netplay.Lockstep), setup{}, func(t *testing.T, m *match) {
		r := brawl()
		r.Hide = func(*world, netplay.PlayerID) {}
		p := m.JoinWith(named(t, "lan"), idle, r, netplay.Options{})
		p.MayFail = true
		m.Play(time.Second)
		wantError(t, p.Game.Err(), netclock.ErrVersion, "lockstep", "Rules.Hide")
	})
}

func TestAHandlerMayStopTheGame(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		p := m.Join("wifi", restless(1))
		netplay.OnEffect(p.Game, func(bang, time.Duration) { p.Game.Clock().Stop() })
		m.Play(5 * time.Second)
		if p.Game.Clock().Link() != nil || p.View.Ready {
			t.Error("it plays on")
		}
	})
}
