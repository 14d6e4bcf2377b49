package main

import (
	"errors"
	"fmt"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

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
	form    form

	panelFor role

	// On a touch screen, the panel takes the place of the thumbs while it is open.
	thumbs      ui.Thumbs
	opener      ui.Panel
	panelIsOpen bool
}

func (g *game) open(s settings) (err error) {
	join := s.join
	if join == "" && !s.room {
		if g.host, join, err = startHost(s); err != nil {
			return err
		}
		fmt.Println("To join: go run ./demo -join", join)
	}
	switch {
	case s.alone():
		broadband, _ := netsim.Named("broadband")
		err = g.add(s, join, "Left", s.link, leftHand())
		if err == nil {
			err = g.add(s, join, "Right", broadband, rightHand())
		}
	case s.two:
		err = g.add(s, join, s.name, s.link, leftHand())
	default:
		err = g.add(s, join, s.name, s.link, bothHands(&g.thumbs))
	}
	if err != nil {
		return err
	}
	g.panel = g.newPanel()
	if hasTouchScreen() {
		g.useFingers()
	}
	g.players[0].effects.Speaker = s.speaker()
	return nil
}

func (g *game) add(s settings, join, name string, link netsim.Profile, controls controls) error {
	p := &player{name: arena.CleanName(name), hosting: s.Hosting, controls: controls, verbose: s.verbose}
	p.controls.autopilot = controls.autopilot || s.autopilot
	if s.two {
		p.partner = new(rightHand())
		p.controls.hint += "; " + p.partner.hint
	}
	if g.host == nil {
		p.recordTo = s.Record
	}
	p.connection = connection{join: join, password: s.Password, meeting: s.meeting, link: link, isDetoured: link.Name != ""}
	g.players = append(g.players, p)
	g.form.checkName(p.name)
	return g.form.survive(p, p.rejoin())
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

func (g *game) retryAtATap() {
	if p := g.players[0]; !g.panelIsOpen && p.notice().isFinal && len(inpututil.AppendJustPressedTouchIDs(nil)) > 0 {
		p.err = p.rejoin()
	}
}

func (g *game) Update() error {
	if !g.panel.ForFingers && len(g.players) == 1 && len(ebiten.AppendTouchIDs(nil)) > 0 {
		g.useFingers()
	}
	g.thumbs.Update(g.isOnAButton)
	wasOpen := g.panelIsOpen
	if g.panel.Update(); !wasOpen && !g.panelIsOpen {
		g.opener.Update()
		g.retryAtATap()
	}
	for _, p := range g.players {
		if err := p.update(); err != nil {
			return err
		}
	}
	g.form.update(g.players[0])
	if role := g.players[0].connection.role(); role != g.panelFor {
		g.panelFor, g.panel.Buttons = role, g.newPanel().Buttons
	}
	return nil
}
