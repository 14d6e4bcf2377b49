// Package ease is the one rule by which the error of a correction closes: at a steady speed, in a quarter of a second.
package ease

import "time"

const (
	// Time is how long an error takes to close.
	Time = 250 * time.Millisecond
	// A thing that is not the player's own catches up by at most this share of its speed, since
	// a change of speed is all that gives it away. It still takes no longer than slowestCatchUp.
	catchUpShare, slowestCatchUp = 0.35, 2 * time.Second
	// paceMemory is how long it takes to forget how fast a thing has moved.
	paceMemory = time.Second
)

// An Error is how far what is drawn is from its path, in any unit.
type Error struct {
	left, last float64 // after the last Close, and before it
	size       float64 // when it last grew
	// The thing's pace in the last Draw, and its highest lately, per second.
	now, pace float64
}

// IsClosed reports whether the last Close has left nothing.
func (e *Error) IsClosed() bool { return e.left == 0 }

// Pace is told how far the thing has moved in a time. Only a gentle Close needs it.
func (e *Error) Pace(moved float64, elapsed time.Duration) {
	if elapsed > 0 {
		e.now = moved / elapsed.Seconds()
		e.pace = max(e.now, e.pace*max(1-float64(elapsed)/float64(paceMemory), 0))
	}
}

// Close takes the distance, with any new correction in it, and returns the share of it that is left after a time.
// A gentle one keeps to the thing's pace.
func (e *Error) Close(distance float64, elapsed time.Duration, isGentle bool) (share float64) {
	from := distance
	switch {
	case distance == e.last: // an integer has been rounded back, and would never get there
		from = e.left
	case distance > e.left*1.001: // a float's rounding is no new error either
		e.size = max(e.size, distance)
	}
	speed := e.size / Time.Seconds()
	if isGentle {
		pace := e.pace
		if e.now > 0 { // so that a thing which slows down is not drawn going back
			pace = min(pace, 2*e.now)
		}
		speed = max(min(2*speed, catchUpShare*pace), e.size/slowestCatchUp.Seconds())
	}
	if e.left, e.last = max(from-speed*elapsed.Seconds(), 0), distance; e.left == 0 {
		e.size, e.last = 0, 0
		return 0
	}
	return e.left / distance
}

// Apply returns now + share × (drawn − before), for a value that is known only by its blend.
// In both blends now is nearest, and so gives what does not blend.
func Apply[T any](blend func(from, to T, factor float64) T, drawn, before, now T, share float64) T {
	return blend(before, blend(drawn, now, 1/(1+share)), 1+share)
}
