package main

import (
	"math"
	"time"
)

const (
	// tolerance is how far outside its band the lead or the delay may be, and count as recovered.
	tolerance = 20 * time.Millisecond
	// bandStep is how long each band of a reference holds.
	bandStep = 250 * time.Millisecond
)

// A band is the least and the greatest of some values.
type band struct{ low, high time.Duration }

var emptyBand = band{math.MaxInt64, math.MinInt64}

func (b band) with(d time.Duration) band { return band{min(b.low, d), max(b.high, d)} }

// distance is 0 inside the band.
func (b band) distance(d time.Duration) time.Duration { return max(b.low-d, d-b.high, 0) }

type bands struct{ lead, delay band }

func (b bands) with(t timing) bands { return bands{b.lead.with(t.lead), b.delay.with(t.delay)} }

// A reference holds the bands that undisturbed matches cover, for each bandStep of a match.
// The value before the trouble would not do alone: it is still being learnt at first, and wanders with jitter.
type reference []bands

func newReference(undisturbed []match) reference {
	var r reference
	for _, m := range undisturbed {
		for _, t := range m.timings {
			step := int(t.at / bandStep)
			for len(r) <= step {
				r = append(r, bands{emptyBand, emptyBand})
			}
			r[step] = r[step].with(t)
		}
	}
	return r
}

// A recovery is how the lead or the delay came back after trouble.
type recovery struct {
	Seconds float64 `json:"seconds"`       // until the last frame beyond the tolerance
	Off     float64 `json:"most_off_ms"`   // the greatest distance from the band
	Settled bool    `json:"ended_settled"` // if not, Seconds is a lower bound
}

func (r *recovery) note(sinceTrouble, off time.Duration) {
	// On a jittery link the offsets wander. What begins after they have been back for a while is not the trouble's doing.
	if r.Settled && sinceTrouble.Seconds()-r.Seconds > recoveryTarget.Seconds() {
		return
	}
	r.Off = max(r.Off, 1e3*off.Seconds())
	r.Settled = off <= tolerance
	if !r.Settled {
		r.Seconds = sinceTrouble.Seconds()
	}
}

// recoveries compares the frames after the trouble with the bands, widened to hold the match's own old values.
func (r reference) recoveries(timings []timing, during spell) (lead, delay recovery) {
	var old timing
	for _, t := range timings {
		switch {
		case t.at < during.start:
			old = t
		case t.at >= during.end:
			usual := r[t.at/bandStep].with(old)
			lead.note(t.at-during.end, usual.lead.distance(t.lead))
			delay.note(t.at-during.end, usual.delay.distance(t.delay))
		}
	}
	return lead, delay
}
