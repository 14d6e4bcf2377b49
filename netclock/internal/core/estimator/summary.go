package estimator

import "math"

// Each scale of the weights is half the one before: from 64 ms down to 8 µs.
const scaleCount, topScale = 14, 64e-3

// leastNoise keeps a link with no jitter from dividing by zero. A mean with unknownVariance counts for next to nothing.
const leastNoise, unknownVariance = 1e-6, 1.0

// A point is a local time, and a delay or an offset as two unsynced clocks see it.
type point struct{ t, y float64 }

func (p point) at(t, slope float64) float64 { return p.y + slope*(t-p.t) }

// A level is a weighted mean of points.
type level struct {
	point
	weight float64
	// The sums of the squared weights: plain, times each point's distance from the mean, and times its square.
	ww, wwy, wwyy float64
}

// counted returns how many equal points the level is worth.
func (l *level) counted() float64 { return square(l.weight) / l.ww }

// deviation returns how far the points that count lie from the level.
func (l *level) deviation() float64 { return math.Sqrt(max(l.wwyy, 0) / l.ww) }

// variance returns the variance of the mean, or fallback if fewer than two points count.
func (l *level) variance(fallback float64) float64 {
	spare := l.counted() - 1.5
	if spare < 0.5 {
		return fallback
	}
	return max(l.wwyy, 0)/(l.ww*spare) + square(leastNoise)
}

// merge adds the points of another level, with their weights times factor.
func (l *level) merge(other *level, factor, slope float64) {
	l.weight += factor * other.weight
	share := factor * other.weight / l.weight
	gap := other.at(l.t, slope) - l.y
	ours, theirs := -share*gap, (1-share)*gap // from the new mean
	l.t += share * (other.t - l.t)
	l.y += share * (other.y - l.y)
	l.wwyy += ours*(2*l.wwy+ours*l.ww) + square(factor)*(other.wwyy+theirs*(2*other.wwy+theirs*other.ww))
	l.wwy += ours*l.ww + square(factor)*(other.wwy+theirs*other.ww)
	l.ww += square(factor) * other.ww
}

// A summary stands for any number of packets. One that is slower than the fastest by d has the weight exp(-d/scale).
// With a small scale only the fastest few count, which suits a sharp floor. With a large one all do, which suits a bell.
type summary struct {
	fastest point
	levels  [scaleCount]level
}

func summaryOf(delay, value point) summary {
	s := summary{fastest: delay}
	for k := range s.levels {
		s.levels[k] = level{point: value, weight: 1, ww: 1}
	}
	return s
}

// merge adds the packets of another summary. The drift gives the delays one slope, and the values another.
func (s *summary) merge(other *summary, delaySlope, valueSlope float64) {
	const negligible = 1e-6
	slower := other.fastest.at(s.fastest.t, delaySlope) - s.fastest.y
	if slower < 0 {
		ours := *s
		*s, other = *other, &ours
	}
	factor := math.Exp(-math.Abs(slower) / topScale)
	for k := 0; k < scaleCount && factor > negligible; k++ {
		s.levels[k].merge(&other.levels[k], factor, valueSlope)
		factor *= factor // halves the scale
	}
}

func square(x float64) float64 { return x * x }
