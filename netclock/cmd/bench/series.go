package bench

import (
	"math"
	"slices"
	"time"
)

// A Series is samples of one quantity, for one goroutine. Each figure of an empty one is 0.
type Series []float64

// Add adds samples.
func (s *Series) Add(values ...float64) { *s = append(*s, values...) }

// Mean is their sum over their number.
func (s Series) Mean() float64 {
	var sum float64
	for _, value := range s {
		sum += value
	}
	return sum / float64(max(len(s), 1))
}

// Quantile sorts the series in place. A share of 0 gives the least, and 1 the greatest.
func (s Series) Quantile(share float64) float64 {
	if len(s) == 0 {
		return 0
	}
	slices.Sort(s)
	return s[max(int(math.Ceil(share*float64(len(s))))-1, 0)]
}

// Over counts the samples above a limit.
func (s Series) Over(limit float64) (count int) {
	for _, value := range s {
		if value > limit {
			count++
		}
	}
	return count
}

// Percent is a sample of 100 or 0, so that the Mean is the share that were true.
func Percent(isTrue bool) float64 {
	if isTrue {
		return 100
	}
	return 0
}

// Millis is a sample in milliseconds.
func Millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
