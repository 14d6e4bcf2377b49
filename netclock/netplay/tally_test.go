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

// A game in which every press and command has a number of its own, so that a test can count each.

type (
	clicker struct {
		Move  int8
		Press int
	}
	tally struct {
		Ticks  int
		Wind   float64
		Places map[netplay.PlayerID]int
		Ran    []int // the numbers of the presses and the commands
	}
	order struct{ Number int }
	// A click follows each press and an echo each command. At differs between a prediction and the truth.
	click struct {
		Number int
		At     float32
	}
	echo struct{ Number int }

	tallyRules = netplay.Rules[tally, clicker]
	tallyMatch = netplaytest.Match[tally, clicker]
	tallyPeer  = netplaytest.Peer[tally, clicker]
	tallySetup = netplaytest.Setup[clicker]
	tallyTurn  = netplay.Turn[clicker]
)

func (c clicker) Repeat() clicker { return clicker{Move: c.Move} }

func (c *clicker) read() clicker {
	now := *c
	c.Press = 0
	return now
}

func stepTally(w *tally, t tallyTurn) {
	w.Ticks++
	w.Wind = w.Wind*0.9 + float64(w.Ticks%7)
	for _, p := range t.Players {
		w.Places[p.ID] += int(p.Input.Move)
		if p.Input.Press != 0 {
			w.Ran = append(w.Ran, p.Input.Press)
			netplay.Emit(t, p.ID, click{p.Input.Press, float32(t.Tick)})
		}
	}
	for _, o := range netplay.Commands[order](t) {
		w.Ran = append(w.Ran, o.Number)
		netplay.EmitConfirmed(t, echo(o))
	}
}

// tallying returns the rules. also, if set, runs after each Step.
func tallying(mode netplay.Mode, also func(*tally, tallyTurn)) tallyRules {
	return tallyRules{
		Name: "tally", Mode: mode,
		Start: func() tally { return tally{Places: map[netplay.PlayerID]int{}} },
		Bot:   func(w *tally, _ netplay.PlayerID) clicker { return clicker{Move: int8(w.Ticks / 40 % 2)} },
		Step: func(w *tally, t tallyTurn) {
			if stepTally(w, t); also != nil {
				also(w, t)
			}
		},
	}
}

func resting() clicker { return clicker{} }

// inEachMode runs a test with a dedicated server, at 60 ticks a second unless the setup says otherwise.
func inEachMode(t *testing.T, s tallySetup, also func(*tally, tallyTurn), test func(*testing.T, *tallyMatch)) {
	t.Helper()
	for _, mode := range someOf(t, modes) {
		t.Run(mode.String(), func(t *testing.T) { playTally(t, tallying(mode, also), s, test) })
	}
}

func playTally(t *testing.T, r tallyRules, s tallySetup, test func(*testing.T, *tallyMatch)) {
	t.Helper()
	if s.Config.Logger == nil {
		s.Config.Logger = quiet.Logger
	}
	if s.Config.TickRate == 0 {
		s.Config.TickRate = quiet.TickRate
	}
	netplaytest.Run(t, r, s, test)
}

func control[W, I any](t *testing.T, m *netplaytest.Match[W, I], use func(netclock.HostControls) error) {
	t.Helper()
	must(t, m.Host.Game.Control(func(h netclock.HostControls) {
		if err := use(h); err != nil {
			t.Error(err)
		}
	}))
}

func startMatch(h netclock.HostControls) error { return h.StartMatch(0) }

// playUntil fails the test unless something comes true within a time.
func playUntil[W, I any](t *testing.T, m *netplaytest.Match[W, I], limit time.Duration, what string, done func() bool) {
	t.Helper()
	const step = 5 * time.Millisecond
	for range limit / step {
		if done() {
			return
		}
		m.Play(step)
	}
	t.Fatalf("waited %v for %s", limit, what)
}

// numbers returns a list that the number of each click and echo is added to.
func numbers(stage netplay.Stage) *[]int {
	var heard []int
	netplay.OnEffect(stage, func(c click, _ time.Duration) { heard = append(heard, c.Number) })
	netplay.OnEffect(stage, func(e echo, _ time.Duration) { heard = append(heard, e.Number) })
	return &heard
}

func countTo(last int) (all []int) {
	for n := range last {
		all = append(all, n+1)
	}
	return all
}

func wantNumbers(t *testing.T, what string, got, want []int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: %d numbers %.300s, want %d: %.300s", what, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}
