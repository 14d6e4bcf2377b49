package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
)

// A show is what the window has in it: a game or a replay.
type show interface {
	open(settings) error
	close() error
	size() arena.Vec
	Update() error
	Draw(screen *ebiten.Image)
}

// A window draws at the screen's full resolution.
type window struct {
	show
	opened bool
}

func (w *window) Layout(width, height int) (int, int) {
	w.opened = true
	scale := ebiten.Monitor().DeviceScaleFactor()
	return int(math.Ceil(float64(width) * scale)), int(math.Ceil(float64(height) * scale))
}

func runWindow(shown show, tps int) error {
	size := shown.size()
	ebiten.SetWindowTitle("ebitempo")
	ebiten.SetWindowSize(int(size.X), int(size.Y))
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetTPS(cmp.Or(tps, ebiten.SyncWithFPS))
	w := &window{show: shown}
	err := ebiten.RunGame(w)
	if err != nil && !w.opened {
		return fmt.Errorf("cannot open a window (%w); with no display, host with: go run ./demo/server", err)
	}
	return err
}
