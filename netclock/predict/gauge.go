package predict

import (
	"cmp"
	"slices"
	"time"
)

const (
	// minShift keeps a link with no jitter from shifting with every microsecond.
	minShift = 2 * time.Millisecond
	// A run shifts the spread with farSamples beyond nearly all of it, or with sideSamples beyond a quartile.
	farSamples, sideSamples = 5, 15
	// A run may take this long to prove that the delay has fallen: waiting costs only latency.
	farFall, sideFall = 250 * time.Millisecond, time.Second
	// youngSamples are too few to trust their shape.
	youngSamples = 64
	maxHeld      = 256

	// Samples at least outlierMargin above p99 are outliers, and those within episodeLength are one episode.
	outlierMargin, episodeLength = 10 * time.Millisecond, 500 * time.Millisecond
	// An episode counts if this many others, at least two thirds as bad, came within episodeMemory.
	recurrences, episodeMemory = 2, 30 * time.Second
	// An episode of longEpisode outliers is more than a lost packet or two.
	longEpisode = 3
)

// A gauge learns the spread of a delay, and tells three kinds of unusual samples apart.
//
// A queue or a new route moves all samples, so a lasting run to one side shifts the whole spread.
// An outage makes a few outliers, which say nothing of the link, and are dropped.
// Outliers that keep recurring do describe it, and are kept.
type gauge struct {
	spread
	moved bool // it has shifted, or become ready, since its owner last looked

	run      []timed // the newest samples, all beyond one quartile; not yet in the spread
	rising   bool
	outliers []timed // of the present episode
	episodes recent[episode]
	swings   swings
}

// An episode is some outliers that came together.
type episode struct {
	at, excess time.Duration // of the worst, over p99
	counted    bool
}

// A timed delay was measured at a local time.
type timed struct{ at, delay time.Duration }

// patience is how long a run must last to prove that the delay has risen: far beyond the spread, or beyond a quartile.
type patience struct{ far, side time.Duration }

func (g *gauge) clear() {
	g.spread.clear()
	*g = gauge{spread: g.spread, run: g.run[:0], outliers: g.outliers[:0]}
}

func (g *gauge) moveBy(change time.Duration) {
	if g.run, g.outliers = g.run[:0], g.outliers[:0]; g.ready() {
		g.shift(change)
		g.moved = true
	}
}

// takeMoved reports once that the spread has changed at a stroke.
func (g *gauge) takeMoved() bool {
	moved := g.moved
	g.moved = false
	return moved
}

// headroom returns what to add to the spread for a queue that is gone now, but keeps coming back.
func (g *gauge) headroom(now time.Duration) time.Duration {
	return g.swings.headroom(now, g.quantile(0.5))
}

func (g *gauge) measure(sample timed, rise patience) {
	if g.run == nil {
		g.run, g.outliers = make([]timed, 0, maxHeld), make([]timed, 0, maxHeld)
	}
	if !g.ready() {
		g.begin(sample)
		return
	}
	above, below := sample.delay > g.quantile(0.75)+minShift, sample.delay < g.quantile(0.25)-minShift
	continues := (above && g.rising) || (below && !g.rising)
	if !continues || len(g.run) == maxHeld {
		g.accept(g.run...)
		g.run = g.run[:0]
		g.closeEpisode(sample.at)
	}
	if !above && !below {
		g.accept(sample)
		return
	}
	g.run, g.rising = append(g.run, sample), above
	if proof := g.proofOfShift(rise); proof != nil {
		g.shiftTo(proof)
	}
}

// begin collects the first samples, until enough of them are alike. An outage may be among them.
func (g *gauge) begin(sample timed) {
	g.run = append(g.run, sample)
	slices.SortFunc(g.run, byDelay)
	least, median := g.run[0].delay, g.run[len(g.run)/2].delay
	if len(g.run) < minSamples || (g.run[minSamples-1].delay > 4*median-3*least+outlierMargin && len(g.run) < youngSamples) {
		return
	}
	for _, s := range g.run[:minSamples] {
		g.add(s.delay)
	}
	g.run, g.moved = g.run[:0], true
}

