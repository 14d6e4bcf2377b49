package estimator

import "math"

const (
	// Most crystals are within usualDrift of each other, and none is followed beyond maxDrift.
	usualDrift = 60e-6
	maxDrift   = 2000e-6
	// Over a window the drift wanders by wander, or with changeChance takes any new value.
	wander       = 1e-6
	changeChance = 0.1

	gridHalf  = 32
	minSpread = 0.02e-6
	maxPasses = 4
)

// A belief is a drift and its standard deviation.
type belief struct{ drift, spread float64 }

var ignorance = belief{0, 2 * usualDrift}

// density is the prior of a drift a window after b. Its heavy tails let any crystal win in the end.
func (b belief) density(drift float64) float64 {
	student := func(x, scale float64) float64 {
		u := 1 + x*x/(3*scale*scale)
		return 1 / (u * u * scale)
	}
	if b.spread >= ignorance.spread {
		return student(drift, usualDrift)
	}
	return changeChance*student(drift, usualDrift) + (1-changeChance)*student(drift-b.drift, math.Hypot(b.spread, wander))
}

// A fit is what a window says of the drift and the floors.
type fit struct {
	belief
	t      float64
	floors [2]float64 // the lowest of each direction, at t
	noise  [2]float64
}

func (f *fit) floor(direction int, t float64) float64 {
	return point{f.t, f.floors[direction]}.at(t, sign[direction]*f.drift)
}

// fitWindow starts from a guess. The stretches depend on the drift, so it repeats until that settles.
func fitWindow(w *window, guess belief) (f fit) {
	for range maxPasses {
		f = weigh(w, guess)
		if math.Abs(f.drift-guess.drift) < f.spread && f.spread > guess.spread/4 {
			break
		}
		guess = f.belief
	}
	return f
}

// weigh averages over all drifts by their posterior, on a grid that is finest around the guess.
func weigh(w *window, guess belief) fit {
	f := fit{t: w.blocks[w.count-1].start + blockLength}
	var floors [2]floor
	for d := range floors {
		floors[d].load(w, d, sign[d]*guess.drift)
		f.noise[d] = floors[d].noise
	}
	var grid [2*gridHalf + 1]struct {
		drift, weight float64
		floors        [2]float64
	}
	scale := guess.spread / 2
	pitch, top := math.Asinh(maxDrift/scale)/gridHalf, math.Inf(-1)
	for i := range grid {
		g, x := &grid[i], float64(i-gridHalf)*pitch
		g.drift = min(max(guess.drift+scale*math.Sinh(x), -maxDrift), maxDrift)
		g.weight = math.Log(w.before.density(g.drift) * math.Cosh(x))
		for d := range floors {
			likelihood, lowest := floors[d].judge(sign[d]*g.drift, f.t)
			g.weight, g.floors[d] = g.weight+likelihood, lowest
		}
		top = max(top, g.weight)
	}
	var total, square float64
	for _, g := range grid {
		weight := math.Exp(g.weight - top)
		total, f.drift, square = total+weight, f.drift+weight*g.drift, square+weight*g.drift*g.drift
		f.floors = [2]float64{f.floors[up] + weight*g.floors[up], f.floors[down] + weight*g.floors[down]}
	}
	f.drift, f.floors = f.drift/total, [2]float64{f.floors[up] / total, f.floors[down] / total}
	// Far from the guess the grid is too coarse to show a spread below its own step.
	step := pitch * math.Hypot(scale, f.drift-guess.drift)
	f.spread = max(math.Sqrt(max(square/total-f.drift*f.drift, 0)), step/2, minSpread)
	return f
}
