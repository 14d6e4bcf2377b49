package estimator

import "math"

const (
	// The least round trip is raised by roundTripLeak each second, so that a route that stays a little longer becomes the best.
	roundTripLeak = 2e-6
	// A floor that is up by less than maxStray, and by a small share of the other's rise, has not moved.
	maxStray   = 3e-3
	cleanShare = 1.0 / 16
	// rounding lets a corridor count as no wider than the one sample that made both its floors.
	rounding = 50e-6
	// maxDetour is the most that a longer route's middle may correct.
	maxDetour = 10e-3
	// routeBlocks are enough to place both floors of a new route.
	routeBlocks = 4
)

// A corridor is the range of offsets that two floors leave, at a time.
type corridor struct{ t, middle, width float64 }

func corridorOf(t float64, floors [2]float64) corridor {
	return corridor{t, (floors[up] - floors[down]) / 2, floors[up] + floors[down]}
}

// corridorUnder returns the corridor that n pairs of points leave at time t.
func corridorUnder(t, drift float64, n int, pair func(i int) [2]point) corridor {
	floors := [2]float64{math.Inf(1), math.Inf(1)}
	for i := range n {
		for d, p := range pair(i) {
			floors[d] = min(floors[d], p.at(t, sign[d]*drift))
		}
	}
	return corridorOf(t, floors)
}

func (c corridor) at(t, drift float64) corridor {
	return corridor{t, c.middle + drift*(t-c.t), c.width}
}

// rises returns how far each floor of another corridor, at the same time, lies above this one's.
func (c corridor) rises(other corridor) [2]float64 {
	shift, lift := other.middle-c.middle, (other.width-c.width)/2
	return [2]float64{up: lift + shift, down: lift - shift}
}

// routes remembers the narrowest corridor ever seen, which outlives the window and so any queue.
type routes struct {
	best        corridor
	roundTrip   float64 // the least seen, raised by roundTripLeak
	uncertainty float64 // what following the drift alone has added to best.middle
	detour      float64 // the correction to best.middle that a longer route suggests
	// former is what best was before one floor alone fell far. fell is when that was, or 0 if not within the window.
	former corridor
	fell   float64
}

// advanceBest moves the best corridor on to t, the start of the window. Up to there, later samples have confirmed the drift.
func (r *routes) advanceBest(t float64, f *fit) {
	elapsed := max(t-r.best.t, 0)
	r.roundTrip += roundTripLeak * elapsed
	r.uncertainty += f.spread * elapsed
	// A longer route may stay for hours, so move its correction into best before it outgrows maxDetour.
	settled := math.Copysign(min(math.Abs(r.detour), roundTripLeak*elapsed), r.detour)
	r.best.middle, r.detour = r.best.middle+settled, r.detour-settled
	r.best = r.best.at(t, f.drift)
	if r.fell < t {
		r.fell = 0
	}
}

// offset is the middle of the window's corridor, unless a better one has been seen.
func (r *routes) offset(current corridor, f *fit) float64 {
	best := r.best.at(current.t, f.drift)
	shift := current.middle - best.middle
	if current.width <= r.roundTrip+rounding {
		if math.Abs(shift) > 2*maxStray && f.t > 2*blockLength && r.fell == 0 {
			r.former, r.fell = r.best, current.t
		}
		// With both floors below the former ones, the new route is simply shorter.
		if rises := r.former.at(current.t, f.drift).rises(current); rises[up] < -f.tolerance(up) && rises[down] < -f.tolerance(down) {
			r.fell = 0
		}
		r.best, r.uncertainty, r.detour = current.at(r.best.t, f.drift), 0, 0
		return current.middle
	}
	// A queue or a longer route has lifted a floor for longer than the window, so coast on the drift.
	rises := best.rises(current)
	for d, rise := range rises {
		if rise < min(maxStray, cleanShare*rises[1-d]) && !f.unstable { // this floor has not moved, so follow it
			r.best.middle += sign[d] * rise
			r.uncertainty, r.detour = 0, 0
			return best.middle + sign[d]*rise
		}
	}
	// Routes tend to be alike both ways, so accept a new middle that is within the uncertainty of the old one.
	if math.Abs(shift) < min(3*(r.uncertainty+f.spread*(current.t-r.best.t)), maxDetour) {
		r.detour = shift
	}
	return best.middle + r.detour
}

// lifted reports whether both floors of a corridor are clearly above the best one's.
func (r *routes) lifted(recent corridor, f *fit) bool {
	rises := r.best.at(recent.t, f.drift).rises(recent)
	// Not by the tolerance, which a noisy queue inflates.
	return min(rises[up], rises[down]) > maxStray && recent.width > r.roundTrip+2*maxStray
}

// restoreFormer makes the former corridor the best again, and reports it, if a third route has the same
// middle. The floor that fell was then a lopsided route, and not a queue that drained.
func (r *routes) restoreFormer(recent corridor, f *fit) bool {
	former, best := r.former.at(recent.t, f.drift), r.best.at(recent.t, f.drift)
	rises := former.rises(recent)
	if r.fell == 0 || min(rises[up]-f.tolerance(up)/2, rises[down]-f.tolerance(down)/2) < 0 ||
		math.Abs(recent.middle-former.middle) > min(maxStray, math.Abs(best.middle-former.middle)/4) {
		return false
	}
	r.best, r.roundTrip, r.fell = r.former, r.former.width, 0
	return true
}
