// Package ui draws the demo, and plays its sounds. It holds no state of the match.
package ui

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"sync"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"github.com/hajimehoshi/ebiten/v2/vector"
	"golang.org/x/image/font/gofont/gomedium"

	"github.com/ebitempo/ebitempo/assets"
	"github.com/ebitempo/ebitempo/demo/internal/arena"
)

type vec = arena.Vec

// Background is the colour behind everything.
var Background = color.RGBA{9, 11, 20, 255}

var (
	floor, grid, edge = color.RGBA{15, 19, 36, 255}, color.RGBA{24, 30, 54, 255}, color.RGBA{52, 64, 110, 255}
	ink, faint        = color.RGBA{232, 237, 250, 255}, color.RGBA{140, 152, 186, 255}
	danger, gold      = color.RGBA{255, 70, 105, 255}, color.RGBA{255, 214, 80, 255}
	accent            = color.RGBA{80, 210, 255, 255}
	seatColors        = [arena.MaxPlayers]color.RGBA{
		{255, 150, 60, 255}, {180, 140, 255, 255}, {110, 235, 140, 255}, {80, 210, 255, 255},
		{255, 140, 210, 255}, {205, 240, 90, 255}, {235, 235, 245, 255}, {110, 140, 255, 255},
	}
)

// seatColor takes any number, since a host may send any.
func seatColor(seat int) color.RGBA { return seatColors[max(seat, 0)%len(seatColors)] }

func fade(c color.RGBA, alpha float64) color.RGBA {
	scale := func(v uint8) uint8 { return uint8(float64(v) * min(max(alpha, 0), 1)) }
	return color.RGBA{scale(c.R), scale(c.G), scale(c.B), scale(c.A)}
}

// embedded is for what is compiled in, and so cannot fail to load.
func embedded[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func loadSprite(name string) func() *ebiten.Image {
	return sync.OnceValue(func() *ebiten.Image {
		return ebiten.NewImageFromImage(embedded(png.Decode(bytes.NewReader(embedded(assets.Files.ReadFile(name))))))
	})
}

var (
	shipSprite, mineSprite = loadSprite("ship.png"), loadSprite("mine.png")
	gemSprite, glowSprite  = loadSprite("gem.png"), loadSprite("glow.png")
	font                   = sync.OnceValue(func() *text.GoTextFaceSource {
		return embedded(text.NewGoTextFaceSource(bytes.NewReader(gomedium.TTF)))
	})
)

// A Canvas draws in the demo's own units at the window's full resolution.
type Canvas struct {
	Image  *ebiten.Image
	Origin vec // in px
	Scale  float64
	// LeastText is the size, in px, below which no text is drawn.
	LeastText float64
}

// Points returns a canvas whose unit is as large to the eye on any screen, and the screen's size in it.
func Points(screen *ebiten.Image) (c Canvas, size arena.Vec) {
	c = Canvas{Image: screen, Scale: ebiten.Monitor().DeviceScaleFactor()}
	return c, vecOf(screen.Bounds().Size()).Times(1 / c.Scale)
}

func vecOf(p image.Point) vec { return vec{X: float64(p.X), Y: float64(p.Y)} }

// Fit returns a canvas of a size, as large as fits in the middle of screen.
func Fit(screen *ebiten.Image, size vec) Canvas {
	room := vecOf(screen.Bounds().Size())
	scale := min(room.X/size.X, room.Y/size.Y)
	spare := room.Minus(size.Times(scale))
	return Canvas{Image: screen, Origin: vecOf(screen.Bounds().Min).Plus(spare.Times(0.5)), Scale: scale}
}

// Part returns the canvas of a rectangle, which clips what is drawn.
func (c Canvas) Part(at, size vec) Canvas {
	x0, y0 := c.px(at)
	x1, y1 := c.px(at.Plus(size))
	part, _ := c.Image.SubImage(image.Rect(int(x0), int(y0), int(x1), int(y1))).(*ebiten.Image)
	return Canvas{part, c.Origin.Plus(at.Times(c.Scale)), c.Scale, c.LeastText}
}

func (c Canvas) px(at vec) (x, y float32) {
	at = c.Origin.Plus(at.Times(c.Scale))
	return float32(at.X), float32(at.Y)
}

func (c Canvas) rect(at, size vec, ink color.RGBA) {
	x, y := c.px(at)
	vector.FillRect(c.Image, x, y, float32(max(size.X*c.Scale, 1)), float32(max(size.Y*c.Scale, 1)), ink, false)
}

// sprite draws with a size for each of its own two axes.
func (c Canvas) sprite(sprite *ebiten.Image, at, size vec, angle float64, ink color.RGBA) {
	options := ebiten.DrawImageOptions{Filter: ebiten.FilterLinear}
	side := float64(sprite.Bounds().Dx())
	x, y := c.px(at)
	options.GeoM.Translate(-side/2, -side/2)
	options.GeoM.Scale(size.X*c.Scale/side, size.Y*c.Scale/side)
	options.GeoM.Rotate(angle)
	options.GeoM.Translate(float64(x), float64(y))
	options.ColorScale.ScaleWithColor(ink)
	c.Image.DrawImage(sprite, &options)
}

func square(side float64) vec { return vec{X: side, Y: side} }

// ray is a soft line of light. It is a stretched sprite, since smooth paths are slow without a GPU.
func (c Canvas) ray(from, to vec, width float64, ink color.RGBA) {
	way := to.Minus(from)
	middle, _ := glowSprite().SubImage(image.Rect(47, 0, 49, 96)).(*ebiten.Image)
	options := ebiten.DrawImageOptions{Filter: ebiten.FilterLinear}
	x, y := c.px(from)
	options.GeoM.Translate(0, -48)
	options.GeoM.Scale(math.Hypot(way.X, way.Y)*c.Scale/2, width*c.Scale/96)
	options.GeoM.Rotate(math.Atan2(way.Y, way.X))
	options.GeoM.Translate(float64(x), float64(y))
	options.ColorScale.ScaleWithColor(ink)
	c.Image.DrawImage(middle, &options)
}
