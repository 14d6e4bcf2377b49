package estimator

import "math"

const (
	// A scale is too small once fewer than leastCounted packets count in both directions.
	leastCounted = 7.5
	// A few fast packets among many slow ones show a queue. So a candidate that is more than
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

// believe returns the offset that the block shows under a drift. Each scale gives two candidates, and the surest count most.
func (b *block) believe(drift, spread float64) belief {
	center, width := b.corridor(drift)
	var total, offset, variances, allowed float64
	add := func(candidate, variance float64) {
		stray := strayShare * max(math.Abs(candidate-center)-allowed, 0)
		weight := square(square(1 / (variance + square(stray))))
		total += weight
		offset += weight * candidate
		variances += weight * variance
	}
	upVariance, downVariance := unknownVariance, unknownVariance // kept from the last scale if too few packets count
	for k := range scaleCount {
		u, d, m := &b.series[up].levels[k], &b.series[down].levels[k], &b.series[middle].levels[k]
		if k > 0 && max(u.counted(), d.counted()) < min(leastCounted, float64(b.count)/4) {
			break
		}
		upVariance, downVariance = u.variance(upVariance), d.variance(downVariance)
		allowed = strayDeviations * min(u.deviation(), d.deviation())
		add((u.at(b.end, drift)-d.at(b.end, -drift))/2, (upVariance+downVariance)/4)
		add(m.at(b.end, drift), m.variance(unknownVariance))
	}
	noise := 2 * math.Sqrt(variances/total*float64(b.count))
	return belief{point{b.end, offset / total}, drift, spread, width, noise, b.leastTrip()}
}
