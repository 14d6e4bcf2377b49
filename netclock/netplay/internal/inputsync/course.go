package inputsync

import (
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
)

// A frame is a client's state at one tick.
type frame[W, I any] struct {
	match.State[W, I]
	effects effect.Batch
}

// A course is a client's states of consecutive ticks: the confirmed ones that Draw still needs, and then the predicted.
type course[W, I any] struct {
	runner    match.Runner[W, I]
	inPlace   bool // it has one frame, which each tick changes
	frames    []*frame[W, I]
	confirmed netclock.Tick
}

func (c *course[W, I]) restart(from match.State[W, I]) {
	c.frames, c.confirmed = []*frame[W, I]{{State: from}}, from.Tick
}

func (c *course[W, I]) newest() *frame[W, I] { return c.frames[len(c.frames)-1] }

// at returns nil for a tick that it lacks.
func (c *course[W, I]) at(tick netclock.Tick) *frame[W, I] {
	if len(c.frames) == 0 || tick < c.frames[0].Tick || tick > c.newest().Tick {
		return nil
	}
	return c.frames[tick-c.frames[0].Tick]
}

// hasRun reports whether a tick was predicted with the very same turn.
func (c *course[W, I]) hasRun(t *turn.Turn[I]) bool {
	f := c.at(t.Tick)
	if f == nil || len(t.Commands) > 0 || !turn.SamePeople(f.Players, t.Players) {
		return false
	}
	for i := range f.Players {
		if !f.Players[i].Equal(&t.Players[i].Action) {
			return false
		}
	}
	return true
}

// run replaces the frames from the turn's tick on.
func (c *course[W, I]) run(t *turn.Turn[I]) (err error) {
	before := c.at(t.Tick - 1)
	f := before
	var result match.Result
	if c.inPlace {
		result, err = c.runner.Run(f.World, t)
	} else {
		f = &frame[W, I]{State: match.State[W, I]{World: new(W)}}
		result, err = c.runner.RunFrom(before.World, f.World, t)
		c.frames = append(slices.Delete(c.frames, int(t.Tick-c.frames[0].Tick), len(c.frames)), f)
	}
	f.Tick, f.Players, f.effects, f.Ran = t.Tick, slices.Clone(t.Players), result.Batch, before.Ran.After(t.Commands)
	return err
}

// dropBefore keeps the confirmed tick in any case.
func (c *course[W, I]) dropBefore(tick netclock.Tick) {
	c.frames = slices.Delete(c.frames, 0, int(max(min(tick, c.confirmed)-c.frames[0].Tick, 0)))
}

func (f *frame[W, I]) still() picture.Still[W] { return picture.Still[W]{World: f.World, Tick: f.Tick} }

// spanAt returns the place of a position, or the nearest that there is.
func (c *course[W, I]) spanAt(p netclock.Position) picture.Span[W] {
	switch from, to := c.at(p.Tick-1), c.at(p.Tick); {
	case p.Tick > c.newest().Tick:
		return picture.Whole(c.newest().still())
	case to == nil:
		return picture.Whole(c.frames[0].still())
	case from == nil:
		return picture.Whole(to.still())
	default:
		return picture.Span[W]{From: from.still(), To: to.still(), Factor: p.Fraction}
	}
}
