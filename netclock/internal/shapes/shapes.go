// Package shapes makes links whose delays are unlike those of package netsim, for judging the estimator. Its times are in seconds.
package shapes

import (
	"math"
	"math/rand/v2"
)

const ms = 1e-3

// A Link gives the delays, up and down, of packets that are sent at a time. NaN is a loss. Times must not go back.
type Link func(t float64) (delays [2]float64)

// Named are the fixed shapes, each for a seed.
var Named = map[string]func(seed uint64) Link{
	"bell": func(seed uint64) Link {
		return each(seed, func(r *rand.Rand, _ int, _ float64) float64 { return max(30*ms+5*ms*r.NormFloat64(), 0) })
	},
	"skewed": func(seed uint64) Link {
		return each(seed, func(r *rand.Rand, _ int, _ float64) float64 { return 30 * ms * math.Exp(0.5*r.NormFloat64()) })
	},
	"swell": func(seed uint64) Link {
		return each(seed, func(r *rand.Rand, way int, t float64) float64 {
			delay := 15*ms + 2*ms*r.ExpFloat64()
			if t >= 60 {
				delay += [2]float64{80 + 20*math.Sin(t/3), 30 + 10*math.Sin(t/7)}[way] * ms
			}
			if r.Float64() < 0.005 {
				return math.NaN()
			}
			return delay
		})
	},
}

func each(seed uint64, delay func(r *rand.Rand, way int, t float64) float64) Link {
	r := rand.New(rand.NewPCG(seed, 3))
	return func(t float64) [2]float64 { return [2]float64{delay(r, 0, t), delay(r, 1, t)} }
}
