package statesync

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
)

const (
	// Where inputs are hidden, what Step has not foreseen is carried on for as long as an input would be repeated.
	longestDrift = 500 * time.Millisecond
	// On a fast link a snapshot may come up to mostEarly ticks before its prediction.
	mostEarly = 4
)

// A lesson is what had been predicted for the newest snapshot, from one so many ticks before.
type lesson[W any] struct {
	predicted *W
	ticks     netclock.Tick
}

// lessonOf is given the last prediction up to a snapshot's tick. With none, there is nothing that Step has failed to foresee.
func (c *Client[W, I]) lessonOf(predicted, truth *Frame[W, I], now match.Now) lesson[W] {
	for predicted != nil && predicted.Tick < truth.Tick && truth.Tick-predicted.Tick <= mostEarly {
		predicted, _ = c.predictor.predict(predicted, predicted.Tick+1, c.timelines.Own(predicted.Tick+1), now) // the next Step has the error again
	}
	if predicted == nil || predicted.Tick != truth.Tick || predicted.hasSkipped {
		return lesson[W]{truth.World, 1}
	}
	return lesson[W]{predicted.World, max(min(predicted.ahead, truth.Tick-c.learntAt), 1)}
}

// learn ends a frame. If that has had several snapshots, they may all have been predicted from the same one, so only the last counts.
func (c *Client[W, I]) learn() {
	if c.lesson.predicted != nil {
		c.drifter.Learn(c.lesson.predicted, c.newest.still(), c.lesson.ticks, c.predictor.runner.Rate.Ticks(longestDrift))
		c.lesson, c.learntAt = lesson[W]{}, c.newest.Tick
	}
}
