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
	// minShift keeps a link with no jitter from shifting with every microsecond.
	minShift = 2 * time.Millisecond
)

// A spread is the distribution of a delay. Its shape takes many seconds to learn, but a queue
// can move all of it at once. So when a run of samples lies to one side, the whole window shifts.
type spread struct {
	ring, sorted []time.Duration
	count        int
	run          int           // of the newest samples: positive above the upper quartile, negative below the lower
	surge        int           // of the newest samples, above nearly all others
	worst        time.Duration // of the recent samples
	scratch      []time.Duration
}

func (s *spread) ready() bool { return s.count >= minSamples }

func (s *spread) quantile(share float64) time.Duration {
	return s.sorted[min(int(share*float64(len(s.sorted)+1)), len(s.sorted)-1)]
}

// covering returns the delay that all but a share of samples keep to. A bad spell stays
// in the window for long, but stops counting once nothing recent is as slow.
func (s *spread) covering(late float64) time.Duration {
	wanted := s.quantile(1 - late)
	rarer := max(wanted-s.quantile(0.99), 0) // a few quiet seconds say nothing against this part
	return min(wanted, s.worst+rarer)
}

// runs are the numbers of samples in a row that shift a spread: beyond nearly
// all of it, above its upper quartile, and below its lower one.
type runs struct{ surge, rise, fall int }

func (s *spread) add(sample time.Duration, need runs) {
	if s.ring == nil {
		s.ring, s.sorted = make([]time.Duration, spreadWindow), make([]time.Duration, 0, spreadWindow)
		s.scratch = make([]time.Duration, 0, spreadWindow)
	}
	s.surge++
	if !s.ready() || sample <= s.quantile(0.98)+minShift {
		s.surge = 0
	}
	switch {
	case !s.ready():
	case sample > s.quantile(0.75)+minShift:
		s.run = max(s.run, 0) + 1
	case sample < s.quantile(0.25)-minShift:
		s.run = min(s.run, 0) - 1
	default:
		s.run = 0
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
	if s.surge >= need.surge {
		s.shift(min(s.surge, len(s.sorted)-1))
	} else if s.run >= need.rise || -s.run >= need.fall {
		s.shift(min(max(s.run, -s.run), len(s.sorted)-1))
	}
	s.worst = sample
	for age := range min(recentSamples, len(s.sorted)) {
		s.worst = max(s.worst, s.ring[(s.count-1-age)%spreadWindow])
	}
}

// shift moves all but the newest n samples, so that their median is that of those n.
func (s *spread) shift(n int) {
	median := func(fromAge, toAge int) time.Duration {
		s.scratch = s.scratch[:0]
		for age := fromAge; age < toAge; age++ {
			s.scratch = append(s.scratch, s.ring[(s.count-1-age)%spreadWindow])
		}
		slices.Sort(s.scratch)
		return s.scratch[len(s.scratch)/2]
	}
	by := median(0, n) - median(n, len(s.sorted))
	for age := n; age < len(s.sorted); age++ {
		s.ring[(s.count-1-age)%spreadWindow] += by
	}
	copy(s.sorted, s.ring)
	slices.Sort(s.sorted)
	s.run, s.surge = 0, 0
}

func (s *spread) clear() { s.sorted, s.count, s.run, s.surge = s.sorted[:0], 0, 0, 0 }
