package estimator

import (
	"cmp"
	"math"
	"slices"
)

// Here, levels are in milliseconds, which keeps a product of twelve densities within a float's range.
const (
	// At least leastInLine blocks are in line. Each other has moved, with moveChance, by about moveSize.
	leastInLine, moveChance, moveSize = 5, 0.4, 20
	// usualBell is the chance that one direction's blocks scatter as a bell does.
	usualBell = 0.06
	// togetherOdds favours two directions that move together over two that move apart.
	togetherOdds = 5
)

// gammaOfHalf[n] is Γ(n/2).
var gammaOfHalf = func() (table [2 * blockCount]float64) {
	for n := range table {
		table[n] = math.Gamma(float64(max(n, 1)) / 2)
	}
	return table
}()

// lineUp returns how likely some blocks' levels are, given the best placed first. The first few scatter around one
// level by an unknown amount: as a bell does with bellChance, and otherwise upward from a floor. A queue or a route has moved the rest.
func lineUp(levels []float64, bellChance float64) (likelihood float64) {
	sum, squares := 0.0, 0.0
	for i, y := range levels {
		y -= levels[0]
		sum, squares = sum+y, squares+y*y
		likelihood *= moveChance / (moveSize + math.Abs(y))
		if n := float64(i + 1); i+1 >= min(leastInLine, len(levels)) {
			scatter := math.Sqrt(math.Pi * (max(squares-sum*sum/n, 0) + 1e-6))
			likelihood += bellChance * gammaOfHalf[i] / (2 * math.Sqrt(n)) * power(1/scatter, i)
			likelihood += (1 - bellChance) * gammaOfHalf[2*i] / n * power(1/(math.Abs(sum)+1e-3), i)
		}
	}
	return likelihood
}

// mixed returns, in order, a mix of the two directions' blocks, under a change of the drift.
func (f *floors) mixed(space *[blockCount]float64, ups, downs, change float64) []float64 {
	levels := space[:len(f[up].blocks)]
	for b := range levels {
		levels[b] = 1e3 * (ups*f[up].blocks[b].at(0, change) + downs*f[down].blocks[b].at(0, -change))
	}
	slices.Sort(levels)
	return levels
}

// likelihood is that of a change of the drift. Either each direction moves by itself,
// or the two move together and leave their middle in place. widths is the likelihood of their sums.
func (f *floors) likelihood(change, widths float64) float64 {
	var space [blockCount]float64
	apart := lineUp(f.mixed(&space, 1, 0, change), usualBell) * lineUp(f.mixed(&space, 0, 1, change), usualBell)
	middles := f.mixed(&space, 1/math.Sqrt2, -1/math.Sqrt2, change)
	median := (middles[len(middles)/2] + middles[(len(middles)-1)/2]) / 2
	slices.SortFunc(middles, func(a, b float64) int { return cmp.Compare(math.Abs(a-median), math.Abs(b-median)) })
	return apart + togetherOdds*widths*lineUp(middles, 1)
}

// widths returns the likelihood of the blocks' sums, which no drift changes, and how many times the noise they move by.
func (f *floors) widths() (likelihood, unrest float64) {
	var space [blockCount]float64
	sums := f.mixed(&space, 1/math.Sqrt2, 1/math.Sqrt2, 0)
	last := len(sums) - 1
	return lineUp(sums, 0.5), (sums[last-last/6] - sums[0]) * math.Sqrt2 / 1e3 / f.noise()
}
