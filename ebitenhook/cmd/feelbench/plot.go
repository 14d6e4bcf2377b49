package main

import (
	"bytes"
	"image/color"
	"math/rand/v2"
	"os"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"

	"github.com/hajimehoshi/ebiten/v2"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const (
	plotLength = 1600 * ms
	plotSteps  = 5 // a larger step leaves the axis, so that a pop is still seen beside a snap
	plotTitle  = "30 ticks/s at 144 Hz on broadband: two taps, a shove, a hold with 140 ms of snapshots lost, and a turn"
)

// A column of the plot is one contender's match.
type column struct {
	title     string
	contender contender
	color     color.Color
}

// stagedSetup is a short match that holds each kind of trouble once, at the same time for every contender.
func stagedSetup(c contender) setup {
	link := bench.Get(netsim.Named("broadband"))
	link.Down.Episodes = []netsim.Episode{{Start: warmUp + 950*ms, Length: 140 * ms, Drop: true}}
	staged := scene{name: "staged", write: func(player int, _ *rand.Rand, start, _ time.Duration) script {
		strokes := []stroke{
			{key: rightKey, down: start + 50*ms, up: start + 140*ms},
			{key: rightKey, down: start + 230*ms, up: start + 325*ms},
			{key: rightKey, down: start + 780*ms, up: start + 1230*ms},
			{key: leftKey, down: start + 1230*ms, up: start + 1410*ms},
		}
		if player == 1 {
			strokes = append(strokes, stroke{key: shoveKey, down: start + 350*ms, up: start + 400*ms})
		}
		return script{strokes: strokes}
	}}
	return setup{staged, screen{30, 144, ebiten.DefaultTPS}, link, c, plotLength, transports[0]}
}

// drawPlot writes feel.png, with the position and the step of both ships as the first player sees them, with a column for each contender.
func drawPlot(r *bench.Run) {
	columns := []column{
		{"ebitempo", ours, color.RGBA{0x1f, 0x66, 0xb4, 0xff}},
		{"a model of Unity's rules", unity, color.RGBA{0xd0, 0x45, 0x1b, 0xff}},
	}
	plots := make([][]*plot.Plot, 2*players)
	for _, c := range columns {
		ebiten.SetTPS(ebiten.DefaultTPS)
		m := play(r.T, stagedSetup(c.contender), r.Seed)
		for ship := range players {
			position, step := c.plot(m, ship)
			plots[2*ship] = append(plots[2*ship], position)
			plots[2*ship+1] = append(plots[2*ship+1], step)
		}
	}
	for _, row := range plots {
		shareYAxis(row[0], row[1])
	}
	writePNG("feel.png", plots)
}

func (c column) plot(m *match, ship int) (position, step *plot.Plot) {
	title, spriteOf := "The own ship: ", ownSprite
	if ship != 0 {
		title, spriteOf = "The other's ship: ", otherSprite
	}
	log := &m.clients[0]
	var drawn, truth, steps plotter.XYs
	for i := log.firstDraw(warmUp); i < log.firstDraw(m.end()); i++ {
		move := newStride(log.draws[i-1], log.draws[i], spriteOf)
		at := (move.at - warmUp).Seconds()
		drawn = append(drawn, plotter.XY{X: at, Y: move.to.x})
		truth = append(truth, plotter.XY{X: at, Y: m.host.path(ship, move.to.tick)})
		steps = append(steps, plotter.XY{X: at, Y: move.step(move.moved())})
	}
	truthLine, drawnLine, stepLine := bench.Get(plotter.NewLine(truth)), bench.Get(plotter.NewLine(drawn)), bench.Get(plotter.NewLine(steps))
	truthLine.Color = color.Gray{0xcc}
	truthLine.Width = 4
	drawnLine.Color = c.color
	stepLine.Color = c.color

	position = newPanel("position, px", truthLine, drawnLine)
	position.Title.Text = title + c.title
	position.Legend.Add("drawn", drawnLine)
	position.Legend.Add("true path", truthLine)
	position.Legend.Top = true
	position.Legend.Left = true

	step = newPanel("step; 1 is full speed", stepLine)
	step.X.Label.Text = "time, s"
	step.Y.Min, step.Y.Max = -plotSteps, plotSteps
	return position, step
}

func newPanel(label string, lines ...plot.Plotter) *plot.Plot {
	p := plot.New()
	p.Y.Label.Text = label
	p.Add(lines...)
	p.X.Min, p.X.Max = 0, plotLength.Seconds()
	return p
}

func shareYAxis(a, b *plot.Plot) {
	least, most := min(a.Y.Min, b.Y.Min), max(a.Y.Max, b.Y.Max)
	a.Y.Min, a.Y.Max = least, most
	b.Y.Min, b.Y.Max = least, most
}

func writePNG(name string, plots [][]*plot.Plot) {
	image := vgimg.NewWith(vgimg.UseWH(28*vg.Centimeter, 24*vg.Centimeter), vgimg.UseDPI(110))
	page := draw.New(image)
	page.FillText(plots[0][0].Title.TextStyle, vg.Point{X: page.Center().X, Y: page.Max.Y - 6}, plotTitle)
	tiles := draw.Tiles{Rows: len(plots), Cols: len(plots[0]), PadX: 16, PadY: 10, PadLeft: 6, PadRight: 12, PadTop: 34, PadBottom: 6}
	for row, canvases := range plot.Align(plots, tiles, page) {
		for column, canvas := range canvases {
			plots[row][column].Draw(canvas)
		}
	}
	var png bytes.Buffer
	bench.Get(vgimg.PngCanvas{Canvas: image}.WriteTo(&png))
	bench.Must(os.WriteFile(name, png.Bytes(), 0o666))
}
