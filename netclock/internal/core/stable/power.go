// Package stable computes functions to the same bits on every processor. It uses only operations that IEEE 754
// defines exactly, and wraps in float64() each product that is added to, which forbids a fused multiply-add.
package stable

import (
	"math"
	"slices"
)

// ln2High has so few bits that its product with any exponent is exact.
const (
	ln2High = 0x1.62e42fep-1
	ln2Low  = math.Ln2 - ln2High
)

// series returns the sum of terms[i] times x to the power of i.
func series(x float64, terms []float64) (sum float64) {
	for _, term := range slices.Backward(terms) {
		sum = float64(sum*x) + term
	}
	return sum
}

// expTerms are 1/n!, and oddTerms 1/(2n+1).
var expTerms, oddTerms = func() (exp, odd [18]float64) {
	factorial := 1.0
	for n := range exp {
		factorial *= float64(max(n, 1))
		exp[n], odd[n] = 1/factorial, 1/float64(2*n+1)
	}
	return exp, odd
}()

// Exp returns e to the power of x.
func Exp(x float64) float64 {
	const beyondRange = 750
	switch {
	case math.IsNaN(x):
		return math.NaN()
	case x > beyondRange:
		return math.Inf(1)
	case x < -beyondRange:
		return 0
	}
	doublings := math.Round(x / math.Ln2)
	rest := x - float64(doublings*ln2High) - float64(doublings*ln2Low)
	return math.Ldexp(series(rest, expTerms[:14]), int(doublings))
}

// Log returns the natural logarithm.
func Log(x float64) float64 {
	switch {
	case math.IsNaN(x) || x < 0:
		return math.NaN()
	case x == 0:
		return math.Inf(-1)
	case math.IsInf(x, 1):
		return x
	}
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = float64(2*fraction), exponent-1
	}
	ratio := (fraction - 1) / (fraction + 1)
	rest := float64(2 * ratio * series(ratio*ratio, oddTerms[:11]))
	return float64(float64(exponent)*ln2High) + (rest + float64(float64(exponent)*ln2Low))
}

// Pow returns x to the power of y.
func Pow(x, y float64) float64 {
	whole, fraction := math.Modf(y)
	switch {
	case y == 0 || x == 1:
		return 1
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	case x == 0 || math.IsInf(x, 0) || math.IsInf(y, 0):
		return math.Pow(x, y) // exactly 0, 1 or infinite
	case x < 0 && fraction != 0:
		return math.NaN()
	case y < 0:
		return 1 / Pow(x, -y)
	}
	power := 1.0
	if fraction != 0 {
		power = Exp(float64(fraction * Log(x)))
	}
	for ; whole > 0; whole = math.Floor(whole / 2) {
		if math.Mod(whole, 2) == 1 {
			power *= x
		}
		x *= x
	}
	return float64(power)
}
