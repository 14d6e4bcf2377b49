package main

import (
	"fmt"
	"math"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/ui"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A game is the window: a pane for each player at this keyboard, over the play-testing panel.
// Every player is a client, also the one whose process hosts.
type game struct {
	host    *localHost // nil when the host is elsewhere
	players []*player
	view    view
	panel   ui.Panel
	started bool
}

func (g *game) open(s settings) (err error) {
	join := s.join
	if join == "" {
		if g.host, join, err = startHost(s); err != nil {
			return err
		}
		fmt.Println("To join: go run ./demo -join", join)
	}
	if s.alone() {
		broadband, _ := netsim.Named("broadband")
		err = g.add(s, join, "Left", s.link, leftHand())
		if err == nil {
			err = g.add(s, join, "Right", broadband, rightHand())
		}
	} else {
		err = g.add(s, join, s.name, s.link, bothHands())
	}
	if err == nil {
		g.panel = g.newPanel()
	}
	return err
}

func (g *game) add(s settings, join, name string, link netsim.Profile, controls controls) error {
	p := &player{name: arena.CleanName(name), controls: controls, verbose: s.verbose}
	p.connection = connection{join: join, password: s.Password, link: link}
	g.players = append(g.players, p)
	return p.rejoin()
}

func (g *game) close() {
	for _, p := range g.players {
		p.stop()
		p.connection.close()
	}
	if g.host != nil {
		g.host.close()
	}
}

func (g *game) size() arena.Vec {
	width := ui.PaneSize.X * float64(len(g.players))
	return arena.Vec{X: width, Y: ui.PaneSize.Y + g.panel.Height(width)}
}

func (g *game) Update() error {
	g.started = true
	g.panel.Update()
	for _, p := range g.players {
		p.update()
	}
	return nil
}

func (g *game) Draw(screen *ebiten.Image) {
	screen.Fill(ui.Background)
	size := g.size()
	canvas := ui.Fit(screen, size)
	for i, p := range g.players {
		p.draw(canvas.Part(arena.Vec{X: ui.PaneSize.X * float64(i)}, ui.PaneSize), g.view, g.host.world())
	}
	g.panel.Draw(canvas.Part(arena.Vec{Y: ui.PaneSize.Y}, size), size.X)
}

func (g *game) Layout(width, height int) (int, int) {
	scale := ebiten.Monitor().DeviceScaleFactor()
	return int(math.Ceil(float64(width) * scale)), int(math.Ceil(float64(height) * scale))
}
