package estimator

import (
	"math"
	"slices"
)

const (
	// minNoise is the least that a block's fastest packet is taken to scatter.
	minNoise = 2e-6
	// noiseWeight is how many blocks the direction's noise counts for beside a stretch's own.
	noiseWeight = 2
	// noiseFactor inflates the noise, which is measured on few values. Too low a guess makes the fit jumpy; too high costs little.
	noiseFactor = 2
	// A floor moves with moveChance in a block, by about moveSize.
	moveChance = 0.005
	moveSize   = 20e-3
)

// lengthTerm[n-1] is the part of a stretch's log-likelihood that depends on its length n alone.
var lengthTerm = func() (table [windowBlocks]float64) {
	for i := range table {
		logGamma, _ := math.Lgamma(float64(i + noiseWeight))
		table[i] = logGamma - math.Log(float64(i+1))
	}
	return table
}()

// A floor is one direction's blocks, cut into stretches where a queue or a new route moved it.
// Within a stretch, points lie above the floor by an exponential amount of unknown mean.
type floor struct {
	points [windowBlocks]point
	count  int
	noise  float64
	// first[end] is where the stretch that ends before end begins.
	first [windowBlocks + 1]int
}

func (f *floor) load(w *window, direction int, slope float64) {
	f.count = w.count
	var gaps, steps [windowBlocks]float64
	for i, b := range w.blocks[:w.count] {
		f.points[i], gaps[i] = b.lowest[direction], b.gap[direction]
		if i > 0 {
			steps[i-1] = math.Abs(f.points[i].y - f.points[i-1].at(f.points[i].t, slope))
		}
	}
	// The steps between blocks also show a floor that wanders.
	f.noise = max(robustMean(gaps[:w.count]), robustMean(steps[:w.count-1]), minNoise) * noiseFactor
	f.cut(slope)
}

// robustMean estimates the mean of an exponential from the smaller two thirds of its values.
func robustMean(values []float64) (mean float64) {
	slices.Sort(values)
	kept := (2*len(values) + 1) / 3
	for i := range values {
		mean += values[min(i, kept-1)] / float64(kept)
	}
	return mean
}

// cut finds the likeliest stretches, by dynamic programming.
func (f *floor) cut(slope float64) {
	prior := noiseWeight * f.noise
	perStretch := math.Log(moveChance/moveSize) + noiseWeight*math.Log(prior) - lengthTerm[0]
	var score [windowBlocks + 1]float64
	for end := 1; end <= f.count; end++ {
		score[end] = math.Inf(-1)
		lowest, sum := math.Inf(1), 0.0
		for first := end - 1; first >= 0; first-- {
			y, n := f.points[first].at(f.points[0].t, slope), end-first
			sum += y
			if y < lowest {
				lowest = y
			}
			excess := math.Abs(sum - float64(n)*lowest)
			s := score[first] + perStretch + lengthTerm[n-1] - float64(n-1+noiseWeight)*math.Log(prior+excess)
			if s > score[end] {
				score[end], f.first[end] = s, first
			}
		}
	}
}

// moves counts the times that the floor jumped by more than tolerance.
func (f *floor) moves(slope, tolerance float64) (count int) {
	later := math.NaN()
	for end := f.count; end > 0; end = f.first[end] {
		level := math.Inf(1)
		for _, p := range f.points[f.first[end]:end] {
			level = min(level, p.at(0, slope))
		}
		if math.Abs(level-later) > tolerance {
			count++
		}
		later = level
	}
	return count
}

// evaluate returns the log-likelihood of a slope, and where it puts the lowest floor at time t.
func (f *floor) evaluate(slope, t float64) (likelihood, lowest float64) {
	var levels, densities [windowBlocks]float64
	stretches := 0
	for end := f.count; end > 0; end = f.first[end] {
		level, sum, n := math.Inf(1), 0.0, float64(end-f.first[end])
		for _, p := range f.points[f.first[end]:end] {
			y := p.at(t, slope)
			sum += y
			if y < level { // not min, whose handling of NaN makes this hot loop three times slower
				level = y
			}
		}
		excess := noiseWeight*f.noise + max(sum-n*level, 0)
		likelihood -= (n - 1 + noiseWeight) * math.Log(excess)
		levels[stretches], densities[stretches] = level, n*(n-1+noiseWeight)/excess
		stretches++
	}
	lowest = slices.Min(levels[:stretches])
	// Once a queue has drained, the floor is where it was. Stretches that line up say much about the slope.
	base := slices.Index(levels[:stretches], lowest)
	for i, density := range densities[:stretches] {
		if i != base {
			joint := density * densities[base] / (density + densities[base])
			likelihood += math.Log1p(joint * moveSize / 2 * math.Exp(-density*(levels[i]-lowest)))
		}
	}
	return likelihood, lowest
}
