// Package picture blends and eases worlds for Draw.
package picture

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
)

// A Still is the world at the end of a tick. It never changes, so the pointer tells one from another.
type Still[W any] struct {
	World *W
	Tick  netclock.Tick
}

// A Span is a place on a path: a factor of the way from one world to another, or on past that.
type Span[W any] struct {
	From, To Still[W]
	Factor   float64
}

// Whole returns the span that is one world.
func Whole[W any](s Still[W]) Span[W] { return Span[W]{s, s, 1} }

// Between returns a span for Style.Between, which needs no ticks.
func Between[W any](from, to *W, factor float64) Span[W] {
	return Span[W]{Still[W]{World: from}, Still[W]{World: to}, factor}
}

const rounding = 1e-9

func (s Span[W]) ticks() float64 { return float64(max(s.To.Tick-s.From.Tick, 1)) }

func (s Span[W]) isWhole() bool {
	return s.From.World == s.To.World || math.Abs(s.Factor-1) < rounding
}

func (s Span[W]) isSame(other Span[W]) bool {
	return s.To.World == other.To.World &&
		((s.isWhole() && other.isWhole()) || (s.From.World == other.From.World && math.Abs(s.Factor-other.Factor) < rounding))
}

// A Path returns its place at a position, by all that is known now.
type Path[W any] func(netclock.Position) Span[W]

// PositionAt returns the position of an instant that is counted in ticks.
func PositionAt(ticks float64) netclock.Position {
	whole := math.Ceil(ticks)
	return netclock.Position{Tick: netclock.Tick(whole), Fraction: 1 - (whole - ticks)}
}

// An Artist draws a path, and hides its corrections: each is found by asking where the last Draw is on the path now.
type Artist[W any] interface {
	// Draw returns a world that is valid until the next call.
	Draw(at netclock.Position, now time.Time) W
	// Restart makes the next Draw show the path as it is.
	Restart()
}

// A Style is how a game's worlds are blended: by its Blend, by its tags, or not at all. It is for one goroutine.
type Style[W any] struct {
	Blend func(from, to W, factor float64) W
	Plan  plan.Plan[W]

	from, to plan.Pose
	leg      leg
}

// Moves is false if things are drawn in whole ticks.
func (s *Style[W]) Moves() bool { return s.Blend != nil || s.Plan.Glides() }

// NewArtist returns one for the present.
func (s *Style[W]) NewArtist(path Path[W]) Artist[W] {
	if s.Plan.Glides() {
		return NewPainter(s.Plan, path, false)
	}
	return &fader[W]{blend: s.Blend, path: path}
}

// Between returns the world at a span, with no easing. It may share memory with the span's.
func (s *Style[W]) Between(span Span[W]) *W {
	switch {
	case !s.Moves() || span.isWhole():
		return span.To.World
	case s.Blend != nil:
		return new(s.Blend(*span.From.World, *span.To.World, span.Factor))
	}
	world := new(W)
	if s.Plan.CopyAll(nil, world, span.To.World) != nil { // that is reported where the state is sent
		return span.To.World
	}
	s.Plan.Pose(&s.from, span.From.World)
	s.Plan.Pose(&s.to, world)
	s.leg.set(&s.from, &s.to)
	s.leg.glide(span.Factor)
	s.to.Commit()
	return world
}
