package ui

import (
	"image"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/hajimehoshi/ebiten/v2/text/v2"
)

const buttonHeight, buttonGap, buttonWidth = 23, 4, 152

// A Button does something on its key or a click.
type Button struct {
	Key   ebiten.Key
	Label func() string
	Lit   func() bool // nil for never
	Do    func()

	bounds image.Rectangle // as last drawn, in px
}

// A Panel is a grid of buttons, under a title.
type Panel struct {
	Title   string
	Buttons []Button
}

func perRow(width float64) int {
	return max(int((width-2*margin+buttonGap)/(buttonWidth+buttonGap)), 1)
}

// Height returns the height that the panel needs at a width.
func (p *Panel) Height(width float64) float64 {
	rows := (len(p.Buttons) + perRow(width) - 1) / perRow(width)
	return 24 + float64(rows)*(buttonHeight+buttonGap) + margin/2
}

// Update acts on this Update's keys and clicks.
func (p *Panel) Update() {
	clicked, cursor := inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft), image.Pt(ebiten.CursorPosition())
	for _, b := range p.Buttons {
		if inpututil.IsKeyJustPressed(b.Key) || (clicked && cursor.In(b.bounds)) {
			b.Do()
		}
	}
}

// Draw draws the panel over a canvas of this width.
func (p *Panel) Draw(c Canvas, width float64) {
	c.text(p.Title, vec{X: margin, Y: 13}, 12, text.AlignStart, faint)
	size := vec{X: (width-2*margin+buttonGap)/float64(perRow(width)) - buttonGap, Y: buttonHeight}
	for i := range p.Buttons {
		b := &p.Buttons[i]
		at := vec{X: margin + float64(i%perRow(width))*(size.X+buttonGap), Y: 24 + float64(i/perRow(width))*(buttonHeight+buttonGap)}
		b.bounds = c.Part(at, size).Image.Bounds()
		back, key := grid, strings.TrimPrefix(b.Key.String(), "Digit")
		if image.Pt(ebiten.CursorPosition()).In(b.bounds) {
			back = edge
		}
		c.rect(at, size, back)
		if b.Lit != nil && b.Lit() {
			c.rect(at, size, fade(accent, 0.3))
		}
		c.text(key, at.Plus(vec{X: 13, Y: buttonHeight / 2.0}), 13, text.AlignCenter, accent)
		c.text(b.Label(), at.Plus(vec{X: 26, Y: buttonHeight / 2.0}), 12, text.AlignStart, ink)
	}
}
