package estimator

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// A world feeds an estimator four pings a second. Its times are in seconds.
type world struct {
	Estimator
	random       *rand.Rand
	now, stepped float64
	steps        int
	errs         []float64
	outside      int
	// extra is the delay of each direction above a floor of 15 ms.
	extra func(direction int) float64
}

func newWorld(seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 7))}
	w.extra = func(int) float64 { return w.jitter(2e-3) }
	return w
}

func (w *world) jitter(mean float64) float64 { return w.random.ExpFloat64() * mean }

func duration(seconds float64) time.Duration { return time.Duration(seconds * 1e9) }

// host runs 73 ppm slow, and its crystal wanders by 1 ppm over ten minutes.
func (w *world) host(local float64) time.Duration {
	return duration(1e5 + w.stepped + local*(1-73e-6) + 1e-4*math.Sin(local/100))
}

func (w *world) ping() Sample {
	arrived := w.now + 15e-3 + w.extra(up)
	return Sample{duration(w.now), duration(arrived + 15e-3 + w.extra(down)), w.host(arrived)}
}

// run returns the p99 and the worst of the errors on the way, in ms.
func (w *world) run(seconds float64) (p99, worst float64) {
	w.errs = w.errs[:0]
	for end := w.now + seconds; w.now < end; w.now += 0.25 {
		s := w.ping()
		if w.Add(s) {
			w.steps++
		}
		reading := w.Estimate().At(s.Received)
		err := (reading - w.host(s.Received.Seconds())).Abs()
		if w.errs = append(w.errs, err.Seconds()*1e3); err > w.Estimate().Bound(s.Received, reading) {
			w.outside++
		}
	}
	slices.Sort(w.errs)
	return w.errs[len(w.errs)*99/100], w.errs[len(w.errs)-1]
}

func TestQueuesOfEveryShapeAreCoastedThrough(t *testing.T) {
	sawtooth := func(w *world, period float64) float64 { return math.Mod(w.now, period) / period }
	for name, queue := range map[string]func(w *world) float64{
		"flat":           func(*world) float64 { return 0.2 },
		"small":          func(*world) float64 { return 8e-3 },
		"sawtooth":       func(w *world) float64 { return 0.03 + 0.2*sawtooth(w, 7.3) },
		"slowly growing": func(w *world) float64 { return (w.now - 20) * 200e-6 },
		"noisy":          func(w *world) float64 { return 0.02 + w.jitter(0.05) + w.jitter(0.05) },
		"wavering":       func(w *world) float64 { return 0.05 + 0.04*math.Sin(w.now/9) },
	} {
		for _, shares := range [][2]float64{{1, 0}, {0, 1}, {1, 0.3}} {
			bothWays := shares[up]*shares[down] > 0
			if name == "slowly growing" && bothWays {
				continue // two floors that tilt by different amounts are a change of drift, for all that anyone can see
			}
			for seed := range uint64(3) {
				w := newWorld(seed)
				w.run(20)
				w.extra = func(d int) float64 { return w.jitter(2e-3) + shares[d]*queue(w) }
				limit := 1.0
				if bothWays || name == "slowly growing" {
					limit = 4 // no floor is plainly the clean one
				}
				if _, worst := w.run(240); worst > limit || w.steps > 0 || w.outside > 0 {
					t.Errorf("%s, shares %v, seed %d: %.2f ms off, %d steps, %d outside the bound", name, shares, seed, worst, w.steps, w.outside)
				}
			}
		}
	}
}

func TestANewDriftIsFoundOnALongerRoute(t *testing.T) {
	for _, change := range []float64{100e-6, -100e-6} {
		for seed := range uint64(5) {
			w := newWorld(seed)
			w.run(60)
			w.extra = func(int) float64 {
				w.stepped = change * (w.now - 60)
				return w.jitter(2e-3) + 0.05
			}
			if _, worst := w.run(60); worst > 3 {
				t.Errorf("a change of %v, seed %d: %.2f ms off", change, seed, worst)
			}
		}
	}
}

func TestAQueueAtTheJoinIsForgottenOnceItDrains(t *testing.T) {
	for direction := range 2 {
		w := newWorld(1)
		w.extra = func(d int) float64 {
			if d == direction && math.Mod(w.now, 120) < 30 {
				return w.jitter(2e-3) + 0.1
			}
			return w.jitter(2e-3)
		}
		w.run(45)
		if _, worst := w.run(300); worst > 0.5 || w.outside > 0 {
			t.Errorf("%.2f ms off, %d outside the bound", worst, w.outside)
		}
	}
}

func TestHoursOfPlayStayAsAccurate(t *testing.T) {
	w := newWorld(2)
	w.run(3000)
	if p99, _ := w.run(600); p99 > 0.12 {
		t.Errorf("p99 %.3f ms", p99)
	}
}

func TestAStepOfAnySizeIsFollowed(t *testing.T) {
	for step, within := range map[float64]float64{1e-3: 50, 10e-3: 8, -25e-3: 4, 0.1: 1, -3600: 1} {
		for seed := range uint64(5) {
			w := newWorld(seed)
			w.run(70)
			w.stepped = step
			w.run(within + 15)
			if _, worst := w.run(60); worst > 0.3 {
				t.Errorf("a step of %v s, seed %d: %.2f ms off after %d steps", step, seed, worst, w.steps)
			}
		}
	}
}

func TestAWildStampMovesNothing(t *testing.T) {
	w := newWorld(3)
	w.run(30)
	for _, off := range []time.Duration{time.Hour, -time.Hour, time.Second, -time.Second} {
		s := w.ping()
		s.Host += off
		w.Add(s)
		if _, worst := w.run(5); worst > 0.3 || w.steps > 0 {
			t.Errorf("a stamp %v off: %.2f ms off, %d steps", off, worst, w.steps)
		}
	}
}

func TestALopsidedRouteIsOutvotedByTwoThatAgree(t *testing.T) {
	w := newWorld(4)
	for _, floors := range [][2]float64{{0.04, 0.04}, {0.01, 0.04}, {0.06, 0.06}} {
		w.extra = func(d int) float64 { return floors[d] + w.jitter(1e-3) }
		w.run(12)
	}
	if _, worst := w.run(20); worst > 1 {
		t.Errorf("%.2f ms off", worst)
	}
}

func TestASampleAllocatesNothing(t *testing.T) {
	w := newWorld(5)
	if n := testing.AllocsPerRun(1, func() { w.run(100) }); n != 0 {
		t.Errorf("%v allocations in 400 samples", n)
	}
}

// BenchmarkAdd reports the mean sample, and the mean of the dearest kind, as shares of a 60 Hz frame.
func BenchmarkAdd(b *testing.B) {
	w := newWorld(6)
	w.run(100)
	var seconds, counts [3]float64 // of the samples that lead to a fit, to a search for a turn, and to neither
	for b.Loop() {
		w.now += 0.25
		s, start := w.ping(), time.Now()
		w.Add(s)
		kind := min(w.history.open.count, 2)
		seconds[kind] += time.Since(start).Seconds()
		counts[kind]++
	}
	for i := range seconds {
		seconds[i] /= max(counts[i], 1)
	}
	b.ReportMetric(100*60*b.Elapsed().Seconds()/float64(b.N), "%frame")
	b.ReportMetric(100*60*slices.Max(seconds[:]), "%frame-dearest")
}