// proofOfShift returns the end of the run, if that shows a new level.
func (g *gauge) proofOfShift(rise patience) []timed {
	wait := patience{farFall, sideFall}
	if g.rising {
		wait = rise
	}
	low, high := g.quantile(0.02)-minShift, g.quantile(0.98)+minShift
	// What an outage has held up arrives together, each sample less late than the one before.
	// At a new level, samples differ by no more than usual, beside what a queue can grow or drain.
	alike := func(a, b timed) bool { return a.delay-b.delay <= max(a.at-b.at, (b.at-a.at)/2)+high-low }
	if proof := g.endOfRun(farSamples, wait.far); proof != nil {
		least, most := slices.MinFunc(proof, byDelay), slices.MaxFunc(proof, byDelay)
		if (least.delay > high || most.delay < low) && alike(most, least) {
			return proof
		}
	}
	if proof := g.endOfRun(sideSamples, wait.side); proof != nil && alike(proof[0], proof[len(proof)-1]) {
		return proof
	}
	return nil
}

func byDelay(a, b timed) int { return cmp.Compare(a.delay, b.delay) }

// endOfRun returns the fewest newest samples that are this many and span this long, or nil.
func (g *gauge) endOfRun(count int, span time.Duration) []timed {
	for first := len(g.run) - count; first >= 0; first-- {
		if g.run[len(g.run)-1].at-g.run[first].at >= span {
			return g.run[first:]
		}
	}
	return nil
}

func (g *gauge) shiftTo(proof []timed) {
	slices.SortFunc(proof, byDelay)
	if !g.rising && g.count < youngSamples { // what came before may all have been an outage
		g.spread.clear()
		g.run = append(g.run[:0], proof...)
		return
	}
	level := proof[len(proof)/2]
	g.swings.note(level, g.rising)
	g.shift(level.delay - g.quantile(0.5))
	g.outliers = g.outliers[:0]
	g.accept(proof...)
	g.run, g.moved = g.run[:0], true
}

func (g *gauge) outlierLimit() time.Duration {
	high := g.covering(0.01)
	if len(g.outliers) >= longEpisode { // an outage is draining, and its last samples are no more the link's than its first
		return high
	}
	// A wide spread has a long tail, and a young one has yet to see most of it.
	tail := float64(high-g.quantile(0.5)) * (0.25 + youngSamples/float64(g.count))
	return high + max(outlierMargin, time.Duration(tail))
}

// accept adds samples to the spread, and holds back the outliers.
func (g *gauge) accept(samples ...timed) {
	for _, s := range samples {
		if s.delay <= g.outlierLimit() {
			g.add(s.delay)
		} else if len(g.outliers) < maxHeld {
			g.outliers = append(g.outliers, s)
		}
	}
}

func (g *gauge) closeEpisode(now time.Duration) {
	if len(g.outliers) == 0 || now-g.outliers[0].at < episodeLength {
		return
	}
	latest := episode{at: now, excess: slices.MaxFunc(g.outliers, byDelay).delay - g.covering(0.01)}
	isAlike := func(e episode) bool { return now-e.at < episodeMemory && 3*e.excess >= 2*latest.excess }
	alike := 0
	for _, earlier := range g.episodes.all() {
		if isAlike(earlier) {
			alike++
		}
	}
	if alike >= recurrences {
		g.addOutliersAs(&latest)
		// A long one stands in for those of about its size that were dropped before the trouble was known to recur.
		for i, earlier := range g.episodes.all() {
			if len(g.outliers) >= longEpisode && isAlike(earlier) && !earlier.counted && earlier.excess < 2*latest.excess {
				g.addOutliersAs(&g.episodes.values[i])
			}
		}
	}
	g.episodes.add(latest)
	g.outliers = g.outliers[:0]
}

func (g *gauge) addOutliersAs(e *episode) {
	e.counted = true
	for _, s := range g.outliers {
		g.add(s.delay)
	}
}
