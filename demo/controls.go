package main

import (
	"math"
	"slices"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/ui"
	"github.com/ebitempo/ebitempo/ebitenhook"
)

// A cross is the keys for left, right, up and down.
type cross [4]ebiten.Key

var (
	wasd       = cross{ebiten.KeyA, ebiten.KeyD, ebiten.KeyW, ebiten.KeyS}
	arrows     = cross{ebiten.KeyLeft, ebiten.KeyRight, ebiten.KeyUp, ebiten.KeyDown}
	dpad       = [4]ebiten.StandardGamepadButton{ebiten.StandardGamepadButtonLeftLeft, ebiten.StandardGamepadButtonLeftRight, ebiten.StandardGamepadButtonLeftTop, ebiten.StandardGamepadButtonLeftBottom}
	directions = [4]arena.Vec{{X: -1}, {X: 1}, {Y: -1}, {Y: 1}}
	padFire    = ebiten.StandardGamepadButtonRightBottom
)

// controls are one player's keys.
type controls struct {
	hint       string
	howToRetry string // "" with keys
	crosses    []cross
	fire       []ebitenhook.Source
	gamepad    bool
	thumbs     *ui.Thumbs // or nil
	autopilot  bool       // until a key is touched
}

func leftHand() controls {
	return controls{
		hint: "WASD or gamepad to fly, Space to shoot", crosses: []cross{wasd}, gamepad: true,
		fire: []ebitenhook.Source{ebitenhook.Key(ebiten.KeySpace), ebitenhook.GamepadButton(padFire)},
	}
}

func rightHand() controls {
	return controls{
		hint: "Arrows to fly, Enter to shoot", crosses: []cross{arrows}, autopilot: true,
		fire: []ebitenhook.Source{ebitenhook.Key(ebiten.KeyEnter)},
	}
}

func bothHands(thumbs *ui.Thumbs) controls {
	left, right := leftHand(), rightHand()
	return controls{
		hint: "WASD, arrows or gamepad to fly, Space to shoot", crosses: []cross{wasd, arrows}, gamepad: true,
		fire: append(slices.Concat(left.fire, right.fire), thumbs.Fire), thumbs: thumbs,
	}
}

func (c *controls) direction() (sum arena.Vec) {
	if c.thumbs != nil {
		sum = c.thumbs.Direction()
	}
	var pads []ebiten.GamepadID
	if c.gamepad {
		pads = ebiten.AppendGamepadIDs(nil)
	}
	for i, way := range directions {
		if slices.ContainsFunc(c.crosses, func(keys cross) bool { return ebiten.IsKeyPressed(keys[i]) }) ||
			slices.ContainsFunc(pads, func(id ebiten.GamepadID) bool { return ebiten.IsStandardGamepadButtonPressed(id, dpad[i]) }) {
			sum = sum.Plus(way)
		}
	}
	for _, id := range pads {
		const deadZone = 0.2
		x := ebiten.StandardGamepadAxisValue(id, ebiten.StandardGamepadAxisLeftStickHorizontal)
		if y := ebiten.StandardGamepadAxisValue(id, ebiten.StandardGamepadAxisLeftStickVertical); math.Hypot(x, y) > deadZone {
			sum = sum.Plus(arena.Vec{X: x, Y: y})
		}
	}
	return sum
}
