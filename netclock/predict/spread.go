package predict

import (
	"slices"
	"time"
)

const (
	// 2048 samples include about twenty above p99.
	spreadWindow = 2048
	// 400 samples include one above p99 with a probability of 98%.
	recentSamples = 400
	// minSamples must be in before a spread is believed.
	minSamples = 12
)

// A spread is the distribution of the last spreadWindow samples of a delay.
type spread struct {
	ring, sorted []time.Duration
	count        int
	worst        time.Duration // of the recent samples
}

func (s *spread) ready() bool { return s.count >= minSamples }

func (s *spread) quantile(share float64) time.Duration {
	return s.sorted[min(int(share*float64(len(s.sorted)+1)), len(s.sorted)-1)]
}

// covering returns the delay that all but a share of samples keep to.
func (s *spread) covering(late float64) time.Duration { return s.believable(s.quantile(1 - late)) }

// exceededBy returns the delay that the samples exceed by this much on average.
func (s *spread) exceededBy(mean time.Duration) time.Duration {
	sum := -mean * time.Duration(len(s.sorted))
	for i := len(s.sorted) - 1; ; i-- {
		sum += s.sorted[i]
		if delay := sum / time.Duration(len(s.sorted)-i); i == 0 || delay >= s.sorted[i-1] {
			return s.believable(delay)
		}
	}
}

// believable lowers a delay that rests on one sample among few, or on a bad spell that is long over.
func (s *spread) believable(delay time.Duration) time.Duration {
	if n := len(s.sorted); n >= 2*minSamples && n < recentSamples {
		delay = min(delay, s.sorted[n-2])
	}
	rarer := max(delay-s.quantile(0.99), 0) // a few quiet seconds say nothing against this part
	return min(delay, s.worst+rarer)
}

func (s *spread) add(sample time.Duration) {
	if s.ring == nil {
		s.ring, s.sorted = make([]time.Duration, spreadWindow), make([]time.Duration, 0, spreadWindow)
	}
	slot := &s.ring[s.count%spreadWindow]
	s.count++
	if s.count > spreadWindow {
		i, _ := slices.BinarySearch(s.sorted, *slot)
		s.sorted = slices.Delete(s.sorted, i, i+1)
	}
	*slot = sample
	i, _ := slices.BinarySearch(s.sorted, sample)
	s.sorted = slices.Insert(s.sorted, i, sample)
	s.worst = sample
	for age := range min(recentSamples, len(s.sorted)) {
		s.worst = max(s.worst, s.ring[(s.count-1-age)%spreadWindow])
	}
}

func (s *spread) shift(by time.Duration) {
	for i := range s.sorted {
		s.ring[i] += by
		s.sorted[i] += by
	}
	s.worst += by
}

func (s *spread) clear() { s.sorted, s.count = s.sorted[:0], 0 }
