package ui

import (
	"image"
	"math"
	"slices"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/ebitenhook"
)

// In points. The stick is at full tilt at stickReach, and does nothing within stickDeadZone.
const stickReach, stickDeadZone, fireRadius, thumbInset = 48, 6, 52, 84

// Thumbs are a stick and a fire button for a touch screen. The stick appears wherever a finger lands off the buttons.
type Thumbs struct {
	fireBounds image.Rectangle // as last drawn, in px
	scale      float64         // px in a point
	firing     []ebiten.TouchID
	justFired  bool

	steering bool
	stick    ebiten.TouchID
	from, to vec // in px
}

func touchAt(id ebiten.TouchID) vec { return vecOf(image.Pt(ebiten.TouchPosition(id))) }

// Update follows the fingers, but not those that land where isTaken says.
func (t *Thumbs) Update(isTaken func(image.Point) bool) {
	t.justFired = false
	for _, id := range inpututil.AppendJustPressedTouchIDs(nil) {
		switch at := image.Pt(ebiten.TouchPosition(id)); {
		case isTaken(at):
		case at.In(t.fireBounds):
			t.firing, t.justFired = append(t.firing, id), true
		case !t.steering:
			t.steering, t.stick, t.from = true, id, touchAt(id)
		}
	}
	down := ebiten.AppendTouchIDs(nil)
	t.firing = slices.DeleteFunc(t.firing, func(id ebiten.TouchID) bool { return !slices.Contains(down, id) })
	t.steering = t.steering && slices.Contains(down, t.stick)
	if t.steering {
		t.to = touchAt(t.stick)
	}
}

// Direction returns the stick's tilt, which is at most 1 long.
func (t *Thumbs) Direction() arena.Vec {
	way := t.to.Minus(t.from)
	length := math.Hypot(way.X, way.Y)
	if !t.steering || length <= stickDeadZone*t.scale {
		return vec{}
	}
	return way.Times(1 / max(length, stickReach*t.scale))
}

// Fire is the button as an ebitenhook.Source.
func (t *Thumbs) Fire() ebitenhook.Reading {
	return ebitenhook.Reading{Held: len(t.firing) > 0, Pressed: t.justFired}
}

// Draw draws the two in the bottom corners of a canvas in points.
func (t *Thumbs) Draw(c Canvas, size vec) {
	t.scale = c.Scale
	base := vec{X: thumbInset, Y: size.Y - thumbInset}
	if t.steering {
		base = t.from.Times(1 / c.Scale)
	}
	c.disc(base, stickReach+12, 0.12)
	c.disc(base.Plus(t.Direction().Times(stickReach)), 24, 0.4)

	fire := size.Minus(square(thumbInset))
	t.fireBounds = c.Part(fire.Minus(square(thumbInset)), square(2*thumbInset)).Image.Bounds() // a thumb is not exact
	c.disc(fire, fireRadius, 0.3+0.3*float64(min(len(t.firing), 1)))
	c.text("Fire", fire, 20, text.AlignCenter, ink)
}

func (c Canvas) disc(at vec, radius, alpha float64) {
	x, y := c.px(at)
	vector.FillCircle(c.Image, x, y, float32(radius*c.Scale), fade(accent, alpha), false)
}
