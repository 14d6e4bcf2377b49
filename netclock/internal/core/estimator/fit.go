package estimator

import "math"

const (
	// Most crystals are within usualDrift of each other, poor ones within poorDrift. None is followed beyond maxDrift.
	usualDrift = 60e-6
	poorDrift  = 500e-6
	maxDrift   = 2000e-6
	// Over a window the drift wanders by wander, or with changeChance takes any new value.
	wander       = 1e-6
	changeChance = 0.4
	// tiltChance is the chance that a floor has a slope of its own, under a queue that grows or drains steadily.
	tiltChance = 0.01
	// Unstable floors slope whatever the drift, so a window of them counts for less and rarely overrules the last.
	unstableTrust, unstableChange = 0.15, 0.02
	// A drift known to within sureSpread is kept while both floors are lifted.
	sureSpread = 8e-6
	// minMove is the least that counts as a move of a floor.
	minMove = 2e-3

	minSpread = 0.02e-6
	maxPasses = 4
)

// A belief is a drift and its standard deviation.
type belief struct{ drift, spread float64 }

// unknownDrift is the belief before any sample.
var unknownDrift = belief{0, 2 * usualDrift}

// density is the prior of a drift a window after b. Its heavy tails let any crystal win in the end.
func (b belief) density(drift, changeChance float64) float64 {
	student := func(x, scale float64) float64 {
		u := 1 + x*x/(3*scale*scale)
		return 1 / (u * u * scale)
	}
	fresh := student(drift, usualDrift) + 0.2*student(drift, poorDrift)
	if b.spread >= unknownDrift.spread {
		return fresh
	}
	return changeChance*fresh + (1-changeChance)*student(drift-b.drift, math.Hypot(b.spread, wander))
}

// A fit is what a window says of the drift and the floors.
type fit struct {
	belief
	t      float64
	floors [2]float64 // the lowest of each direction, at t
	noise  [2]float64
	// unstable is set where both floors keep jumping, as under satellites. Between jumps they then slope too.
	unstable bool
}

func (f *fit) floor(direction int, t float64) float64 {
	return point{f.t, f.floors[direction]}.at(t, sign[direction]*f.drift)
}

// tolerance is how far a direction's floor can seem to move by chance.
func (f *fit) tolerance(direction int) float64 { return minMove + 2*f.noise[direction] }

// coast updates the floors from the window. It keeps the drift, and widens its spread a little.
func (f *fit) coast(w *window) {
	all := w.corridor(w.count, f.drift)
	f.t, f.floors = all.t, [2]float64{up: all.width/2 + all.middle, down: all.width/2 - all.middle}
	f.spread += wander / windowBlocks / 2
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

// weigh averages over all drifts by their posterior.
func weigh(w *window, guess belief) fit {
	f := fit{t: w.blocks[w.count-1].start + blockLength, unstable: true}
	g := newGrid(guess)
	var likelihoods, lowest [2]column
	for d := range likelihoods {
		var floor floor
		floor.load(w, d, sign[d]*guess.drift)
		f.noise[d] = floor.noise
		f.unstable = f.unstable && floor.moves(sign[d]*guess.drift, minMove+floor.noise) >= 2
		for i, drift := range g.drifts {
			likelihoods[d][i], lowest[d][i] = floor.evaluate(sign[d]*drift, f.t)
		}
	}
	change, trust := changeChance, 1.0
	if f.unstable {
		change, trust = unstableChange, unstableTrust
	}
	g.normalize(&likelihoods[up], trust)
	g.normalize(&likelihoods[down], trust)
	var weights, squares column
	for i, drift := range g.drifts {
		u, d := likelihoods[up][i], likelihoods[down][i]
		weights[i] = g.widths[i] * w.before.density(drift, change) * (u*d + tiltChance*(u+d))
		squares[i] = drift * drift
	}
	f.drift = weights.mean(&g.drifts)
	f.floors = [2]float64{weights.mean(&lowest[up]), weights.mean(&lowest[down])}
	variance := max(weights.mean(&squares)-f.drift*f.drift, 0)
	// Far from the guess the grid is too coarse to show a spread below its own step.
	f.spread = max(math.Sqrt(variance), g.step(f.drift)/2, minSpread)
	return f
}
