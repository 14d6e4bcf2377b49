package arena

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// Autopilot returns what a bot would do in a player's place. It can be beaten.
// Its result is an input, so it need not be the same on every processor.
func (w *World) Autopilot(player netplay.PlayerID) Input {
	seat := w.SeatOf(player)
	if seat < 0 {
		return Input{}
	}
	ship, t := w.Seats[seat].Ship, w.Time.Seconds()
	goal := w.Gems[seat%len(w.Gems)]
	for _, gem := range w.Gems {
		if gem.Minus(ship.At).length() < goal.Minus(ship.At).length()/2 {
			goal = gem
		}
	}
	way := Polar(0.5, goal.Minus(ship.At).angle()+0.5*math.Sin(t*1.7+float64(seat)))
	// The beam never leaves its hub, so a gem there must be dashed for.
	dashes := goal.Minus(Center).length() < 30 && goal.Minus(ship.At).length() < 60
	if away, gap := HazardsAt(t + 0.25).away(ship.At.Plus(ship.Velocity.Times(12))); gap < 42 && !dashes {
		way = way.Plus(Polar((42-gap)/14, away.angle()))
	}
	in := Steer(way)
	alert := math.Sin(t*2.3+float64(seat)*2) > 0.5
	for i, other := range w.Seats {
		in.Fire = in.Fire || (alert && i != seat && other.Ship.Vulnerable() && ship.hits(other, other.Player))
	}
	return in
}
