package main

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/stage"
)

// Both processes stamp their ticks with the machine's clock, which the library never reads.
func TestTwoWindowsAgreeOnTheTick(t *testing.T) {
	display, program := stage.NewDisplay(t), stage.Build(t, ".")
	host := display.Run(program)
	join := host.Expect(`-join (\S+)`)[0]
	host.Expect(`^tick 60 `) // a client that counted from its own start would be far behind
	client := display.Run(program, "-join", join)

	// A busy machine makes a tick late, never early: so each one's earliest shows its clock.
	origin := func(p *stage.Process) time.Duration {
		var origins []time.Duration
		for range 5 {
			line := p.Expect(`^tick (\d+) at (\d+)`)
			tick, _ := strconv.ParseInt(line[0], 10, 64)
			at, _ := strconv.ParseInt(line[1], 10, 64)
			origins = append(origins, time.Duration(at)*time.Microsecond-time.Duration(tick)*time.Second/30)
		}
		return slices.Min(origins)
	}
	apart := origin(client) - origin(host)
	if t.Log("apart by", apart); apart.Abs() > time.Second/30 {
		t.Error("that is more than a tick")
	}
}

func TestD7AWrappedGameSeesEachRealPressOnce(t *testing.T) {
	display := stage.NewDisplay(t)
	game := display.Run(stage.Build(t, "./examples/wrap"))
	game.Expect("ready")
	display.Do("mousemove", "640", "360", "sleep", "0.5", "key", "--repeat", "10", "--repeat-delay", "250", "space", "sleep", "0.25", "key", "Escape")
	if presses := game.Expect(`^(\d+) presses`)[0]; presses != "10" {
		t.Errorf("saw %s of 10 presses", presses)
	}
}
