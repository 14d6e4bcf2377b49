package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/ui"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// A playback shows a replay, over its controls.
type playback struct {
	file    *os.File
	replay  *netplay.Replay[arena.World, arena.Input]
	speed   float64
	paused  bool
	effects ui.Effects
	panel   ui.Panel
}

func (p *playback) open(s settings) (err error) {
	if p.file, err = os.Open(s.replay); err != nil {
		return err
	}
	if p.replay, err = netplay.OpenReplay(arena.Rules(s.Mode), p.file, nil); err != nil {
		return fmt.Errorf("%s: %w", s.replay, err)
	}
	if s.verbose {
		_ = p.replay.Seek(p.replay.Length()) // Update returns the error
		printShips(p.replay.View().Predicted)
		_ = p.replay.Seek(0)
	}
	p.speed, p.effects.Speaker = 1, s.speaker()
	p.effects.Listen(p.replay)
	skip := func(by time.Duration) func() {
		return func() { _ = p.replay.Seek(p.replay.Position() + by) } // Update returns the error
	}
	p.panel = ui.Panel{Title: "Press a key, or click", Buttons: []ui.Button{
		toggle(ebiten.KeyZ, "Pause", &p.paused, true),
		{Key: ebiten.KeyC, Label: func() string { return fmt.Sprintf("Speed × %v", p.speed) }, Do: func() { p.speed = after(p.speed, 0.25, 1, 2, 8) }},
		action(ebiten.KeyA, "Back 5 s", skip(-5*time.Second)),
		action(ebiten.KeyD, "Forward 5 s", skip(5*time.Second)),
		action(ebiten.KeyR, "From the start", skip(-p.replay.Length())),
	}}
	return nil
}

func (p *playback) close() error {
	if p.file == nil {
		return nil
	}
	return p.file.Close()
}

func (p *playback) size() arena.Vec {
	return ui.PaneSize.Plus(arena.Vec{Y: p.panel.Height(ui.PaneSize.X)})
}

func (p *playback) Update() error {
	p.panel.Update()
	speed := p.speed
	if p.paused {
		speed = 0
	}
	if err := p.replay.SetSpeed(speed); err != nil {
		return err
	}
	return p.replay.Update()
}

func (p *playback) Draw(screen *ebiten.Image) {
	view := p.replay.View()
	world := view.Predicted
	p.effects.Update(world.Time.Seconds(), world.Time, false)
	scene := ui.Scene{
		Title: "Replay  ·  " + arena.CleanName(filepath.Base(p.file.Name())),
		Hint:  fmt.Sprintf("%v of %v", p.replay.Position().Round(time.Second), p.replay.Length().Round(time.Second)),
		World: world, Seat: world.SeatOf(view.Me), Clock: world.Time.Seconds(), HazardTime: world.Time.Seconds(),
	}
	screen.Fill(ui.Background)
	canvas := ui.Fit(screen, p.size())
	scene.Draw(canvas.Part(arena.Vec{}, ui.PaneSize), &p.effects)
	p.panel.Draw(canvas.Part(arena.Vec{Y: ui.PaneSize.Y}, p.size()), ui.PaneSize.X)
}
