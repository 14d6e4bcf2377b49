package estimator

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/shapes"
)

func TestDelaysWithNoSharpFloorAndQueuesBothWays(t *testing.T) {
	for name, limit := range map[string]float64{"bell": 2, "skewed": 3.3, "swell": 2} {
		var errs []float64
		for seed := range uint64(100) { // the worst hundredth of ten seeds is mostly one seed's
			w, link := newWorld(seed), shapes.Named[name](100+seed)
			w.extra = func(d int) float64 {
				delay := link(w.now)[d]
				if math.IsNaN(delay) {
					return 1 // as good as lost
				}
				return delay - 15e-3
			}
			w.run(20)
			w.run(160)
			errs = append(errs, w.errs...)
		}
		slices.Sort(errs)
		if p99 := errs[len(errs)*99/100]; p99 > limit {
			t.Errorf("%s: p99 %.2f ms, target %v", name, p99, limit)
		}
		if rare := errs[len(errs)*999/1000]; rare > 1.5*limit {
			t.Errorf("%s: p99.9 %.2f ms, so some tens of seeds would miss the target of %v", name, rare, limit)
		}
	}
}

func TestTheBoundHoldsWhicheverClockIsCoarse(t *testing.T) {
	const step = 15600 * time.Microsecond
	for name, steps := range map[string][2]time.Duration{"host": {0, step}, "client": {step, 0}, "both": {step, step}} {
		var e Estimator
		w, outside, total := newWorld(8), 0, 0
		for ping := range 600 {
			sent := w.now
			arrived := sent + 1e-3 + w.jitter(0.1e-3)
			received := arrived + 1e-3 + w.jitter(0.1e-3)
			if e.Add(Sample{duration(sent).Truncate(steps[0]), duration(received).Truncate(steps[0]), w.host(arrived).Truncate(steps[1])}) {
				t.Errorf("%s: ping %d is taken for a step", name, ping)
			}
			if w.now += 6e-3; ping < 15 { // the burst of a join
				continue
			}
			w.now = sent + 0.25
			for frame := received; frame < w.now; frame += 1.0 / 60 {
				local := duration(frame).Truncate(steps[0])
				reading := e.Estimate().At(local)
				if total++; (reading - w.host(frame).Truncate(steps[1])).Abs() > e.Estimate().Bound(local, reading) {
					outside++
				}
			}
		}
		if outside > 0 {
			t.Errorf("%s: %d of %d frames are outside the bound", name, outside, total)
		}
	}
}
