package ticker

import (
	"math"
	"time"
)

const (
	// An offset is closed at offset/gentleTime, but no faster than gentleSpeed,
	// so that the noise in the estimate never shows in the speed of the game.
	gentleTime  = 500 * time.Millisecond
	gentleSpeed = 350e-6
	// The part of an offset beyond maxNoise is real, and is closed at excess/excessTime on top.
	maxNoise   = 2 * time.Millisecond
	excessTime = 800 * time.Millisecond
)

// A Follower is a smooth copy of the reference clock. It closes a gap by running
// faster or slower, so it only moves forward until it is reset.
type Follower struct {
	local, host time.Duration // as of the last Follow
	drift       float64       // of the reference clock
	offset      time.Duration // reference minus follower
	speed       float64       // at which offset is being closed; never negative
}

// At returns the follower's time at a local time at or after the last Follow.
func (f *Follower) At(local time.Duration) time.Duration {
	elapsed := max(local-f.local, 0)
	if f.drift == 0 && f.offset == 0 { // a shortcut for a host's frames
		return f.host + elapsed
	}
	// However long the frame, the correction stops at the offset that it set out to close.
	closed := min(f.speed*float64(elapsed), float64(f.offset.Abs()))
	return f.host + elapsed + time.Duration(f.drift*float64(elapsed)+math.Copysign(closed, float64(f.offset)))
}

// Follow moves on to a local time, and chooses the stretch from there on, within
// [1/maxStretch, maxStretch]. It returns the follower's time.
func (f *Follower) Follow(local, reference time.Duration, drift, maxStretch float64) time.Duration {
	host := f.At(local)
	*f = Follower{local: local, host: host, offset: reference - host}
	if f.offset == 0 && drift == 0 { // a shortcut for a host's frames
		return f.host
	}
	fastest, slowest := maxStretch-1, 1/maxStretch-1
	f.drift = max(min(drift, fastest), slowest)
	size := float64(f.offset.Abs())
	f.speed = min(size/float64(gentleTime), gentleSpeed) + max(size-float64(maxNoise), 0)/float64(excessTime)
	if f.offset > 0 {
		f.speed = min(f.speed, fastest-f.drift)
	} else {
		f.speed = min(f.speed, f.drift-slowest)
	}
	return f.host
}

// Reset puts the follower on the reference clock.
func (f *Follower) Reset(local, reference time.Duration) {
	*f = Follower{local: local, host: reference}
}

// Offset returns the reference clock minus the follower, as of the last Follow.
func (f *Follower) Offset() time.Duration { return f.offset }

// Stretch returns the follower's speed against the local clock.
func (f *Follower) Stretch() float64 { return 1 + f.drift + math.Copysign(f.speed, float64(f.offset)) }
