package estimator

import "math"

var (
	// A scale is too small once fewer than leastCounted packets count in both directions.
	leastCounted = 5.4
	// Directions that scatter unlike stand unlike above their floors, by about unlikeShare of the difference.
	unlikeShare = 0.33
	// A few fast packets among many slow ones show a queue. So a guess that is more than
	// strayDeviations from the middle of the fastest packets is doubted by strayShare of the rest.
	strayDeviations = 0.62
	strayShare      = 0.46
)

// A belief is the offset and the drift at some time.
type belief struct {
	point
	drift, spread float64 // spread is the drift's deviation
	width, noise  float64 // of the corridor and the packets that the offset is from
}

func (b *belief) offsetAt(t float64) float64 { return b.at(t, b.drift) }

// believe returns the offset that the block shows under a drift. Each scale gives two guesses, and the surest count most.
func (b *block) believe(drift, spread float64) belief {
	center, width := b.corridor(drift)
	var total, offset, noise, allowed float64
	add := func(guess, variance, bias float64) {
		stray := strayShare * max(math.Abs(guess-center)-allowed, 0)
		weight := square(square(1 / (variance + square(bias) + square(stray))))
		total += weight
		offset += weight * guess
		noise += weight * variance
	}
	variances := [2]float64{1, 1} // a direction in which too few count keeps its last
	for k := range scaleCount {
		u, d, m := &b.series[up].levels[k], &b.series[down].levels[k], &b.series[middle].levels[k]
		enough := min(leastCounted, max(float64(b.count)/4, 1))
		if k > 0 && max(u.counted(), d.counted()) < enough {
			break
		}
		for way, l := range [...]*level{up: u, down: d} {
			if l.counted() >= enough {
				variances[way] = square(l.deviation())/l.counted() + square(leastNoise)
			}
		}
		allowed = strayDeviations * min(u.deviation(), d.deviation())
		add((u.at(b.end, drift)-d.at(b.end, -drift))/2, (variances[up]+variances[down])/4, unlikeShare*(u.deviation()-d.deviation()))
		add(m.at(b.end, drift), m.variance(), 0)
	}
	return belief{point{b.end, offset / total}, drift, spread, width, 2 * math.Sqrt(noise/total*float64(b.count))}
}
