package stablemath_test

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/stablemath"
)

type function = func(a, b float64) float64

func ofFirst(f func(float64) float64) function { return func(a, _ float64) float64 { return f(a) } }

var functions = []struct {
	name         string
	ours, theirs function
	least        float64 // the size below which the error is absolute
}{
	{"Sin", ofFirst(stablemath.Sin), ofFirst(math.Sin), 1},
	{"Cos", ofFirst(stablemath.Cos), ofFirst(math.Cos), 1},
	{"Exp", ofFirst(stablemath.Exp), ofFirst(math.Exp), 1e-290},
	{"Log", ofFirst(stablemath.Log), ofFirst(math.Log), 0},
	{"Atan2", stablemath.Atan2, math.Atan2, 0},
	{"Hypot", stablemath.Hypot, math.Hypot, 0},
	{"Pow", stablemath.Pow, math.Pow, 1e-290},
	{"Damping", func(a, b float64) float64 { return netclock.PhysicsFactor(b).Damping(a) }, math.Pow, 1e-290},
}

func arguments(yield func(a, b float64) bool) {
	special := []float64{0, math.Copysign(0, -1), 1, -1, 2, -3, 0.5, math.Pi, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, a := range special {
		for _, b := range special {
			yield(a, b)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	number := func(bits int) float64 { return math.Ldexp(float64(random.Int64N(1<<53)-1<<52), random.IntN(bits+8)-60) }
	for range 20_000 {
		yield(number(9), number(5))
	}
}

func TestEachFunctionAgreesWithPackageMath(t *testing.T) {
	for _, f := range functions {
		for a, b := range arguments {
			got, want := f.ours(a, b), f.theirs(a, b)
			isSame := got == want || (math.IsNaN(got) && math.IsNaN(want))
			if !isSame && !(math.Abs(got-want) <= 1e-14*max(math.Abs(want), f.least)) {
				t.Fatalf("%s(%v, %v) is %v, want %v", f.name, a, b, got, want)
			}
		}
	}
}

// .ci/processors runs this on each processor.
func TestTheBitsAreTheSameOnEveryProcessor(t *testing.T) {
	hash := fnv.New64a()
	for _, f := range functions {
		for a, b := range arguments {
			_ = binary.Write(hash, binary.BigEndian, f.ours(a, b)) // a hash never fails
		}
	}
	if got, want := hash.Sum64(), uint64(0x8c4ac97e6d3c850f); got != want {
		t.Errorf("the results hash to %#x, want %#x", got, want)
	}
}

func TestNormalNumbersHaveTheirSpreadAndTheSameBitsEverywhere(t *testing.T) {
	const count = 100_000
	random := rand.New(rand.NewPCG(1, 2))
	var sum, squares, beyondTwo float64
	var bits uint64
	for range count {
		x := stablemath.NormFloat64(random)
		if sum, squares, bits = sum+x, squares+x*x, 31*bits+math.Float64bits(x); math.Abs(x) > 2 {
			beyondTwo++
		}
	}
	if math.Abs(sum/count) > 0.01 || math.Abs(squares/count-1) > 0.02 || math.Abs(beyondTwo/count-0.0455) > 0.003 || bits != 0xdc3be74087bf9348 {
		t.Errorf("the mean is %v, the variance %v, the share beyond 2 %v, and the bits %#x", sum/count, squares/count, beyondTwo/count, bits)
	}
}
