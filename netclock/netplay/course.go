package netplay

import (
	"math"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
)

// A course is a client's states of consecutive ticks, with inputs alone: the confirmed ones that Draw still needs, and then the predicted.
type course[W, I any] struct {
	runner    *runner[W, I]
	inPlace   bool // it has one frame, which each tick changes
	frames    []*frame[W, I]
	confirmed netclock.Tick
}

func (c *course[W, I]) restart(from state[W, I]) {
	c.frames, c.confirmed = []*frame[W, I]{{state: from}}, from.tick
}

func (c *course[W, I]) newest() *frame[W, I] { return c.frames[len(c.frames)-1] }

// at returns nil for a tick that it lacks.
func (c *course[W, I]) at(tick netclock.Tick) *frame[W, I] {
	if len(c.frames) == 0 || tick < c.frames[0].tick || tick > c.newest().tick {
		return nil
	}
	return c.frames[tick-c.frames[0].tick]
}

// hasRun reports whether a tick was predicted with the very same turn.
func (c *course[W, I]) hasRun(t Turn[I]) bool {
	f := c.at(t.Tick)
	if f == nil || len(t.commands) > 0 || !samePlayers(f.players, t.Players) {
		return false
	}
	for i := range f.players {
		if !f.players[i].hasSameInput(&t.Players[i]) {
			return false
		}
	}
	return true
}

// run replaces the frames from the turn's tick on.
func (c *course[W, I]) run(t Turn[I]) (err error) {
	before := c.at(t.Tick - 1)
	f := before
	if c.inPlace {
		err = c.runner.run(&f.world, t)
	} else {
		f = &frame[W, I]{}
		err = c.runner.runFrom(&before.world, &f.world, t)
		c.frames = append(slices.Delete(c.frames, int(t.Tick-c.frames[0].tick), len(c.frames)), f)
	}
	f.tick, f.players, f.effects = t.Tick, slices.Clone(t.Players), slices.Clone(c.runner.context.effects)
	return err
}

// dropBefore keeps the confirmed tick in any case.
func (c *course[W, I]) dropBefore(tick netclock.Tick) {
	c.frames = slices.Delete(c.frames, 0, int(max(min(tick, c.confirmed)-c.frames[0].tick, 0)))
}

// worldAt returns the world at a position, or the nearest that there is.
func (c *course[W, I]) worldAt(p netclock.Position) W {
	from, to := c.at(p.Tick-1), c.at(p.Tick)
	switch blend := c.runner.rules.Blend; {
	case p.Tick > c.newest().tick:
		return c.newest().world
	case to == nil:
		return c.frames[0].world
	case from == nil || blend == nil || p.Fraction == 1:
		return to.world
	default:
		return blend(from.world, to.world, p.Fraction)
	}
}

func positionAt(ticks float64) netclock.Position {
	whole := math.Ceil(ticks)
	return netclock.Position{Tick: netclock.Tick(whole), Fraction: 1 - (whole - ticks)}
}
