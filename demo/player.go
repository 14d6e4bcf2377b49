package main

import (
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/match"
	"github.com/ebitempo/ebitempo/demo/internal/ui"
	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/ebitenhook/overlay"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A player joins a match.Client to the keyboard and a pane.
type player struct {
	name       string
	connection connection
	controls   controls

	crystal netsim.Clock // so that play-testing can step it
	clock   *netclock.Clock
	hook    *ebitenhook.Hook
	client  *match.Client
	fire    *ebitenhook.Button
	ship    *ebitenhook.Value[arena.Ship]
	uneased *ebitenhook.Value[arena.Ship] // for play-testing
	whole   arena.Ship                    // as of the last full tick

	overlay     *overlay.Overlay
	effects     ui.Effects
	shown       shown
	scene       ui.Scene
	frozenUntil time.Time
}

func newPlayer(name string, connection connection, controls controls) (*player, error) {
	p := &player{name: match.CleanName(name), connection: connection, controls: controls}
	var err error
	if p.clock, err = netclock.New(netclock.Config{Now: p.crystal.Now}); err != nil {
		return nil, err
	}
	loop, err := predict.New(p.clock, nil)
	if err != nil {
		return nil, err
	}
	p.hook = ebitenhook.New(p.clock, &ebitenhook.Options{Prediction: loop})
	p.fire = ebitenhook.NewButton(p.hook, controls.fire...)
	p.ship = ebitenhook.NewValue(p.hook, arena.Ship{}, arena.Ship.Blend).EaseBy(arena.Ship.Distance, arena.Teleport)
	p.uneased = ebitenhook.NewValue(p.hook, arena.Ship{}, arena.Ship.Blend)
	p.overlay = overlay.New(p.clock, loop)
	if p.client, err = match.NewClient(p.clock, loop, name, p.input); err != nil {
		return nil, err
	}
	loop.OnStep(p.afterStep)
	p.clock.OnMessage(func(netclock.Message) {
		// On the shared clock, so that it sounds on every screen at once.
		if w := &p.client.Newest; !w.Playing && w.Start != p.shown.start && w.Tick > 0 {
			p.shown.start = w.Start
			p.clock.Schedule(w.Start, func(netclock.Tick) { p.effects.Round(p.clock.Time().Seconds()) })
		}
	})
	return p, nil
}

func (p *player) input(consume bool) arena.Input {
	in := arena.Steer(p.controls.direction())
	if in.Fire = p.fire.Peek(); consume {
		p.fire.Take()
	}
	if p.controls.autopilot = p.controls.autopilot && in == (arena.Input{}); p.controls.autopilot {
		return p.client.Autopilot()
	}
	return in
}

func (p *player) afterStep(s predict.Timing) {
	ship := p.client.Ship
	p.ship.Set(ship)
	p.uneased.Set(ship)
	if !s.Partial {
		p.whole = ship
	}
	// FirstTime is what keeps a replay from firing the shot again.
	if s.FirstTime && p.client.Fired && p.client.Seat >= 0 && p.shown.predicting {
		p.effects.Shot(p.clock.Time().Seconds(), p.client.Seat, ship)
	}
}

func (p *player) rejoin() error {
	go p.connection.close() // a goodbye can take a second
	if err := p.connection.open(); err != nil {
		return err
	}
	return p.client.Join(p.connection.conn)
}

func (p *player) frozen() bool { return time.Now().Before(p.frozenUntil) }

func (p *player) update() error {
	if p.frozen() {
		return nil
	}
	return p.hook.Update()
}

// narrate prints what this player sees, stamped with the machine's clock, to compare two processes by.
func (p *player) narrate() {
	p.clock.OnJump(func(j netclock.Jump) { fmt.Println("jump:", j.Cause) })
	p.clock.OnDisconnected(func(err error) { fmt.Println("disconnected:", err) })
	p.clock.OnTick(func(s netclock.Step) {
		if s.Tick%netclock.Tick(p.clock.Rate()/2) != 0 {
			return
		}
		fmt.Printf("tick %d at %d\n", s.Tick, time.Now().UnixMicro())
		for i, seat := range p.client.Newest.Seats {
			if seat.Taken {
				fmt.Printf("ship %q x %.0f y %.0f shots %d\n", p.client.Roster[i], seat.Ship.At.X, seat.Ship.At.Y, seat.Ship.Shots)
			}
		}
	})
}
