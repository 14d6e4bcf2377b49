package overlay

import (
	"bytes"
	"fmt"
	"image/color"
	"iter"
	"math"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"github.com/hajimehoshi/ebiten/v2/vector"
	"golang.org/x/image/font/gofont/gomono"
)

// The overlay's size in letters, and the least size of a letter that can be read, in px.
const widthInLetters, leastLetter = 31, 9

var (
	backdrop, trough = color.RGBA{6, 8, 14, 215}, color.RGBA{24, 28, 40, 215}
	ink, faint       = color.RGBA{230, 235, 245, 255}, color.RGBA{140, 150, 170, 255}
	bar              = color.RGBA{70, 190, 220, 255}
	jumpMark         = color.RGBA{255, 205, 60, 255}
	panicMark        = color.RGBA{255, 80, 100, 255}
	// leastRange keeps a quiet graph from blowing its noise up to full height.
	leastRange = [graphs]float64{roundTrip: 10, offset: 1, stretch: 0.1, lead: 50, ticksPerFrame: 2, extra: 1}
)

type painter struct{ face text.GoTextFace }

func (p *painter) paint(screen *ebiten.Image, r report, history iter.Seq2[int, column]) {
	if p.face.Source == nil {
		p.face.Source, _ = text.NewGoTextFaceSource(bytes.NewReader(gomono.TTF)) // the font is ours, and parses
	}
	bounds := screen.Bounds()
	p.face.Size = math.Round(max(float64(min(bounds.Dx(), bounds.Dy()))/44, leastLetter))
	line, letter := math.Round(p.face.Size*1.25), 0.6*p.face.Size
	x, y, width := float64(bounds.Min.X)+letter, float64(bounds.Min.Y)+letter, widthInLetters*letter
	// On a screen too low for all, the numbers matter more than the graphs.
	graphHeight := min(1.5*line, math.Floor((float64(bounds.Dy())-float64(graphs+len(r.lines)+2)*line)/graphs))
	if graphHeight < 4 {
		graphHeight = 0
	}
	height := float64(len(r.lines)+1) * line
	for _, caption := range r.captions {
		if caption != "" {
			height += line + graphHeight
		}
	}
	fill(screen, x-letter, y-letter, width+2*letter, height+2*letter, backdrop)
	for _, s := range r.lines {
		p.write(screen, s, x, y, ink)
		y += line
	}
	for g, caption := range r.captions {
		if caption == "" {
			continue
		}
		p.write(screen, caption, x, y, ink)
		y += line
		if graphHeight > 0 {
			top := fmt.Sprintf("%.5g", plot(screen, history, g, x, y, width, graphHeight-1))
			p.write(screen, top, x+width-letter*float64(len(top)), y-line, faint)
		}
		y += graphHeight
	}
	p.write(screen, "| jump", x, y, jumpMark)
	p.write(screen, "| panic", x+8*letter, y, panicMark)
}

// plot draws one graph, and returns the value at its top.
func plot(screen *ebiten.Image, history iter.Seq2[int, column], graph int, x, y, width, height float64) float64 {
	top := leastRange[graph]
	for _, c := range history {
		for top < math.Abs(c.values[graph]) && top < 1e5 {
			top *= 2
		}
	}
	zero, reach := y+height, height
	if graph == offset || graph == stretch {
		zero, reach = y+height/2, height/2
	}
	fill(screen, x, y, width, height, trough)
	for i, c := range history {
		left, size := x+width*float64(i)/columns, min(max(c.values[graph]/top, -1), 1)*reach
		fill(screen, left, zero-max(size, 0), width/columns, math.Abs(size), bar)
		if c.jumped {
			fill(screen, left-2, y, 2, height, jumpMark)
		}
		if c.panicked {
			fill(screen, left, y, 2, height, panicMark)
		}
	}
	return top
}

func fill(screen *ebiten.Image, x, y, width, height float64, c color.RGBA) {
	if height > 0 {
		vector.FillRect(screen, float32(x), float32(y), float32(width), float32(max(height, 1)), c, false)
	}
}

func (p *painter) write(screen *ebiten.Image, s string, x, y float64, c color.RGBA) {
	var options text.DrawOptions
	options.GeoM.Translate(math.Round(x), math.Round(y))
	options.ColorScale.ScaleWithColor(c)
	text.Draw(screen, s, &p.face, &options)
}
