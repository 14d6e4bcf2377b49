package picture

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock"
)

// A Blend is a game's Rules.Blend, or nil.
type Blend[W any] func(from, to W, factor float64) W

// Between returns the world a factor of the way from one to another. With no Blend, things move in whole ticks.
func (blend Blend[W]) Between(from, to *W, factor float64) W {
	if blend == nil {
		return *to
	}
	return blend(*from, *to, factor)
}

// PositionAt returns the position of an instant that is counted in ticks.
func PositionAt(ticks float64) netclock.Position {
	whole := math.Ceil(ticks)
	return netclock.Position{Tick: netclock.Tick(whole), Fraction: 1 - (whole - ticks)}
}
