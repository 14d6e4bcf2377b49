package ebitenhook

import (
	"slices"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
)

// A Source reads one control, once in every Update, on the game's goroutine. Write your
// own for an on-screen button, a stick's direction or a test.
type Source func() Reading

// A Reading is the state of a control in one Update.
type Reading struct {
	Held    bool
	Pressed bool // it went down since the last Update
	X, Y    int  // of a pointer
}

// Key returns the source for a key. KeyAlt, KeyControl, KeyMeta and KeyShift
// are pressed whenever their left or their right key is.
func Key(key ebiten.Key) Source {
	keys := physicalKeys(key)
	return func() Reading {
		return Reading{Held: ebiten.IsKeyPressed(key), Pressed: slices.ContainsFunc(keys, inpututil.IsKeyJustPressed)}
	}
}

// physicalKeys returns the keys that a key stands for. inpututil reports the presses of those alone.
func physicalKeys(key ebiten.Key) []ebiten.Key {
	switch key {
	case ebiten.KeyAlt:
		return []ebiten.Key{ebiten.KeyAltLeft, ebiten.KeyAltRight}
	case ebiten.KeyControl:
		return []ebiten.Key{ebiten.KeyControlLeft, ebiten.KeyControlRight}
	case ebiten.KeyMeta:
		return []ebiten.Key{ebiten.KeyMetaLeft, ebiten.KeyMetaRight}
	case ebiten.KeyShift:
		return []ebiten.Key{ebiten.KeyShiftLeft, ebiten.KeyShiftRight}
	default:
		return []ebiten.Key{key}
	}
}

// MouseButton returns the source for a mouse button.
func MouseButton(button ebiten.MouseButton) Source {
	return func() Reading {
		x, y := ebiten.CursorPosition()
		return Reading{Held: ebiten.IsMouseButtonPressed(button), Pressed: inpututil.IsMouseButtonJustPressed(button), X: x, Y: y}
	}
}

// Touch returns the source for a finger anywhere on the screen.
func Touch() Source {
	var ids []ebiten.TouchID
	return func() (r Reading) {
		ids = ebiten.AppendTouchIDs(ids[:0])
		r.Held = len(ids) > 0
		ids = inpututil.AppendJustPressedTouchIDs(ids[:0])
		if len(ids) > 0 {
			r.Pressed = true
			r.X, r.Y = ebiten.TouchPosition(ids[0])
		}
		return r
	}
}

// ButtonOfGamepad is GamepadButton for one of several players at a machine. It reads the gamepad
// that the function returns in each Update, so that the player can be given another.
func ButtonOfGamepad(gamepad func() ebiten.GamepadID, button ebiten.StandardGamepadButton) Source {
	return func() Reading {
		id := gamepad()
		return Reading{Held: ebiten.IsStandardGamepadButtonPressed(id, button), Pressed: inpututil.IsStandardGamepadButtonJustPressed(id, button)}
	}
}

// GamepadButton returns the source for a button of any gamepad with the standard layout.
func GamepadButton(button ebiten.StandardGamepadButton) Source {
	var ids []ebiten.GamepadID
	return func() (r Reading) {
		ids = ebiten.AppendGamepadIDs(ids[:0])
		for _, id := range ids {
			r.Held = r.Held || ebiten.IsStandardGamepadButtonPressed(id, button)
			r.Pressed = r.Pressed || inpututil.IsStandardGamepadButtonJustPressed(id, button)
		}
		return r
	}
}
