package statesync

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// longestDelay is the most that the interpolated timeline trails the host by.
const longestDelay = time.Second

// RestartPicture makes the next Draw show the prediction as it is, after a break in the timelines.
func (c *Client[W, I]) RestartPicture() { c.fader.Restart() }

// Draw returns the predicted and the interpolated world. It needs a confirmed state. A plain picture has no easing and no carrying on.
func (c *Client[W, I]) Draw(predicted, interpolated netclock.Position, isPlain bool, now time.Time) (ahead, behind W) {
	switch end := c.shownEnding(); {
	case end != nil && c.hasReached(end, interpolated, now):
		behind = *end.World
	case c.isEmpty():
		behind = *c.newest.World
	case isPlain || c.rules.Blend == nil:
		behind = *c.seenAt(interpolated)
	default:
		behind = c.snapshots.At(interpolated)
	}
	switch {
	case c.match.Hello.Watches:
		return behind, behind
	case isPlain:
		return c.predictedAt(predicted), behind
	}
	return c.fader.Draw(predicted, now), behind
}

// hasReached reports whether the interpolated timeline has played on to a match's last tick, or cannot.
func (c *Client[W, I]) hasReached(end *ending[W, I], at netclock.Position, now time.Time) bool {
	isCutOff := end.moment.Match != c.predictor.runner.Match || c.newest == nil || c.isEmpty()
	return isCutOff || at.Float() >= float64(end.Tick) || now.Sub(end.arrivedAt) > longestDelay
}

// isEmpty is for the time between a jump and the next snapshot that fits it.
func (c *Client[W, I]) isEmpty() bool { return c.history.At(c.newest.Tick) == nil }

// seenAt returns what the snapshots have at a position.
func (c *Client[W, I]) seenAt(at netclock.Position) *W {
	from, to, factor, _ := c.snapshots.Between(at)
	return new(c.fader.Blend.Between(&from, &to, factor))
}

// predictedAt returns the predicted path at a position.
func (c *Client[W, I]) predictedAt(at netclock.Position) W {
	if end := c.shownEnding(); end != nil {
		return *end.World
	}
	from, to, factor, _ := c.history.Between(at)
	if begun := c.predictor.begun; begun.before == to && to != nil && at.Tick >= begun.after.Tick {
		from, to, factor = to, begun.after, at.Fraction
		if at.Tick > to.Tick {
			factor = 1
		}
	}
	switch {
	case to == nil:
		return *c.newest.World
	case from == to || from == nil:
		return *to.World
	}
	return c.fader.Blend.Between(from.World, to.World, factor)
}
