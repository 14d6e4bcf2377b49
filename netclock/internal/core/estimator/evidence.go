package estimator

import "math"

const (
	// A queue or a new route that lifts the round trip between two stretches moves a series, with moveOdds, by about moveShare of that.
	moveOdds, moveShare = 0.4, 0.45
	// While the round trip is lifted, a series holds still, as the clear direction beside a queue does, or wavers by waverShare of the lift.
	waverOdds, waverShare = 0.4, 0.25
	// The three series share their packets, so each counts only in part.
	seriesPower = 0.5
	// A rise of the round trip is unrest from about calmRise times its variance. A link with calmUnrest is half calm.
	calmRise, calmUnrest = 5, 0.6
)

// A density is Student's, with three degrees of freedom, up to a constant. Its heavy tails forgive a wild value.
type density struct{ height, narrowness float64 }

func densityOf(variance float64) density { return density{1 / math.Sqrt(variance), 1 / (3 * variance)} }

func (d density) at(x float64) float64 { return d.height / square(1+x*x*d.narrowness) }

// A pair is the levels of two neighbouring stretches in one series. Only the drift should set them apart.
type pair struct {
	earlier, later         point
	variance               float64
	still, wavering, moved density
	gap, span              float64 // they line up if gap is the drift times span
}

// pairOf compares two summaries under the scale that makes them surest.
func pairOf(earlier, later *summary) pair {
	p := pair{variance: math.Inf(1)}
	for k := range scaleCount {
		a, b := &earlier.levels[k], &later.levels[k]
		if variance := a.variance(unknownVariance) + b.variance(unknownVariance); variance < p.variance {
			p = pair{earlier: a.point, later: b.point, variance: variance}
		}
	}
	return p
}

// evidence is what the blocks say of the drift. It compares the two halves of the history, the two halves of each half, and so on.
// A queue or a new route spoils only the few pairs that it divides.
type evidence struct {
	pairs  [][seriesCount]pair
	unrest float64
}

// gather adds the pairs within some blocks, and returns the blocks as one.
func (e *evidence) gather(blocks []block, drift, leastWidth float64) block {
	if len(blocks) == 1 {
		return blocks[0]
	}
	half := len(blocks) / 2
	earlier, later := e.gather(blocks[:half], drift, leastWidth), e.gather(blocks[half:], drift, leastWidth)
	var pairs [seriesCount]pair
	for i := range pairs {
		pairs[i] = pairOf(&earlier.series[i], &later.series[i])
	}
	u, d := &pairs[up], &pairs[down]
	rise := u.later.at(u.earlier.t, drift) - u.earlier.y + d.later.at(d.earlier.t, -drift) - d.earlier.y
	e.unrest += math.Log1p(square(rise) / (calmRise * (u.variance + d.variance)))
	_, earlierWidth := earlier.corridor(drift)
	_, laterWidth := later.corridor(drift)
	lift := max(earlierWidth, laterWidth) - leastWidth
	for i := range pairs {
		p := &pairs[i]
		p.still, p.wavering = densityOf(p.variance), densityOf(p.variance+square(waverShare*lift))
		p.moved = densityOf(p.variance + square(moveShare*rise))
	}
	e.pairs = append(e.pairs, pairs)
	return merged(drift, earlier, later)
}

// calm is near 1 while the round trip holds still. Otherwise the floors tilt by chance, and little should be made of that.
func (e *evidence) calm() float64 {
	return 1 / (1 + square(square(e.unrest/float64(len(e.pairs))/calmUnrest)))
}

// assume takes one drift for known until a time. logLikelihood is then that of the drift since.
func (e *evidence) assume(drift, until float64) {
	for j := range e.pairs {
		for i, sign := range valueSign {
			p := &e.pairs[j][i]
			p.gap = p.later.y - p.earlier.y - sign*drift*(min(p.later.t, until)-min(p.earlier.t, until))
			p.span = sign * (max(p.later.t, until) - max(p.earlier.t, until))
		}
	}
}

// logLikelihood says how well a drift lines the pairs up.
func (e *evidence) logLikelihood(drift float64) (sum float64) {
	for i := range seriesCount {
		still, wavering := 1.0, waverOdds
		for j := range e.pairs {
			p := &e.pairs[j][i]
			mismatch := p.gap - drift*p.span
			moved := moveOdds * p.moved.at(mismatch)
			still *= p.still.at(mismatch) + moved
			wavering *= p.wavering.at(mismatch) + moved
		}
		sum += seriesPower * math.Log(max(still+wavering, 1e-300)) // wild delays take the products below a float's range
	}
	return sum
}
