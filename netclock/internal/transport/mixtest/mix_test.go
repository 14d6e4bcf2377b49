// Package mixtest_test mixes the library's features at random, over real QUIC in virtual time.
//
// A seed fixes the actions, but not the order of goroutines or QUIC's own random numbers,
// so a failure may take a few runs to come back.
//
// To add a feature, give it a row in actions, or a setting in newPeer. To add a contract, write a
// function that watches one peer, and list it in contracts.
package mixtest_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
)

const defaultSeeds, shortSeeds = 8, 2

var (
	oneSeed   = flag.Uint64("mix.seed", 0, "run this seed alone, and log its actions")
	seedCount = flag.Uint64("mix.seeds", 0, "run the seeds from 1 to this one")
	length    = flag.Duration("mix.length", 40*time.Second, "the simulated time for which each seed takes actions")
)

func TestMain(m *testing.M) {
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	goleak.VerifyTestMain(m)
}

func TestFeaturesMix(t *testing.T) {
	first, last := uint64(1), uint64(defaultSeeds)
	switch {
	case *oneSeed != 0:
		first, last = *oneSeed, *oneSeed
	case *seedCount != 0:
		last = *seedCount
	case testing.Short():
		last = shortSeeds
	}
	happened := map[string]int{}
	seedsRun := 0
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			seedsRun++
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, seed, happened)
				w.mix(*length)
				w.calmDown()
			})
		})
	}
	if seedsRun >= defaultSeeds && !t.Failed() {
		checkCoverage(t, happened)
	}
}

// checkCoverage fails if an action was never taken, or none was taken in some handler.
func checkCoverage(t *testing.T, happened map[string]int) {
	t.Log(happened)
	for _, a := range slices.Concat(actions, handovers) {
		if happened[a.name] == 0 {
			t.Errorf("no seed took the action %q", a.name)
		}
	}
	for _, at := range handlers {
		if happened[string(at)] == 0 {
			t.Errorf("no seed took an action in %s", at)
		}
	}
}
