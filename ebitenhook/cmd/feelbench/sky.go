package main

import (
	"math"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// In the scene of the lift the ships also ride a lift, and an enemy fires down at each.
const (
	liftSpeed, liftHeight                 = 90.0, 180.0
	bulletSpeed, bulletReach, bulletRange = 300.0, 9.0, 150.0
)

// A sky is the state of the game on netplay. Its parts' types have no names, so that Go converts between it and a taggedSky.
type (
	sky struct {
		Ships   [players]struct{ X, Y, Spawn float64 }
		Lift    float64
		Bullets [players]bullet
	}
	bullet = struct {
		ID     netplay.ID
		X, Y   float64
		HasHit bool
	}
	taggedSky struct {
		Ships [players]struct {
			X, Y  float64 `netplay:"glide,teleport=100"`
			Spawn float64
		}
		Lift    float64 `netplay:"glide"`
		Bullets [players]struct {
			ID     netplay.ID `netplay:"id"`
			X, Y   float64    `netplay:"glide"`
			HasHit bool
		}
	}
)

// A respawn is the host's command.
type respawn struct{ Player int }

// step returns the inputs that it has run.
func (w *sky) step(t netplay.Turn[input], peers [players]netclock.PeerID) (inputs [players]input) {
	for _, p := range t.Players {
		player := slices.Index(peers[:], netclock.PeerID(p.ID))
		inputs[player] = p.Input
		w.Ships[player].X = move(w.Ships[player].X, p.Input.Steer, t.Physics)
		if p.Input.Shove {
			w.Ships[opponent(player)].X += shove(t.Rand)
		}
	}
	for _, r := range netplay.Commands[respawn](t) {
		ship := &w.Ships[r.Player]
		ship.X, ship.Spawn = respawned(ship.X, ship.Spawn)
	}
	return inputs
}

func (w *sky) ride(t netplay.Turn[input]) {
	w.Lift = math.Abs(math.Mod(liftSpeed*float64(t.Tick)*t.Delta.Seconds(), 2*liftHeight) - liftHeight)
	for i := range w.Ships {
		ship, b := &w.Ships[i], &w.Bullets[i]
		ship.Y, b.Y = w.Lift, b.Y-bulletSpeed*t.Delta.Seconds()
		if b.HasHit || b.ID == 0 || b.Y < ship.Y-bulletRange {
			*b = bullet{ID: t.NewID(netplay.Nobody), X: ship.X, Y: ship.Y + bulletRange}
		}
		b.HasHit = math.Hypot(b.X-ship.X, b.Y-ship.Y) < bulletReach
	}
}

func blendSky(from, to sky, factor float64) sky {
	to.Lift = netplay.Lerp(from.Lift, to.Lift, factor)
	for i := range to.Ships {
		ship, b := &to.Ships[i], &to.Bullets[i]
		ship.X, ship.Y = netplay.Glide(from.Ships[i].X, from.Ships[i].Y, ship.X, ship.Y, factor, teleport)
		if was := from.Bullets[i]; was.ID == b.ID {
			b.X, b.Y = netplay.Lerp(was.X, b.X, factor), netplay.Lerp(was.Y, b.Y, factor)
		}
	}
	return to
}
