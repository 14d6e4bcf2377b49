package estimator

import "math"

const (
	// Each scale of the weights is half the one before, and the first is topScale times the mean delay above the least.
	scaleCount, topScale = 16, 4
	// A scale under which fewer than leastCounted packets count cannot tell its own variance.
	leastCounted = 7
	// A level is taken to lie up to floorDeviations above the floor.
	floorDeviations = 3
	// Two levels may stand above their fastest packets by amounts that differ by strayDeviations. Half of any more is error.
	strayDeviations = 2
	// The window is cut into blockCount blocks, to see how well they line up.
	blockCount = 12
	// leastNoise keeps a link with no jitter from dividing by zero.
	leastNoise = 1e-6
)

// A level is a weighted mean of one direction's points.
type level struct {
	point
	variance  float64 // of y
	deviation float64 // of the points around y
}

// A floor is one direction of a window, with a guess at the drift taken out.
//
// A packet that is slower than the fastest by d has the weight exp(-d/scale). With a small
// scale only the fastest few count, which suits a sharp floor; with a large one all do, which suits a bell.
type floor struct {
	points []point // whose y is above lowest, and whose t is from now
	lowest float64
	mean   float64
	levels [scaleCount]level
	// finest is the last scale under which leastCounted packets count, and best the one of least variance.
	finest, best int
	blocks       []point // each a block's level under the best scale

	pointSpace [mostSamples]point
	blockSpace [blockCount]point
}

func (f *floor) load(entries []entry, direction int, now, drift float64) {
	f.points, f.lowest, f.mean = f.pointSpace[:len(entries)], math.Inf(1), 0
	for i := range entries {
		p := entries[i].points[direction]
		f.points[i] = point{p.t - now, p.at(now, sign[direction]*drift)}
		f.lowest = min(f.lowest, f.points[i].y)
	}
	for i := range f.points {
		f.points[i].y -= f.lowest
		f.mean += f.points[i].y / float64(len(entries))
	}
}

// weigh finds the level under each scale. Squaring a weight halves its scale.
func (f *floor) weigh(top float64) {
	var sums [scaleCount]struct{ w, wt, wy, ww, wwy, wwyy float64 }
	for _, p := range f.points {
		for k, w := 0, math.Exp(-p.y/top); k < scaleCount && w > 1e-4; k, w = k+1, w*w {
			s := &sums[k]
			s.w, s.wt, s.wy = s.w+w, s.wt+w*p.t, s.wy+w*p.y
			s.ww, s.wwy, s.wwyy = s.ww+w*w, s.wwy+w*w*p.y, s.wwyy+w*w*p.y*p.y
		}
	}
	f.finest, f.best = 0, 0
	for k, s := range sums {
		y, counted := s.wy/s.w, s.w*s.w/s.ww
		variance := max(s.wwyy-2*y*s.wwy+y*y*s.ww, 0) / (s.w * s.w)
		f.levels[k] = level{point{s.wt / s.w, f.lowest + y}, variance + square(leastNoise), math.Sqrt(variance * counted)}
		if counted < min(leastCounted, float64(len(f.points))/4) {
			f.levels[k].variance = f.levels[f.finest].variance
			continue
		}
		f.finest = k
		if f.levels[k].variance <= f.levels[f.best].variance {
			f.best = k
		}
	}
	f.cut(math.Ldexp(top, -f.best))
}

func (f *floor) cut(scale float64) {
	f.blocks = f.blockSpace[:min(blockCount, len(f.points))]
	for b := range f.blocks {
		points := f.points[b*len(f.points)/len(f.blocks) : (b+1)*len(f.points)/len(f.blocks)]
		least, total, center := math.Inf(1), 0.0, 0.0
		for _, p := range points {
			least = min(least, p.y)
		}
		for _, p := range points {
			w := math.Exp((least - p.y) / scale)
			total, center = total+w, center+w*p.t
		}
		f.blocks[b] = point{center / total, least - scale*math.Log(total/float64(len(points)))}
	}
}

// floors are both directions.
type floors [2]floor

func (f *floors) load(entries []entry, now, drift float64) {
	f[up].load(entries, up, now, drift)
	f[down].load(entries, down, now, drift)
	top := topScale*max(f[up].mean, f[down].mean) + leastNoise
	f[up].weigh(top)
	f[down].weigh(top)
}

// middle returns what the window alone says of the offset: half the difference of two levels under one scale. It favours the
// scales with the least error. Part of that is a bias where the two directions are spread unlike, which only a small scale avoids.
func (f *floors) middle(now, drift float64) (m belief) {
	var total, width float64
	for k := range max(f[up].finest, f[down].finest) + 1 {
		u, d := f[up].levels[k], f[down].levels[k]
		// A few fast packets among many slow ones show that a level is a queue's.
		stray := max(math.Abs(u.y-f[up].lowest-d.y+f[down].lowest)-strayDeviations*min(u.deviation, d.deviation), 0)
		variance := u.variance + d.variance + square(stray/2)
		share := power(1e-6/(variance+square(u.deviation-d.deviation)), 4)
		total += share
		m.t += share * (u.t + d.t) / 2
		m.offset += share * (u.y - d.y) / 2
		m.variance += share * variance / 4
		width += share * (u.y + d.y - floorDeviations*(u.deviation+d.deviation))
	}
	return belief{
		t: now + m.t/total, offset: (m.offset + drift*m.t) / total, variance: m.variance / total,
		// The levels show a queue that the last fast packet would hide.
		width: max(f[up].lowest+f[down].lowest, width/total),
	}
}

// noise returns how far the packets that count lie from their level.
func (f *floors) noise() float64 {
	return math.Sqrt((f[up].levels[f[up].best].variance + f[down].levels[f[down].best].variance) * float64(len(f[up].points)))
}

// recentTripRange returns how far the round trip has moved in the newer half of the window.
func (f *floors) recentTripRange() float64 {
	if len(f[up].blocks) < blockCount {
		return math.Inf(1)
	}
	least, most := math.Inf(1), math.Inf(-1)
	for b := blockCount / 2; b < blockCount; b++ {
		trip := f[up].blocks[b].y + f[down].blocks[b].y
		least, most = min(least, trip), max(most, trip)
	}
	return most - least
}

func square(x float64) float64 { return x * x }

func power(x float64, n int) float64 {
	result := 1.0
	for ; n > 0; n, x = n/2, x*x {
		if n%2 == 1 {
			result *= x
		}
	}
	return result
}
