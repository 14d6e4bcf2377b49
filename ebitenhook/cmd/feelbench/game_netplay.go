package main

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// A netplayStyle is one way to draw the game on netplay. Its rules have no Name and no Step.
type netplayStyle[W sky | taggedSky] struct{ netplay.Rules[W, input] }

func onNetplay[W sky | taggedSky](name string, rules netplay.Rules[W, input]) contender {
	style := netplayStyle[W]{rules}
	return contender{name, style.newGame, style.startHost, allTargets, true, rules.Worlds == netplay.OneWorld}
}

// rules calls ran with each tick and its inputs, for the logs.
func (s netplayStyle[W]) rules(peers [players]netclock.PeerID, rides bool, ran func(sky, netclock.Tick, [players]input)) netplay.Rules[W, input] {
	s.Name, s.Step = "feel", func(w *W, t netplay.Turn[input]) {
		next := sky(*w)
		inputs := next.step(t, peers)
		if rides {
			next.ride(t)
		}
		*w = W(next)
		ran(next, t.Tick, inputs)
	}
	return s.Rules
}

// A netplayGame is the client that those rules make.
type netplayGame[W sky | taggedSky] struct {
	*ebitenhook.Player[netplay.View[W]]
	game       *netplay.Game[W, input]
	player     int
	isOneWorld bool
}

func (s netplayStyle[W]) newGame(at seat) game {
	serials := map[netclock.Tick]uint32{}
	rules := s.rules(at.peers, at.rides, func(_ sky, tick netclock.Tick, inputs [players]input) {
		// A client also runs the host's turns and audits, whose inputs are the same as it has predicted with, or older.
		if noted, isNoted := serials[tick]; !isNoted || inputs[at.player].Serial > noted {
			serials[tick] = inputs[at.player].Serial
			at.log.noteStep(tick, inputs[at.player].Steer)
		}
	})
	var keys keyboard
	g := bench.Get(netplay.New(at.clock, rules, func() input { return keys.read(true) }, nil))
	hook := ebitenhook.Play(g)
	keys = newKeyboard(hook.Hook, at)
	return netplayGame[W]{hook, g, at.player, s.Worlds == netplay.OneWorld}
}

func (g netplayGame[W]) start(conn netclock.Conn) error { return g.game.Start(conn) }
func (g netplayGame[W]) update() error                  { return g.Update() }

func (g netplayGame[W]) draw() picture {
	view, f := g.View()
	ahead, rest := sky(view.Predicted), sky(view.Interpolated)
	if g.isOneWorld {
		f.Interpolated = f.Predicted
	}
	own, other := ahead.Ships[g.player], rest.Ships[opponent(g.player)]
	p := picture{
		own: sprite{own.X, f.Predicted.Float()}, other: sprite{other.X, f.Interpolated.Float()},
		offLift: max(math.Abs(own.Y-rest.Lift), math.Abs(other.Y-rest.Lift)),
	}
	if b := rest.Bullets[g.player]; ahead.Bullets[g.player].HasHit && ahead.Bullets[g.player].ID == b.ID {
		p.hitBy, p.hitFrom = b.ID, math.Hypot(b.X-own.X, b.Y-own.Y)
	}
	return p
}

// startHost is host.start for that game.
func (s netplayStyle[W]) startHost(h *host, clock *netclock.Clock) {
	rules := s.rules(h.peers, h.rides, func(w sky, tick netclock.Tick, inputs [players]input) {
		if tick > clock.Tick() { // under Hide, a host also tries the next tick on what a player knows
			return
		}
		for player, ship := range w.Ships {
			h.ships[player] = shipState{ship.X, ship.Spawn, inputs[player]}
		}
		h.log.noteTick(tick, h.ships)
	})
	g := bench.Get(netplay.New(clock, rules, nil, nil))
	clock.OnBeforeTick(func(netclock.Step) {
		for player := range players {
			if h.takeRespawn(player) {
				_ = netplay.Command(g, respawn{player}) // one a second is within every limit
			}
		}
	})
	bench.Must(g.Start(h.conn))
}
