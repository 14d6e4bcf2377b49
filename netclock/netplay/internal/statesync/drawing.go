package statesync

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
)

// longestDelay is the most that the interpolated timeline trails the host by.
const longestDelay = time.Second

// RestartPicture makes the next Draw show the worlds as they are, after a break in the timelines.
func (c *Client[W, I]) RestartPicture() {
	if c.present.Restart(); c.past != nil {
		c.past.restart()
	}
}

// Draw returns the predicted and the interpolated world, or the one that it has twice. It needs a confirmed state.
// A plain picture has no easing and no carrying on.
func (c *Client[W, I]) Draw(predicted, interpolated netclock.Position, isPlain bool, now time.Time) (ahead, behind W) {
	switch {
	case c.match.Hello.Watches:
		behind = c.drawPast(interpolated, isPlain, now)
		return behind, behind
	case isPlain:
		ahead = *c.rules.Style.Between(c.predictedAt(predicted))
	default:
		ahead = c.present.Draw(predicted, now)
	}
	if c.past == nil {
		return ahead, ahead
	}
	return ahead, c.drawPast(interpolated, isPlain, now)
}

func (c *Client[W, I]) drawPast(at netclock.Position, isPlain bool, now time.Time) W {
	switch end := c.shownEnding(); {
	case end != nil && c.hasReached(end, at, now):
		return *end.World
	case c.isEmpty():
		return *c.newest.World
	case isPlain:
		return *c.past.seenAt(at)
	}
	return c.past.draw(at, now)
}

// hasReached reports whether the interpolated timeline has played on to a match's last tick, or cannot.
func (c *Client[W, I]) hasReached(end *ending[W, I], at netclock.Position, now time.Time) bool {
	isCutOff := c.past == nil || end.moment.Match != c.predictor.runner.Match || c.newest == nil || c.isEmpty()
	return isCutOff || at.Float() >= float64(end.Tick) || now.Sub(end.arrivedAt) > longestDelay
}

// isEmpty is for the time between a jump and the next snapshot that fits it.
func (c *Client[W, I]) isEmpty() bool { return c.history.At(c.newest.Tick) == nil }

// predictedAt returns the predicted path at a position.
func (c *Client[W, I]) predictedAt(at netclock.Position) picture.Span[W] {
	if end := c.shownEnding(); end != nil {
		return picture.Whole(end.still())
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
		return picture.Whole(c.newest.still())
	case from == nil:
		return picture.Whole(to.still())
	}
	return picture.Span[W]{From: from.still(), To: to.still(), Factor: factor}
}
