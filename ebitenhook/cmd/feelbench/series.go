package main

import (
	"math"
	"slices"
)

// A series is samples of one quantity. Each figure of an empty one is 0.
type series []float64

func (s *series) add(value float64) { *s = append(*s, value) }

func (s series) mean() float64 {
	var sum float64
	for _, value := range s {
		sum += value
	}
	return sum / float64(max(len(s), 1))
}

// quantile sorts the series in place.
func (s series) quantile(share float64) float64 {
	if len(s) == 0 {
		return 0
	}
	slices.Sort(s)
	return s[max(int(math.Ceil(share*float64(len(s))))-1, 0)]
}

func (s series) least() float64 { return s.quantile(0) }
func (s series) most() float64  { return s.quantile(1) }

func (s series) count(matches func(float64) bool) (n int) {
	for _, value := range s {
		if matches(value) {
			n++
		}
	}
	return n
}
