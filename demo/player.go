package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/demo/internal/hosting"
	"github.com/ebitempo/ebitempo/demo/internal/ui"
	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/ebitenhook/overlay"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A player joins a netplay game to the keyboard and a pane.
type player struct {
	name       string
	connection connection
	hosting    cli.Hosting // for a room of their own
	controls   controls
	verbose    bool
	crystal    netsim.Clock // so that play-testing can step it

	// partner has the keys of a second player in this pane, or is nil.
	partner *controls

	recordTo  string // until the recording has begun
	recording *hosting.Recording

	// These are new for each rejoin.
	clock   *netclock.Clock
	game    *arena.Game
	hook    *ebitenhook.Player[netplay.View[arena.World]]
	fire    *ebitenhook.Button
	overlay *overlay.Overlay
	mode    netplay.Mode // that the overlay is for
	err     error        // why the last could not begin

	view        netplay.View[arena.World] // as last drawn
	effects     ui.Effects
	scene       ui.Scene
	frozenUntil time.Time
	host        hostWatch
}

// rejoin starts afresh. It is the same player again if the last connection was lost, and could not say goodbye.
func (p *player) rejoin() (err error) {
	isLeaving := p.game != nil && p.trouble() == nil && p.view.Ready
	if p.stop(); isLeaving { // the host must hear that before it hears of the next connection
		p.connection.close()
	} else {
		go p.connection.close() // a goodbye that nobody answers takes a second
	}
	config, mode, options := netclock.Config{Now: p.crystal.Now}, netplay.Snapshots, netplay.Options{PlayerName: p.name, RememberSeat: true}
	if p.connection.opensRoom() { // whose clock is the match's, and so is not stepped
		config, mode, options.Bots, options.MaxPlayers = netclock.Config{TickRate: p.hosting.Rate}, p.hosting.Mode, p.hosting.Bots, arena.MaxPlayers
	}
	if p.clock, err = netclock.New(config); err != nil {
		return err
	}
	if p.game, err = netplay.New(p.clock, arena.Rules(mode), p.input, &options); err != nil {
		return err
	}
	p.hook, p.view, p.host = ebitenhook.Play(p.game), netplay.View[arena.World]{}, hostWatch{}
	p.fire = ebitenhook.NewButton(p.hook.Hook, p.controls.fire...)
	p.makeOverlay()
	if err := p.addPartner(); err != nil {
		return err
	}
	p.effects.Listen(p.game)
	if p.verbose {
		p.narrate()
	}
	p.connection.open()
	return nil
}

// start starts the game once its connection is open.
func (p *player) start(mayWait bool) {
	c := &p.connection
	if !c.settle(mayWait) {
		return
	}
	if p.err = c.err; p.err == nil {
		p.err = p.game.Start(c.conn)
	}
	if p.err == nil && c.room != nil && (c.opensRoom() || strings.EqualFold(c.join, "new")) {
		fmt.Printf("To join: go run ./demo -join %s\nOr by the link %s\n", c.room.Code(), c.room.Link())
	}
}

func (p *player) makeOverlay() {
	p.mode, p.overlay = p.game.Mode(), overlay.New(p.clock, p.game.Loop())
	p.overlay.Extra = p.graph()
}

func (p *player) addPartner() error {
	if p.partner == nil {
		return nil
	}
	fire := ebitenhook.NewButton(p.hook.Hook, p.partner.fire...)
	_, err := p.game.AddPlayer(arena.CleanName(p.name+" 2"), func() arena.Input {
		in := arena.Steer(p.partner.direction())
		in.Fire = fire.Take()
		return in
	})
	return err
}

func (p *player) stop() {
	if p.clock != nil {
		p.clock.Stop()
	}
}

func (p *player) input() arena.Input {
	in := arena.Steer(p.controls.direction())
	in.Fire = p.fire.Take()
	if in != (arena.Input{}) {
		p.controls.autopilot = false
	}
	if p.controls.autopilot {
		return p.scene.World.Autopilot(p.view.Me)
	}
	return in
}

func (p *player) frozen() bool { return time.Now().Before(p.frozenUntil) }

func (p *player) update() (err error) {
	if p.frozen() {
		return nil
	}
	p.start(false)
	_ = p.hook.Update() // the pane shows it
	if p.host.notice(p.view) {
		fmt.Println(p.host.news)
		if c := &p.connection; c.opensRoom() { // from now on there is a match to come back to
			c.join = c.room.Link()
		}
	}
	if p.mode != p.game.Mode() {
		p.makeOverlay()
	}
	if _, tick := p.game.Confirmed(); tick > 0 && p.recordTo != "" {
		p.recording, err = hosting.Record(p.game, p.recordTo)
		p.recordTo = ""
	}
	return err
}

// graph returns what the overlay shows of rollback and lockstep.
func (p *player) graph() func() (float64, string) {
	var last netplay.Stats
	return func() (value float64, caption string) {
		s := p.game.Stats()
		switch p.mode {
		case netplay.Rollback:
			value, caption = float64(s.ReplayedTicks-last.ReplayedTicks), fmt.Sprintf("%d rollbacks, delay %d", s.Rollbacks, s.InputDelay)
		case netplay.Lockstep:
			value, caption = float64(s.StarvedFrames-last.StarvedFrames), fmt.Sprintf("%d waits, delay %d", s.StarvedFrames, s.InputDelay)
		default:
		}
		last = s
		return value, caption
	}
}

// narrate prints what this player sees, stamped with the machine's clock, to compare two processes by.
func (p *player) narrate() {
	p.clock.OnJump(func(j netclock.Jump) { fmt.Println("jump:", j.Cause) })
	p.clock.OnDisconnected(func(err error) { fmt.Println("disconnected:", err) })
	p.clock.OnTick(func(s netclock.Step) {
		if s.Tick%netclock.Tick(p.clock.Rate()/2) != 0 {
			return
		}
		world, _ := p.game.Confirmed()
		fmt.Printf("tick %d at %d round %d ping %d\n", s.Tick, time.Now().UnixMicro(), world.Round, p.clock.Stats().RTT.Milliseconds())
		printShips(world)
	})
}

func printShips(world arena.World) {
	for _, seat := range world.Seats {
		if seat.Taken() {
			fmt.Printf("ship %q x %.0f y %.0f shots %d score %d\n", seat.Name, seat.Ship.At.X, seat.Ship.At.Y, seat.Ship.Shots, seat.Score)
		}
	}
}
