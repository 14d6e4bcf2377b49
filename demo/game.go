package main

import (
	"errors"
	"fmt"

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
	if err != nil {
		return err
	}
	g.panel = g.newPanel()
	g.players[0].effects.Speaker = s.speaker()
	return nil
}

func (g *game) add(s settings, join, name string, link netsim.Profile, controls controls) error {
	p := &player{name: arena.CleanName(name), controls: controls, verbose: s.verbose, mode: s.Mode}
	if g.host == nil {
		p.recordTo = s.Record
	}
	p.connection = connection{join: join, password: s.Password, link: link}
	g.players = append(g.players, p)
	return p.rejoin()
}

func (g *game) close() (err error) {
	for _, p := range g.players {
		p.stop()
		p.connection.close()
		err = errors.Join(err, p.recording.Close())
	}
	if g.host != nil {
		err = errors.Join(err, g.host.close())
	}
	return err
}

func (g *game) size() arena.Vec {
	width := ui.PaneSize.X * float64(len(g.players))
	return arena.Vec{X: width, Y: ui.PaneSize.Y + g.panel.Height(width)}
}

func (g *game) Update() error {
	g.panel.Update()
	for _, p := range g.players {
		if err := p.update(); err != nil {
			return err
		}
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
