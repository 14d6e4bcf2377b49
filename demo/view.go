package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/match"
	"github.com/ebitempo/ebitempo/demo/internal/ui"
	"github.com/ebitempo/ebitempo/netclock"
)

// A view holds the play-tester's switches. The zero view is the game as it should be.
type view struct{ noInterpolation, noPrediction, noEasing, noCarrying, ghosts, overlay bool }

// shown is what a pane has already made a noise about.
type shown struct {
	seats      [arena.MaxPlayers]arena.Seat
	start      netclock.Tick // of the round whose fanfare is scheduled
	predicting bool
}

func (p *player) draw(pane ui.Canvas, v view, truth *arena.World) {
	if p.frozen() {
		p.scene.Hint = "Frozen: no Update and no new picture"
	} else {
		p.compose(v, truth)
	}
	p.scene.Draw(pane, &p.effects)
	p.overlay.Hidden = !v.overlay
	p.overlay.Draw(ui.Arena(pane).Image)
}

// compose draws each thing on its own timeline: the others in the past, and the player's
// ship in the future, along with the hazards, since that is where the two meet.
func (p *player) compose(v view, truth *arena.World) {
	f, c, rate := p.hook.BeginDraw(), p.client, p.clock.Rate()
	world, ship, own := c.WorldAt(f.Interpolated), p.ship.At(f), f.Predicted
	if v.noEasing {
		ship = p.uneased.At(f)
	}
	if v.noCarrying {
		world = c.PlainWorldAt(f.Interpolated)
	}
	if v.noInterpolation {
		world, ship, own.Fraction = c.Newest, p.whole, 1
	}
	if c.Newest.Tick == 0 {
		world = arena.World{}
	}
	p.shown.predicting = !v.noPrediction
	if v.noPrediction {
		own = f.Interpolated
	} else if c.Seat >= 0 && c.Err == nil {
		world.Seats[c.Seat].Ship = ship
	}
	until := func(tick netclock.Tick) float64 { return (float64(tick) - own.Float()) / float64(rate) }
	p.scene = ui.Scene{
		Title: fmt.Sprintf("%s  ·  %s", p.name, cmp.Or(p.connection.link.Name, "real link")), Hint: p.controls.hint,
		World: world, Seat: c.Seat, Names: c.Roster,
		Clock: f.Time.Seconds(), HazardTime: match.Seconds(own, rate), UntilStart: until(world.Start), UntilEnd: until(world.End),
	}
	if p.controls.autopilot {
		p.scene.Hint += "; on autopilot until you do"
	}
	if scale := p.clock.Scale(); p.clock.Paused() {
		p.scene.Tempo = fmt.Sprintf("Paused at tick %d", p.clock.Tick())
	} else if scale != 1 {
		p.scene.Tempo = fmt.Sprintf("Speed × %v", scale)
	}
	if v.ghosts {
		p.scene.Ghosts = cmp.Or(truth, &c.Newest)
	}
	p.scene.Notice, p.scene.Detail = p.notice()
	p.showEvents()
}

func (p *player) notice() (notice, detail string) {
	const offer = "\n\nPress R to rejoin"
	switch err := p.client.Err; {
	case errors.Is(err, netclock.ErrRefused), errors.Is(err, netclock.ErrRemoved), errors.Is(err, netclock.ErrVersion):
		return "Refused", err.Error() + offer
	case err != nil && p.connection.conn.ID() == netclock.NoPeer:
		return "Could not connect", err.Error() + offer
	case errors.Is(err, netclock.ErrTimeout) && !errors.Is(err, netclock.ErrGaveUp):
		return "Connection lost", err.Error() + "\n\nReconnecting…"
	case err != nil:
		return "Connection lost", err.Error() + offer
	case p.connection.conn.ID() == netclock.NoPeer:
		return "Connecting", "Waiting for the host to answer"
	case !p.clock.Synced() || p.client.Seat < 0:
		return "Syncing", "Finding the host's time"
	}
	return "", ""
}

// showEvents starts an effect for each counter that has risen. A counter that a
// correction takes back and raises again is not shown twice.
func (p *player) showEvents() {
	s := &p.scene
	for i, seat := range s.World.Seats {
		seen := &p.shown.seats[i]
		if !seat.Taken || !seen.Taken || seen.Peer != seat.Peer {
			*seen = seat
		}
		if seat.Ship.Shots > seen.Ship.Shots && (i != s.Seat || !p.shown.predicting) {
			p.effects.Shot(s.Clock, i, seat.Ship)
		}
		if seat.Ship.Crashes > seen.Ship.Crashes {
			p.effects.Crash(s.Clock, i, seat.Ship)
		}
		if seat.Gems > seen.Gems {
			p.effects.Gem(s.Clock, seat.Ship.At)
		}
		seen.Gems = max(seen.Gems, seat.Gems)
		seen.Ship.Shots, seen.Ship.Crashes = max(seen.Ship.Shots, seat.Ship.Shots), max(seen.Ship.Crashes, seat.Ship.Crashes)
	}

}
