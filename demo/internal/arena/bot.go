package arena

import "math"

// Autopilot returns what a bot would do with a seat's ship at a time, in seconds. It can be beaten.
func (w *World) Autopilot(seat int, ship Ship, t float64) Input {
	goal := w.Gems[seat%len(w.Gems)]
	for _, gem := range w.Gems {
		if gem.Minus(ship.At).length() < goal.Minus(ship.At).length()/2 {
			goal = gem
		}
	}
	way := Polar(0.5, goal.Minus(ship.At).angle()+0.5*math.Sin(t*1.7+float64(seat)))
	if away, gap := HazardsAt(t + 0.25).away(ship.At.Plus(ship.Velocity.Times(12))); gap < 42 {
		way = way.Plus(Polar((42-gap)/14, away.angle()))
	}
	in := Steer(way)
	alert := math.Sin(t*2.3+float64(seat)*2) > 0.5
	for i, other := range w.Seats {
		in.Fire = in.Fire || (alert && i != seat && other.Ship.Vulnerable() && ship.hits(other, other.Peer))
	}
	return in
}
