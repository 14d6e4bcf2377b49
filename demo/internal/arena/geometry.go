// Package arena holds the rules of the demo's game. It knows nothing of links or screens.
//
// Ships collect gems and shoot each other, and keep clear of a turning beam and three mines.
// So that every processor gets the same bits, it uses stablemath, and wraps in float64() each product that is added to.
package arena

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/stablemath"
)

// The arena's size, in px.
const (
	Width  = 620
	Height = 470
)

// A Vec is a point or a direction.
type Vec struct{ X, Y float64 }

// Center is the middle of the arena.
var Center = Vec{Width / 2, Height / 2}

// Polar returns the vector of a length at an angle.
func Polar(length, angle float64) Vec {
	sin, cos := stablemath.Sincos(angle)
	return Vec{cos, sin}.Times(length)
}

// Plus returns v + w.
func (v Vec) Plus(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Minus returns v - w.
func (v Vec) Minus(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Times returns v scaled.
func (v Vec) Times(k float64) Vec { return v.stretched(k, k) }

func (v Vec) stretched(x, y float64) Vec { return Vec{float64(v.X * x), float64(v.Y * y)} }

// Toward returns the point a share of the way to w.
func (v Vec) Toward(w Vec, share float64) Vec { return v.Plus(w.Minus(v).Times(share)) }

func (v Vec) length() float64   { return math.Sqrt(v.dot(v)) }
func (v Vec) dot(w Vec) float64 { return float64(v.X*w.X) + float64(v.Y*w.Y) }
func (v Vec) angle() float64    { return stablemath.Atan2(v.Y, v.X) }

// nearestOn returns the point from a to b that is nearest to v.
func (v Vec) nearestOn(a, b Vec) Vec {
	along, to := b.Minus(a), v.Minus(a)
	return a.Toward(b, min(max(to.dot(along)/along.dot(along), 0), 1))
}

// turn returns the short way from one angle to another.
func turn(from, to float64) float64 { return math.Remainder(to-from, 2*math.Pi) }
