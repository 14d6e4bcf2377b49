package netplay_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// spoiled returns rules whose Step goes wrong in the ticks that isWrong picks.
func spoiled(mode netplay.Mode, isWrong func(netclock.Tick) bool) rules {
	r := brawlIn(mode)
	r.Step = func(w *world, t netplay.Turn[keys]) {
		step(w, t)
		if isWrong(t.Tick) {
			w.Fired += 1000
		}
	}
	return r
}

func TestAWorldThatDiffersIsHealedAndNamed(t *testing.T) {
	t.Parallel()
	for _, mode := range inputModes {
		inModes(t, []netplay.Mode{mode}, setup{}, func(t *testing.T, m *match) {
			const wrongTick = 300
			p := m.JoinWith(named(t, "wifi"), restless(1), spoiled(mode, func(tick netclock.Tick) bool { return tick == wrongTick }), netplay.Options{})
			other := m.Join("wifi", restless(2))
			told, otherTold := gatherMismatches(p), gatherMismatches(other)
			heard, wrongDraws := gather[bang](p.Game), 0
			p.OnDraw = func(v view) { wrongDraws += v.Predicted.Fired / 1000 }
			m.Play(time.Second)
			unheard := p.View.Predicted.Fired - len(*heard)
			m.Play(7 * time.Second)
			w := m.Settle()
			if wrongDraws == 0 || wrongDraws > 60 {
				t.Errorf("%d Draws had the wrong world", wrongDraws)
			}
			if len(*told) != 1 || (*told)[0].Tick < wrongTick || (*told)[0].Tick > wrongTick+15 || !strings.HasPrefix((*told)[0].Field, "world.Fired (") {
				t.Errorf("it was told %v", *told)
			}
			if len(*otherTold) > 0 || other.Game.Stats().States != 1 || len(*heard)+unheard != w.Fired {
				t.Errorf("the other was told %v, with %+v; %d of %d shots were heard", *otherTold, other.Game.Stats(), len(*heard)+unheard, w.Fired)
			}
		})
	}
}

func TestAPeerThatKeepsDifferingGetsFewStates(t *testing.T) {
	t.Parallel()
	play(t, brawlIn(netplay.Rollback), setup{}, func(t *testing.T, m *match) {
		p := m.JoinWith(named(t, "lan"), idle, spoiled(netplay.Rollback, func(netclock.Tick) bool { return true }), netplay.Options{})
		m.Play(30 * time.Second)
		const first, burst, later = 1, 3, 30 / 5
		if states := p.Game.Stats().States; states < first+burst || states > first+burst+later {
			t.Errorf("%d states in 30 s", states)
		}
	})
}

func TestAClientThatWasAwayForLongerThanTheLogGetsAState(t *testing.T) {
	t.Parallel()
	s := setup{Config: netclock.Config{TickRate: 10}, Options: netplay.Options{KeepPlace: time.Hour}}
	play(t, brawlIn(netplay.Lockstep), s, func(t *testing.T, m *match) {
		p := m.Join("broadband", right)
		p.FrameTime = time.Second / 10
		m.Play(2 * time.Second)
		p.Path.Cut(80 * time.Second)
		m.Play(100 * time.Second)
		wantStory(t, m.Settle(), p.View.Me, "joined", "returned")
		if states := p.Game.Stats().States; states != 2 {
			t.Errorf("%d states", states)
		}
	})
}
