package estimator

import "math"

const (
	// Most crystals are within usualDrift of each other, and poor ones within poorDrift. None is followed beyond maxDrift.
	usualDrift, poorDrift, maxDrift = 60e-6, 500e-6, 2000e-6
	// poorOdds are those of a poor crystal. They fall steeply as the floors move by calmUnrest times their noise, up to mostUnrest times that.
	poorOdds, calmUnrest, mostUnrest = 0.75, 3, 32
	// In the time of a window or so, a drift wanders by usualWander, or with changeChance becomes a new one.
	usualWander, changeChance = 1e-6, 0.65
	// The drifts that are tried are gridHalf on each side of the last, ever further apart.
	gridHalf = 20
)

// prior returns the chance of a drift, before the blocks are looked at. Floors that move about tilt by
// chance, so a poor crystal is believed only of a window at rest.
func (m *meeting) prior(drift, unrest float64) float64 {
	poor := poorOdds * m.quiet / power(min(max(unrest/calmUnrest, 1), mostUnrest), 8)
	fresh := math.Exp(-square(drift/usualDrift)/2)/usualDrift + poor*student(drift, square(poorDrift))
	if m.old.spread == 0 {
		return fresh
	}
	mismatch := m.new.offset - m.old.offset - drift*m.gap
	kept := student(drift-m.old.drift, square(m.old.spread)+square(m.wander))
	even, lopsided := m.agreement(mismatch, 0)
	evenIfNew, lopsidedIfNew := m.agreement(mismatch, square((drift-m.old.drift)*m.gap))
	change := changeChance * m.quiet
	return (1-change)*kept*(even+lopsided) + change*fresh*(evenIfNew+lopsidedIfNew)
}

// findDrift averages over the drifts by the square of their chance, so that the likeliest peak wins.
func (m *meeting) findDrift(f *floors, last *belief) (drift, spread float64) {
	widths, unrest := f.widths()
	scale := last.spread / 2
	pitch := math.Asinh(maxDrift/scale) / gridHalf
	var total, sum, squares float64
	for i := -gridHalf; i <= gridHalf; i++ {
		change := min(max(last.drift+scale*math.Sinh(float64(i)*pitch), -maxDrift), maxDrift) - last.drift
		weight := square(m.prior(last.drift+change, unrest)*f.likelihood(change, widths)) * math.Hypot(scale, change)
		total, sum, squares = total+weight, sum+weight*change, squares+weight*change*change
	}
	if !(total > 0) { // the delays are so wild that every chance is below a float's range
		return last.drift, last.spread
	}
	change := sum / total
	// Far from the last drift, the grid is too coarse to show a spread below its own step.
	return last.drift + change, max(math.Sqrt(2*max(squares/total-change*change, 0)), pitch*math.Hypot(scale, change)/2, 0.02e-6)
}
