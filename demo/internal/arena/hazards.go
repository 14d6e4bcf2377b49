package arena

import "math"

// Sizes, in px.
const (
	BeamReach  = 130
	MineRadius = 11
)

// Hazards are a function of time alone, so every peer knows them at every instant and none is sent.
type Hazards struct {
	Beam  [2]Vec // its ends
	Mines [3]Vec
}

// HazardsAt returns the hazards at a simulation time, in seconds.
func HazardsAt(t float64) (h Hazards) {
	arm := Polar(BeamReach, t*math.Pi/4)
	h.Beam = [2]Vec{Center.Plus(arm), Center.Minus(arm)}
	for i := range h.Mines {
		angle := float64(i)*2*math.Pi/3 - float64(t*0.45)
		h.Mines[i] = Center.Plus(Polar(1, angle).stretched(240, 180))
	}
	return h
}

// away returns the way from the nearest hazard to a point, and how far the point is from touching it.
func (h Hazards) away(at Vec) (Vec, float64) {
	way := at.Minus(at.nearestOn(h.Beam[0], h.Beam[1]))
	gap := way.length()
	for _, mine := range h.Mines {
		if from := at.Minus(mine); from.length()-MineRadius < gap {
			way, gap = from, from.length()-MineRadius
		}
	}
	return way, gap
}
