package picture

import (
	"math"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
)

// A drift is how far each number keeps moving in a tick beyond what Step foresees. Only what
// two snapshots in a row agree on counts, so that a single shove is not carried on.
type drift struct {
	// edition changes whenever apply would move things differently.
	edition     int
	hasSome     bool
	since, most netclock.Tick

	predicted   plan.Pose
	truth, last plan.Pose
	// These are laid out as the values of truth, and of last.
	rates, misses, lastMisses []float64
	runs                      []plan.Run
}

// nextPose returns where to take that of a new snapshot.
func (d *drift) nextPose() *plan.Pose {
	d.truth, d.last, d.misses, d.lastMisses = d.last, d.truth, d.lastMisses, d.misses
	return &d.truth
}

func (d *drift) learn(tick, ticks, most netclock.Tick) {
	d.misses = append(d.misses[:0], make([]float64, len(d.truth.Values))...)
	d.rates = append(d.rates[:0], d.misses...)
	d.runs = d.truth.Pair(&d.predicted, d.runs)
	for _, r := range d.runs {
		misses, predicted, truth := r.Of(d.misses), r.OtherOf(d.predicted.Values), r.Of(d.truth.Values)
		for v := 0; v < len(truth); v += r.Width() {
			measure(r.Shape, misses[v:], predicted[v:], truth[v:], float64(ticks))
		}
	}
	hadSome := d.hasSome
	d.since, d.most, d.hasSome = tick, most, false
	d.runs = d.truth.Pair(&d.last, d.runs)
	for _, r := range d.runs {
		rates, misses := r.Of(d.rates), r.Of(d.misses)
		for v, last := range r.OtherOf(d.lastMisses) {
			if last*misses[v] > 0 {
				rates[v], d.hasSome = math.Copysign(min(math.Abs(last), math.Abs(misses[v])), last), true
			}
		}
	}
	if hadSome || d.hasSome {
		d.edition++
	}
}

// measure takes the values of one thing, and any after them.
func measure(s *plan.Shape, misses, predicted, truth []float64, ticks float64) {
	if isLeap(s, predicted, truth) {
		return
	}
	for n := range s.Numbers {
		if miss := truth[n] - nearest(&s.Numbers[n], predicted[n], truth[n]); math.Abs(miss) > unseen*math.Abs(truth[n]) {
			misses[n] = miss / ticks
		}
	}
}

// apply moves on the pose of a predicted tick. It returns the runs in which it has moved anything, valid until the next call.
func (d *drift) apply(p *plan.Pose, tick netclock.Tick) []plan.Run {
	if !d.hasSome {
		return nil
	}
	ahead := float64(min(max(tick-d.since, 0), d.most))
	d.runs = slices.DeleteFunc(p.Pair(&d.truth, d.runs), func(r plan.Run) bool {
		return !slices.ContainsFunc(r.OtherOf(d.rates), func(rate float64) bool { return rate != 0 })
	})
	for _, r := range d.runs {
		values := r.Of(p.Values)
		for v, rate := range r.OtherOf(d.rates) {
			values[v] += rate * ahead
		}
	}
	return d.runs
}
