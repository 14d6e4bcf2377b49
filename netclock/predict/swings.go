package predict

import (
	"slices"
	"time"
)

// swings remembers how far a delay rose before it fell again, as it does behind a queue that comes and goes.
// Following each rise would always be too late, so a height that recurs stays covered in between.
type swings struct {
	risen  bool
	height time.Duration // since the last fall
	peaks  recent[timed] // by the time of the fall
}

// note is told the new median after each lasting change of the delay.
func (s *swings) note(level timed, rising bool) {
	switch {
	case rising && s.risen:
		s.height = max(s.height, level.delay)
	case rising:
		s.height = level.delay
	case s.risen:
		s.peaks.add(timed{level.at, s.height})
	}
	s.risen = rising
}

// headroom returns how far above the present median the delay has kept rising of late.
func (s *swings) headroom(now, median time.Duration) time.Duration {
	rises := make([]time.Duration, 0, len(s.peaks.values))
	for _, peak := range s.peaks.all() {
		if now-peak.at < episodeMemory && peak.delay > median {
			rises = append(rises, peak.delay-median)
		}
	}
	if len(rises) <= recurrences {
		return 0
	}
	// One or two higher rises may have been chance, so take the highest that has recurred.
	slices.Sort(rises)
	return rises[len(rises)-1-recurrences]
}
