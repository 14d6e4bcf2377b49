package ui

import (
	"image"
	"slices"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/hajimehoshi/ebiten/v2/text/v2"
)

const buttonGap, titleHeight = 4, 24

// The least size of a button.
var mouseButton, fingerButton = vec{X: 152, Y: 23}, vec{X: 112, Y: 44}

// A Button does something on its key, a click or a tap.
type Button struct {
	Key   ebiten.Key
	Label func() string
	Lit   func() bool // nil for never
	Do    func()

	bounds image.Rectangle // as last drawn, in px
}

// A Panel is a grid of buttons, under a title.
type Panel struct {
	Title      string
	Buttons    []Button
	ForFingers bool

	bounds image.Rectangle // as last drawn, in px
}

// grid returns how many buttons fit in a row, and the size of each.
func (p *Panel) grid(width float64) (perRow int, size vec) {
	size = mouseButton
	if p.ForFingers {
		size = fingerButton
	}
	room := width - 2*margin + buttonGap
	perRow = max(int(room/(size.X+buttonGap)), 1)
	size.X = room/float64(perRow) - buttonGap
	return perRow, size
}

func (p *Panel) top() float64 {
	if p.Title == "" {
		return buttonGap
	}
	return titleHeight
}

// Height returns the height that the panel needs at a width.
func (p *Panel) Height(width float64) float64 {
	perRow, size := p.grid(width)
	rows := (len(p.Buttons) + perRow - 1) / perRow
	return p.top() + float64(rows)*(size.Y+buttonGap) + margin/2
}

// presses returns where this Update's clicks and taps landed.
func presses() (points []image.Point) {
	if inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft) {
		points = append(points, image.Pt(ebiten.CursorPosition()))
	}
	for _, id := range inpututil.AppendJustPressedTouchIDs(nil) {
		points = append(points, image.Pt(ebiten.TouchPosition(id)))
	}
	return points
}

// Update acts on this Update's keys, clicks and taps. A shortcut such as Ctrl+R is the system's.
func (p *Panel) Update() {
	isShortcut := slices.ContainsFunc([]ebiten.Key{ebiten.KeyControl, ebiten.KeyAlt, ebiten.KeyMeta}, ebiten.IsKeyPressed)
	points := slices.DeleteFunc(presses(), func(at image.Point) bool { return !p.Covers(at) })
	for _, b := range p.Buttons {
		isHit := slices.ContainsFunc(points, func(at image.Point) bool { return at.In(b.bounds) })
		if isHit || (inpututil.IsKeyJustPressed(b.Key) && !isShortcut) {
			b.Do()
		}
	}
}

// Covers reports whether the panel was last drawn over a point of the screen.
func (p *Panel) Covers(at image.Point) bool { return at.In(p.bounds) }

// Hide takes the place of Draw. The keys still work.
func (p *Panel) Hide() { p.bounds = image.Rectangle{} }

// Draw draws the panel at the top of a canvas of this width.
func (p *Panel) Draw(c Canvas, width float64) {
	whole := vec{X: width, Y: p.Height(width)}
	p.bounds = c.Part(vec{}, whole).Image.Bounds()
	c.rect(vec{}, whole, Background)
	c.text(p.Title, vec{X: margin, Y: 13}, 12, text.AlignStart, faint)
	perRow, size := p.grid(width)
	for i := range p.Buttons {
		at := vec{X: margin + float64(i%perRow)*(size.X+buttonGap), Y: p.top() + float64(i/perRow)*(size.Y+buttonGap)}
		p.Buttons[i].draw(c.Part(at, size), size, p.ForFingers)
	}
}

func (b *Button) draw(c Canvas, size vec, forFingers bool) {
	b.bounds = c.Image.Bounds()
	back := grid
	if !forFingers && image.Pt(ebiten.CursorPosition()).In(b.bounds) {
		back = edge
	}
	c.rect(vec{}, size, back)
	if b.Lit != nil && b.Lit() {
		c.rect(vec{}, size, fade(accent, 0.3))
	}
	if forFingers {
		c.text(b.Label(), size.Times(0.5), 13, text.AlignCenter, ink)
		return
	}
	c.text(strings.TrimPrefix(b.Key.String(), "Digit"), vec{X: 13, Y: size.Y / 2}, 13, text.AlignCenter, accent)
	c.text(b.Label(), vec{X: 26, Y: size.Y / 2}, 12, text.AlignStart, ink)
}
