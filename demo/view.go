package main

import (
	"cmp"
	"fmt"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/ui"
	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
)

// A view holds the play-tester's switches. The zero view is the game as it should be.
type view struct{ noInterpolation, noPrediction, noEasing, noCarrying, ghosts, overlay bool }

func (p *player) draw(pane ui.Canvas, v view, truth *arena.World) {
	if p.frozen() {
		p.scene.Hint = "Frozen: no Update and no new picture"
	} else {
		p.compose(v, truth)
	}
	p.scene.Draw(pane, &p.effects)
}

func (p *player) drawOverlay(c ui.Canvas, v view) {
	p.overlay.Hidden = !v.overlay
	p.overlay.Draw(c.Image)
}

// compose draws each thing on its own timeline: the others in the past, and the player's
// ship in the future, along with the hazards, since that is where the two meet.
func (p *player) compose(v view, truth *arena.World) {
	var f ebitenhook.Frame
	p.view, f = p.hook.View()
	newest, _ := p.game.Confirmed()
	plain := p.game.PlainView(f.Predicted, f.Interpolated)
	world, ahead := p.view.Interpolated, p.view.Predicted
	if v.noEasing {
		ahead = plain.Predicted
	}
	if v.noCarrying {
		world = plain.Interpolated
	}
	if v.noInterpolation {
		own := netclock.Position{Tick: f.Predicted.Tick, Fraction: 1}
		world, ahead = newest, p.game.PlainView(own, f.Interpolated).Predicted
	}
	seat := world.SeatOf(p.view.Me)
	if v.noPrediction {
		ahead = world
	}
	for _, ours := range p.view.Ours {
		if i := world.SeatOf(ours); i >= 0 && ahead.Seats[i].Player == ours {
			world.Seats[i].Ship = ahead.Seats[i].Ship
		}
	}
	p.effects.Update(f.Time.Seconds(), world.Time, v.noPrediction)
	p.scene = ui.Scene{
		Title: fmt.Sprintf("%s  ·  %v  ·  %v", p.name, &p.connection, p.mode), Hint: p.controls.hint,
		World: world, Seat: seat, Clock: f.Time.Seconds(), HazardTime: ahead.Time.Seconds(),
	}
	if p.controls.autopilot {
		p.scene.Hint += "; on autopilot until you do"
	}
	p.scene.Tempo = p.host.line()
	if p.view.ClosesIn > 0 {
		p.scene.Tempo = fmt.Sprintf("The server closes in %.0f s", p.view.ClosesIn.Seconds())
	}
	if scale := p.clock.Scale(); p.clock.Paused() {
		p.scene.Tempo = fmt.Sprintf("Paused at tick %d", p.clock.Tick())
	} else if scale != 1 {
		p.scene.Tempo = fmt.Sprintf("Speed × %v", scale)
	}
	if slow := world.SeatOf(p.view.Waiting); slow >= 0 && slow != seat {
		p.scene.Hint = "Waiting for " + arena.CleanName(world.Seats[slow].Name)
	} else if slow >= 0 {
		p.scene.Hint = "Waiting for the host"
	}
	if v.ghosts {
		p.scene.Ghosts = cmp.Or(truth, &newest)
	}
	if stats := p.clock.Stats(); stats.Stale {
		p.scene.Hint = fmt.Sprintf("No word from the host for %.0f s", stats.Silence.Seconds())
	}
	n := p.notice()
	p.scene.Notice, p.scene.Detail = n.title, n.detail(cmp.Or(p.controls.howToRetry, "Press R to try again."))
}
