package picture

import (
	"math"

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
	places, moved             []int32
}

// nextPose returns where to take that of a new snapshot.
func (d *drift) nextPose() *plan.Pose {
	d.truth, d.last, d.misses, d.lastMisses = d.last, d.truth, d.lastMisses, d.misses
	return &d.truth
}

func (d *drift) learn(tick, ticks, most netclock.Tick) {
	d.misses = append(d.misses[:0], make([]float64, len(d.truth.Values))...)
	d.rates = append(d.rates[:0], d.misses...)
	d.places = d.truth.Pair(&d.predicted, d.places)
	for i, place := range d.places {
		if place != plan.Unpaired {
			thing := &d.truth.Things[i]
			measure(thing, valuesOf(d.misses, thing), valuesOf(d.predicted.Values, &d.predicted.Things[place]), valuesOf(d.truth.Values, thing), float64(ticks))
		}
	}
	hadSome := d.hasSome
	d.since, d.most, d.hasSome = tick, most, false
	d.places = d.truth.Pair(&d.last, d.places)
	for i, place := range d.places {
		if place == plan.Unpaired {
			continue
		}
		rates, misses := valuesOf(d.rates, &d.truth.Things[i]), valuesOf(d.misses, &d.truth.Things[i])
		for n, last := range valuesOf(d.lastMisses, &d.last.Things[place]) {
			if last*misses[n] > 0 {
				rates[n], d.hasSome = math.Copysign(min(math.Abs(last), math.Abs(misses[n])), last), true
			}
		}
	}
	if hadSome || d.hasSome {
		d.edition++
	}
}

func measure(thing *plan.Thing, misses, predicted, truth []float64, ticks float64) {
	if isLeap(thing, predicted, truth) {
		return
	}
	for n := range misses {
		if miss := truth[n] - nearest(&thing.Numbers[n], predicted[n], truth[n]); math.Abs(miss) > unseen*math.Abs(truth[n]) {
			misses[n] = miss / ticks
		}
	}
}

// apply moves on the pose of a predicted tick. It returns the things that it has moved, valid until the next call.
func (d *drift) apply(p *plan.Pose, tick netclock.Tick) []int32 {
	if d.moved = d.moved[:0]; !d.hasSome {
		return nil
	}
	ahead := float64(min(max(tick-d.since, 0), d.most))
	d.places = p.Pair(&d.truth, d.places)
	for i, place := range d.places {
		if place == plan.Unpaired {
			continue
		}
		values, hasMoved := valuesOf(p.Values, &p.Things[i]), false
		for n, rate := range valuesOf(d.rates, &d.truth.Things[place]) {
			values[n], hasMoved = values[n]+rate*ahead, hasMoved || rate != 0
		}
		if hasMoved {
			d.moved = append(d.moved, int32(i))
		}
	}
	return d.moved
}
