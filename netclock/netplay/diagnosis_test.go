package netplay_test

import (
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

func gatherMismatches(p *peer) *[]netplay.Mismatch {
	var got []netplay.Mismatch
	p.Game.OnMismatch(func(m netplay.Mismatch) { got = append(got, m) })
	return &got
}

func TestAWrongPredictionIsNamedByTickAndField(t *testing.T) {
	t.Parallel()
	play(t, brawl(), setup{}, func(t *testing.T, m *match) {
		drifts := brawl()
		drifts.Step = func(w *world, t netplay.Turn[keys]) {
			step(w, t)
			w.Ships[0].X++
		}
		got := gatherMismatches(m.JoinWith(named(t, "broadband"), restless(1), drifts, netplay.Options{}))
		m.Play(4 * time.Second)
		if len(*got) != 1 || (*got)[0].Tick == 0 || !strings.HasPrefix((*got)[0].Field, "world.Ships[0].X (") {
			t.Errorf("got %v", *got)
		}
	})
}

func TestCheckFindsAStepThatDoesNotRepeat(t *testing.T) {
	t.Parallel()
	var global atomic.Int64
	for name, spoil := range map[string]func(*world){
		"a global":       func(w *world) { w.Dice = int(global.Add(1)) },
		"its own random": func(w *world) { w.Dice = rand.Int() },
		"a map's order": func(w *world) {
			for key := range map[int]bool{1: true, 2: true, 3: true, 4: true} {
				w.Dice = key
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := brawl()
			r.Step = func(w *world, _ netplay.Turn[keys]) { spoil(w) }
			play(t, r, setup{HostInput: idle, Options: netplay.Options{Check: true}}, func(t *testing.T, m *match) {
				m.Host.MayFail = true
				m.Play(time.Second)
				wantError(t, m.Host.Game.Err(), netplay.ErrNotRepeatable, "world.Dice", "tick")
			})
		})
	}
}

// The wall clock stands still in virtual time, so this one runs in real time, for as long as it takes.
func TestCheckFindsTheWallClock(t *testing.T) {
	t.Parallel()
	r := brawl()
	r.Step = func(w *world, _ netplay.Turn[keys]) { w.Dice = time.Now().Nanosecond() }
	game := startOffline(t, r, &netplay.Options{Check: true})
	for end := time.Now().Add(20 * time.Second); game.Err() == nil && time.Now().Before(end); time.Sleep(time.Millisecond) {
		game.Clock().Advance()
	}
	wantError(t, game.Err(), netplay.ErrNotRepeatable, "world.Dice")
}

type shallow struct{ Cells []int }

func (s shallow) Clone() shallow { return s }

func TestCheckFindsACloneThatSharesASlice(t *testing.T) {
	t.Parallel()
	r := netplay.Rules[shallow, keys]{
		Name:  "shallow",
		Start: func() shallow { return shallow{[]int{0}} },
		Step:  func(s *shallow, _ netplay.Turn[keys]) { s.Cells[0]++ },
	}
	netplaytest.Run(t, r, setup{Config: quiet, Options: netplay.Options{Check: true}}, func(t *testing.T, m *netplaytest.Match[shallow, keys]) {
		p := m.Join("broadband", idle)
		p.MayFail = true
		m.Play(time.Second)
		wantError(t, p.Game.Err(), netplay.ErrNotRepeatable, "shallow.Cells[0]", "Clone")
	})
}

func TestARareFaultInStepIsNamedOnAnyLink(t *testing.T) {
	t.Parallel()
	r := netplay.Rules[int, keys]{Name: "rare", Step: func(w *int, t netplay.Turn[keys]) {
		if t.Tick%61 == 0 {
			*w = rand.Int()
		}
	}}
	for _, link := range []string{"lan", "wifi"} {
		s := setup{Config: netclock.Config{Logger: quiet.Logger}}
		netplaytest.Run(t, r, s, func(t *testing.T, m *netplaytest.Match[int, keys]) {
			var got []netplay.Mismatch
			m.Join(link, idle).Game.OnMismatch(func(m netplay.Mismatch) { got = append(got, m) })
			m.Play(5 * time.Second)
			if len(got) != 1 || got[0].Tick%61 > 2 {
				t.Errorf("%s: got %v", link, got)
			}
		})
	}
}

// logOf plays a game, and returns the warnings of all its peers.
func logOf[W any](t *testing.T, r netplay.Rules[W, keys], test func(*testing.T, *netplaytest.Match[W, keys])) string {
	t.Helper()
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	netplaytest.Run(t, r, setup{Config: netclock.Config{Logger: logger}}, test)
	return log.String()
}

func TestAHostThatFallsSilentIsLogged(t *testing.T) {
	t.Parallel()
	log := logOf(t, brawl(), func(_ *testing.T, m *match) {
		p := m.Join("lan", idle)
		m.Play(time.Second)
		p.Path.Cut(12 * time.Second)
		m.Play(12 * time.Second)
	})
	if strings.Count(log, "View.Lost") != 1 {
		t.Errorf("got %q", log)
	}
}
