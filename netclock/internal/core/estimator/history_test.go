package estimator

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestAQueueThatOutlastsTheHistoryIsCoastedThrough(t *testing.T) {
	for _, queues := range [][2]float64{{0.05, 0}, {0.05, 0.05}, {0.05, 0.015}} {
		w := newWorld(9)
		w.run(100)
		w.extra = func(d int) float64 { return w.jitter(2e-3) + queues[d] }
		if _, worst := w.run(3 * historyLength); worst > 1 || w.outside > 0 {
			t.Errorf("queues of %v s: %.2f ms off, %d outside the bound", queues, worst, w.outside)
		}
	}
}

func TestAChangeOfDriftOfAnySizeSettlesWithinAMinute(t *testing.T) {
	for _, change := range []float64{23e-6, -42e-6, 78e-6, -131e-6, 210e-6} {
		for seed := range uint64(4) {
			w := newWorld(seed)
			w.run(90)
			w.extra = func(int) float64 {
				w.stepped = change * (w.now - 90)
				return w.jitter(2e-3)
			}
			_, worst := w.run(60)
			if _, settled := w.run(60); worst > 3 || settled > 0.25 {
				t.Errorf("a change of %v, seed %d: %.2f ms off, and %.2f after a minute", change, seed, worst, settled)
			}
		}
	}
}

func TestASilenceIsNotTakenForAChangeOfDrift(t *testing.T) {
	for seed := range uint64(30) {
		w := newWorld(seed)
		w.run(60 + float64(seed))
		w.now += 60
		if _, worst := w.run(20); worst > 1 {
			t.Errorf("seed %d: %.2f ms off", seed, worst)
		}
	}
}

func TestRarePingsAndLongSilencesKeepTheClock(t *testing.T) {
	for _, gap := range []float64{2, 10, 60, 2 * turnAge} {
		w := newWorld(10)
		w.run(30)
		for range 100 {
			w.now += gap
			if _, worst := w.run(0.25); worst > 2 || w.outside > 0 || w.steps > 0 {
				t.Fatalf("a ping every %v s, at %.0f s: %.2f ms off, %d outside the bound, %d steps", gap, w.now, worst, w.outside, w.steps)
			}
		}
	}
}

func TestAnySamplesLeaveAFiniteEstimateAndBoundedMemory(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 11))
		upTo := func(most time.Duration) time.Duration {
			return time.Duration(math.Pow(float64(most), random.Float64()))
		}
		var e Estimator
		var now, step time.Duration
		longestGap, longestDelay, stepChance := upTo(time.Hour)+time.Second, upTo(time.Minute), random.Float64()/20
		for range 400 {
			if random.Float64() < stepChance {
				step = upTo(1e5*time.Hour) * time.Duration(2*random.IntN(2)-1)
			}
			sent := now + time.Duration(random.Int64N(int64(longestGap)))
			arrived := sent + upTo(longestDelay)
			now = arrived + upTo(longestDelay)
			e.Add(Sample{sent, now, arrived + step})
			estimate := e.Estimate()
			if drifts := estimate.Drift + estimate.Earliest.Drift + estimate.Latest.Drift; !(math.Abs(drifts) < 1) || math.IsNaN(e.history.steady.y) {
				t.Fatalf("seed %d: %+v", seed, estimate)
			}
			if n := len(e.history.blocks); n > mostBlocks {
				t.Fatalf("seed %d: %d blocks", seed, n)
			}
		}
	}
}

func TestAStepIsFollowedThoughTheRouteChangesWithIt(t *testing.T) {
	for _, step := range []float64{58e-3, -58e-3, 70e-3} {
		for _, age := range []float64{2, 5, 70} {
			w := newWorld(12)
			w.run(age)
			w.stepped = step
			w.extra = func(int) float64 { return w.jitter(2e-3) + 15e-3 }
			w.run(15)
			if _, worst := w.run(60); worst > 1 {
				t.Errorf("a step of %v s at %v s: %.2f ms off", step, age, worst)
			}
		}
	}
}
