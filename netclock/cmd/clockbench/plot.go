package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

type curve struct {
	name string
	record
}

// drawPlots writes error and speed over time, with a column for each curve: their scales are far apart.
func drawPlots(folder, title string, curves []curve) error {
	plots := make([][]*plot.Plot, 2)
	for column, c := range curves {
		errs, err := c.plot(title, "error, ms", c.err, 1e3, column)
		if err != nil {
			return err
		}
		speeds, err := c.plot(title, "speed against the host's, %", c.speed, 100, column)
		if err != nil {
			return err
		}
		plots[0], plots[1] = append(plots[0], errs), append(plots[1], speeds)
	}
	image := vgimg.New(vg.Length(len(curves))*16*vg.Centimeter, 16*vg.Centimeter)
	tiles := draw.Tiles{Rows: 2, Cols: len(curves), PadX: 12, PadY: 12, PadLeft: 6, PadRight: 12, PadTop: 6, PadBottom: 6}
	for row, canvases := range plot.Align(plots, tiles, draw.New(image)) {
		for column, canvas := range canvases {
			plots[row][column].Draw(canvas)
		}
	}
	var png bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: image}).WriteTo(&png); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, strings.ReplaceAll(title, " ", "_")+".png"), png.Bytes(), 0o666)
}

func (c curve) plot(title, label string, values []float64, scale float64, color int) (*plot.Plot, error) {
	var points plotter.XYs
	for i := 0; i < len(c.at); i += 4 { // still finer than a pixel
		if c.at[i] >= warmUp.Seconds() {
			points = append(points, plotter.XY{X: c.at[i], Y: values[i] * scale})
		}
	}
	line, err := plotter.NewLine(points)
	if err != nil {
		return nil, err
	}
	line.Color = plotutil.DarkColors[(2+color)%3]
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title+": "+c.name, "time, s", label
	p.Add(plotter.NewGrid(), line)
	return p, nil
}
