package estimator

import (
	"slices"
	"time"
)

const (
	// stepTolerance is how far a sample may exclude the estimate and prove nothing:
	// two clocks that tick every 15.6 ms, as on Windows, can disagree by this much.
	stepTolerance = 32 * time.Millisecond
	// witnesses must agree on a step, so that one wild stamp moves nothing.
	witnesses = 3
	// Witnesses that sat in a queue say that a clock stepped, but not how far. They count
	// once they are within sharpness of the old corridor's width, or maxWitnesses are in.
	sharpness    = 100 * time.Millisecond
	maxWitnesses = 32
)

// A stepDetector holds back the samples that contradict the estimate until they prove a step.
type stepDetector struct {
	suspects []Sample
	oldWidth time.Duration
}

// suspect reports whether s is held back.
func (d *stepDetector) suspect(s Sample, e Estimate) bool {
	if s.Host >= e.Earliest.At(s.Sent)-stepTolerance && s.Host <= e.Latest.At(s.Received)+stepTolerance {
		if len(d.suspects) > 0 && s.Sent > d.suspects[len(d.suspects)-1].Sent && corridor([]Sample{s, d.suspects[0]}) < 0 {
			d.suspects = d.suspects[:0] // a newer sample sides with the estimate
		}
		return false
	}
	d.oldWidth = e.Latest.Host - e.Earliest.Host
	d.suspects = append(d.suspects, s)
	for corridor(d.suspects) < -stepTolerance {
		d.suspects = slices.Delete(d.suspects, 0, 1)
	}
	return true
}

// proof returns the samples since a step, once they suffice. They are valid until the next call.
func (d *stepDetector) proof() []Sample {
	n := len(d.suspects)
	if n < witnesses || (n < maxWitnesses && corridor(d.suspects) > d.oldWidth+sharpness) {
		return nil
	}
	proof := d.suspects
	d.suspects = d.suspects[:0]
	return proof
}

// corridor returns the width of the range of offsets that all samples allow: negative if they disagree.
func corridor(samples []Sample) time.Duration {
	low, high := samples[0].Host-samples[0].Received, samples[0].Host-samples[0].Sent
	for _, s := range samples[1:] {
		low, high = max(low, s.Host-s.Received), min(high, s.Host-s.Sent)
	}
	return high - low
}
