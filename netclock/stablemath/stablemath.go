// Package stablemath has the functions of package math whose bits differ between processors, in forms that are the
// same on all. Use them in a Step that must repeat on other machines. They are good to about 14 digits.
//
// math's Sqrt, Abs, Floor, Ceil, Round, Mod and Remainder need no stand-in. A product that is added to does:
// write x + float64(a*b), or some processors round it once and others twice.
package stablemath

import (
	"math"
	"math/rand/v2"

	"github.com/ebitempo/ebitempo/netclock/internal/core/stable"
)

// Sincos returns the sine and the cosine of an angle in radians.
func Sincos(angle float64) (sin, cos float64) { return stable.Sincos(angle) }

// Sin returns the sine of an angle in radians.
func Sin(angle float64) float64 {
	sin, _ := stable.Sincos(angle)
	return sin
}

// Cos returns the cosine of an angle in radians.
func Cos(angle float64) float64 {
	_, cos := stable.Sincos(angle)
	return cos
}

// Atan2 returns the angle of the point x, y, from -Pi to Pi.
func Atan2(y, x float64) float64 { return stable.Atan2(y, x) }

// Hypot returns the length of x, y.
func Hypot(x, y float64) float64 { return stable.Hypot(x, y) }

// Exp returns e to the power of x.
func Exp(x float64) float64 { return stable.Exp(x) }

// Log returns the natural logarithm.
func Log(x float64) float64 { return stable.Log(x) }

// NormFloat64 is r.NormFloat64, whose own numbers differ between processors.
func NormFloat64(r *rand.Rand) float64 {
	radius := math.Sqrt(-2 * Log(1-r.Float64()))
	return float64(radius * Cos(float64(2*math.Pi*r.Float64())))
}

// Pow returns x to the power of y.
func Pow(x, y float64) float64 { return stable.Pow(x, y) }
