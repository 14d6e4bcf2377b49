package estimator

import (
	"math"
	"slices"
)

const gridHalf = 32

// A column has a value for each drift of a grid.
type column [2*gridHalf + 1]float64

// mean returns the mean of values, weighted by c.
func (c *column) mean(values *column) float64 {
	var sum, total float64
	for i, weight := range c {
		sum, total = sum+weight*values[i], total+weight
	}
	return sum / total
}

// A grid covers every drift that is followed, most finely around a guess.
type grid struct {
	center, scale, pitch float64
	drifts, widths       column
}

func newGrid(guess belief) grid {
	g := grid{center: guess.drift, scale: guess.spread / 2}
	g.pitch = math.Asinh(maxDrift/g.scale) / gridHalf
	for i := range g.drifts {
		drift := g.center + g.scale*math.Sinh(float64(i-gridHalf)*g.pitch)
		g.drifts[i], g.widths[i] = min(max(drift, -maxDrift), maxDrift), g.step(drift)
	}
	return g
}

// step returns the distance between the grid's drifts around one.
func (g *grid) step(drift float64) float64 { return g.pitch * math.Hypot(g.scale, drift-g.center) }

// normalize turns log-likelihoods into likelihoods whose mean is 1 over the slopes that a queue might have.
func (g *grid) normalize(c *column, trust float64) {
	top := slices.Max(c[:])
	for i := range c {
		c[i] = math.Exp(trust * (c[i] - top))
	}
	mean := g.widths.mean(c)
	for i := range c {
		c[i] /= mean
	}
}
