package ebitenhook

import (
	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
)

// An edgeDetector notices input that Ebitengine reports for one Update only. Its fields are buffers.
type edgeDetector struct {
	keys     []ebiten.Key
	chars    []rune
	touches  []ebiten.TouchID
	gamepads []ebiten.GamepadID
	raw      []ebiten.GamepadButton
	standard []ebiten.StandardGamepadButton
}

func (d *edgeDetector) any() bool {
	d.keys = inpututil.AppendJustReleasedKeys(inpututil.AppendJustPressedKeys(d.keys[:0]))
	d.chars = ebiten.AppendInputChars(d.chars[:0])
	d.touches = inpututil.AppendJustReleasedTouchIDs(inpututil.AppendJustPressedTouchIDs(d.touches[:0]))
	x, y := ebiten.Wheel()
	found := len(d.keys)+len(d.chars)+len(d.touches) > 0 || x != 0 || y != 0 || ebiten.DroppedFiles() != nil
	for button := range ebiten.MouseButtonMax + 1 {
		found = found || inpututil.IsMouseButtonJustPressed(button) || inpututil.IsMouseButtonJustReleased(button)
	}
	return d.gamepadEdge() || found
}

func (d *edgeDetector) gamepadEdge() bool {
	before := len(d.gamepads)
	d.gamepads = ebiten.AppendGamepadIDs(d.gamepads[:0])
	d.raw, d.standard = d.raw[:0], d.standard[:0]
	for _, id := range d.gamepads {
		d.raw = inpututil.AppendJustReleasedGamepadButtons(id, inpututil.AppendJustPressedGamepadButtons(id, d.raw))
		d.standard = inpututil.AppendJustPressedStandardGamepadButtons(id, d.standard)
		d.standard = inpututil.AppendJustReleasedStandardGamepadButtons(id, d.standard)
	}
	return len(d.raw)+len(d.standard) > 0 || len(d.gamepads) != before
}
