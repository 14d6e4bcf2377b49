package statesync

import (
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// correct has the prediction go on from a snapshot, unless it has foreseen that.
func (c *Client[W, I]) correct(f *Frame[W, I], isLast bool, now match.Now) {
	if c.newest != nil && f.Tick < c.newest.Tick && !c.isEmpty() { // a newer one has overtaken it
		return
	}
	predicted := c.history.At(f.Tick)
	// On a fast link the host answers within the tick that is being drawn.
	isBegun := predicted != nil && predicted == c.predictor.begun.before && predicted.Tick < f.Tick
	if isBegun {
		predicted = c.predictor.begun.after
	}
	if c.drifter != nil {
		c.lesson = c.lessonOf(predicted, f, now)
	}
	if predicted != nil && predicted.Tick == f.Tick && !predicted.hasSkipped {
		if c.rules.Plan.AreEqual(predicted.World, f.World) {
			f.World = predicted.World // so that the picture sees no correction
			if !isLast && !isBegun && !c.owesReplay && c.goOnAlike(predicted, f) {
				return
			}
		}
	}
	c.history.Restore(f.Tick, f)
	c.owesReplay = true
}

func (c *Client[W, I]) goOnAlike(predicted, truth *Frame[W, I]) bool {
	return predicted.lateTaps.IsEmpty() && truth.lateTaps.IsEmpty() && slices.EqualFunc(predicted.Players, truth.Players, func(a, b turn.Player[I]) bool {
		return a.Person == b.Person && (a.ID == c.match.Me || a.Equal(&b.Action))
	})
}

// takeHints has the prediction run again from the first tick that it has guessed wrong.
func (c *Client[W, I]) takeHints(r *wire.Reader) {
	if netclock.MatchID(r.Fixed(8)) != c.predictor.runner.Match || c.newest == nil {
		return
	}
	for len(r.Rest) > 0 && r.Err() == nil {
		h, isNews := c.predictor.hints.read(r, c.newest.Tick, c.match.Me, c.rules.Legal)
		before := c.history.At(h.tick - 1)
		if !isNews || before == nil {
			continue
		}
		if i, plays := turn.Find(before.Players, h.seat); !plays || before.Players[i].Equal(&h.action) {
			continue
		}
		if begun := &c.predictor.begun; begun.after != nil && begun.after.Tick == h.tick {
			begun.isStale = true
		}
		if c.history.At(h.tick).Tick == h.tick {
			c.owesReplay = c.timelines.Replay(h.tick-1) || c.owesReplay
		}
	}
}
