package estimator

import "math"

const (
	// No drift is followed beyond maxDrift. Those that are tried are at most mostSteps on each side of a center.
	maxDrift, mostSteps = 2000e-6, 16
	// Most crystals are within usualDrift of each other. With poorOdds, they are only within poorDrift.
	usualDrift, poorDrift, poorOdds = 85e-6, 500e-6, 0.15
	// An earlier drift is trusted once its spread is below sureSpread. It may since have wandered by usualWander.
	sureSpread, usualWander = 25e-6, 0.3e-6
	// A wrong drift narrows the corridor, and loses odds by narrowPower. That tells less as the noise grows past sharpNoise.
	narrowPower, sharpNoise = 5, 24e-6
	// A vague drift takes over from a sure one only slowly, as that one's spread grows by spreadGrowth with each block.
	spreadGrowth = 1.4
)

// A guess at the drift has the odds exp(logOdds).
type guess struct{ drift, spread, logOdds float64 }

// meanDrift returns the mean of the drifts by their odds. It tries steps of them on each side of center, out to reach:
// close together within scale of the center, and ever further apart beyond.
func meanDrift(center, scale, reach float64, steps int, logOdds func(drift float64) float64) guess {
	pitch := math.Asinh(reach/scale) / float64(steps)
	var changes, logs [2*mostSteps + 1]float64
	best := math.Inf(-1)
	for i := range 2*steps + 1 {
		changes[i] = min(max(center+scale*math.Sinh(float64(i-steps)*pitch), -maxDrift), maxDrift) - center
		logs[i] = logOdds(center + changes[i])
		best = max(best, logs[i])
	}
	var total, sum, squares float64
	for i, change := range changes[:2*steps+1] {
		weight := math.Exp(logs[i]-best) * pitch * math.Hypot(scale, change)
		total += weight
		sum += weight * change
		squares += weight * square(change)
	}
	change := sum / total
	// Far from the center, the steps are too coarse to show a spread below their own.
	spread := max(math.Sqrt(max(squares/total-square(change), 0)), pitch*math.Hypot(scale, change)/2, 0.01e-6)
	return guess{center + change, spread, best + math.Log(total)}
}

// prior returns the chance of a drift. What the pairs within the oldest block once said is kept in its belief.
func prior(drift float64, oldest *belief, calm float64) float64 {
	fresh := math.Exp(-square(drift/usualDrift)/2)/usualDrift + calm*poorOdds*densityOf(square(poorDrift)).at(drift)
	kept := densityOf(square(oldest.spread) + square(usualWander)).at(drift - oldest.drift)
	return fresh + math.Pow(sureSpread/oldest.spread, 6)*kept
}

// widthOf returns the width of the corridor that all blocks leave under a drift.
func widthOf(blocks []block, drift float64) float64 {
	ping, pong := math.Inf(1), math.Inf(1)
	for i := range blocks {
		ping = min(ping, blocks[i].series[up].fastest.at(0, drift))
		pong = min(pong, blocks[i].series[down].fastest.at(0, -drift))
	}
	return ping + pong
}

// findDrift moves the steady drift toward the one that the evidence shows.
func (h *history) findDrift() {
	b, e := &h.steady, &h.evidence
	*e = evidence{pairs: e.pairs[:0]}
	width := widthOf(h.blocks, b.drift)
	all := e.gather(h.blocks, b.drift, width)
	e.assume(0, all.start-historyLength) // before any sample, so the drift to find covers them all
	calm := e.calm()
	widthNoise := b.noise*math.Sqrt(b.noise/sharpNoise/float64(all.count)) + leastNoise
	g := meanDrift(b.drift, b.spread, maxDrift, mostSteps, func(drift float64) float64 {
		narrowing := math.Asinh((width - widthOf(h.blocks, drift)) / widthNoise)
		return math.Log(prior(drift, &h.blocks[0].belief, calm)) + e.logLikelihood(drift) - calm*narrowPower*narrowing
	})
	grownSpread := spreadGrowth * b.spread
	b.drift += (g.drift - b.drift) / (2 - calm + square(g.spread/grownSpread))
	b.spread = min(g.spread, grownSpread)
}
