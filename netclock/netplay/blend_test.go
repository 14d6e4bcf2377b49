package netplay_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/netplay"
)

type paired struct{ id, was int }

func pairUpThings(from, to []paired) []paired {
	return netplay.Pair(from, to, func(p paired) int { return p.id }, func(from, to paired) paired { return paired{to.id, from.id} })
}

func TestPairFindsEachThingWhereverItHasMoved(t *testing.T) {
	t.Parallel()
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 1))
		var from []paired
		for id := range r.IntN(300) {
			from = append(from, paired{id: id + 1})
		}
		to := slices.Clone(from)
		for change := range r.IntN(1 << r.IntN(9)) {
			switch at, last := r.IntN(len(to)+1), len(to)-1; {
			case at > last || r.IntN(4) == 0:
				to = slices.Insert(to, at, paired{id: 1000 + change})
			case r.IntN(2) == 0:
				to = slices.Delete(to, at, min(at+1+r.IntN(50)*r.IntN(2), last+1))
			default:
				to[at], to[last] = to[last], to[at]
			}
		}
		for i, got := range pairUpThings(from, to) {
			if isOld := got.id < 1000; got.id != to[i].id || (isOld && got.was != got.id) || (!isOld && got.was != 0) {
				t.Fatalf("seed %d: thing %d came out as %+v", seed, to[i].id, got)
			}
		}
	}
}

func TestPairMakesNoMapWhileThingsKeepTheirOrder(t *testing.T) {
	var from, to []paired
	for id := range 1020 {
		if from = append(from, paired{id: id}); id%90 != 0 {
			to = append(to, paired{id: id})
		}
	}
	if allocations := testing.AllocsPerRun(5, func() { pairUpThings(from[:1000], to) }); allocations > 1 {
		t.Errorf("%v allocations", allocations)
	}
}
