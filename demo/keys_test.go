package main

import (
	"testing"

	"github.com/ebitempo/ebitempo/demo/internal/long"
	"github.com/ebitempo/ebitempo/demo/internal/stage"
)

func TestAModifierKeyIsPressedOnEitherSide(t *testing.T) {
	long.Only(t)
	display := stage.NewDisplay(t)
	game := display.Run(stage.Build(t, "../ebitenhook/testdata/keys"))
	game.Expect("ready")
	display.Do("mousemove", "640", "360", "sleep", "0.5")
	// X key codes, left and right: given the name of a right key, xdotool presses the left one too.
	for _, code := range []string{"64", "108", "37", "105", "133", "134", "50", "62"} {
		display.Do("keydown", code, "sleep", "0.15", "keyup", code, "sleep", "0.1")
	}
	display.Do("key", "Escape")
	const want = "Alt:2 Control:2 Meta:2 Shift:2 ShiftLeft:1"
	if got := game.Expect(`^presses map\[(.*)\]`)[0]; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
