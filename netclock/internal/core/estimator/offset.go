package estimator

import "math"

const (
	// A scale is too small once fewer than leastCounted packets count in both directions.
	leastCounted = 7.5
	// A few fast packets among many slow ones show a queue. So a guess that is more than
	// strayDeviations from the middle of the fastest packets is doubted by strayShare of the rest.
	strayDeviations, strayShare = 0.6, 0.45
)

// A belief is the offset and the drift at some time.
type belief struct {
	point
	drift, spread           float64 // spread is the drift's deviation
	width, noise, leastTrip float64 // of the packets that the offset is from
}

func (b *belief) offsetAt(t float64) float64 { return b.at(t, b.drift) }

// believe returns the offset that the block shows under a drift. Each scale gives two guesses, and the surest count most.
func (b *block) believe(drift, spread float64) belief {
	center, width := b.corridor(drift)
	var total, offset, noise, allowed float64
	add := func(guess, variance float64) {
		stray := strayShare * max(math.Abs(guess-center)-allowed, 0)
		weight := square(square(1 / (variance + square(stray))))
		total += weight
		offset += weight * guess
		noise += weight * variance
	}
	upVariance, downVariance := 1.0, 1.0 // a direction in which too few count keeps its last
	for k := range scaleCount {
		u, d, m := &b.series[up].levels[k], &b.series[down].levels[k], &b.series[middle].levels[k]
		if k > 0 && max(u.counted(), d.counted()) < min(leastCounted, float64(b.count)/4) {
			break
		}
		upVariance, downVariance = u.variance(upVariance), d.variance(downVariance)
		allowed = strayDeviations * min(u.deviation(), d.deviation())
		add((u.at(b.end, drift)-d.at(b.end, -drift))/2, (upVariance+downVariance)/4)
		add(m.at(b.end, drift), m.variance(1))
	}
	return belief{point{b.end, offset / total}, drift, spread, width, 2 * math.Sqrt(noise/total*float64(b.count)), b.leastTrip()}
}
