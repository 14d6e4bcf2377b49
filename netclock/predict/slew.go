package predict

import (
	"math"
	"time"
)

const (
	// The target is a quantile, which moves a little as rare samples come and go. Small errors
	// are therefore closed at calmSpeed at most, which no player can see.
	calmSpeed = 0.005
	calmTime  = 500 * time.Millisecond
	easeTime  = 50 * time.Millisecond
	// An offset this much too short, or too long, is changed quickly until it is within nearEnough.
	farShort, farLong, nearEnough = 100 * time.Millisecond, 15 * time.Millisecond, 4 * time.Millisecond
	// Too short an offset costs inputs or frames, and too long a one only latency.
	growTime, shrinkTime = 80 * time.Millisecond, 350 * time.Millisecond
)

// A target is where a slew should go.
type target struct {
	value  time.Duration
	urgent time.Duration // below this, the offset fails too often to be raised slowly
	moved  bool          // the change is known to be real
}

// A slew is an offset from the clock that moves to its target by stretching time, never by a step.
type slew struct {
	value, target    time.Duration
	speed, lastSpeed float64 // signed
	hurrying         bool
}

func slewAt(value time.Duration) slew { return slew{value: value, target: value} }

// in returns the value after some time, which may be negative.
func (s *slew) in(elapsed time.Duration) time.Duration {
	if elapsed < 0 {
		return s.value + time.Duration(s.lastSpeed*float64(elapsed))
	}
	limit := (s.target - s.value).Abs()
	return s.value + min(max(time.Duration(s.speed*float64(elapsed)), -limit), limit)
}

// steer moves on by elapsed, and sets a new target.
func (s *slew) steer(elapsed time.Duration, to target, maxSpeed float64) {
	moved := s.in(elapsed) - s.value
	s.value, s.target = s.value+moved, to.value
	if elapsed > 0 {
		s.lastSpeed = float64(moved) / float64(elapsed)
	}
	size, within, farOff := (s.target - s.value).Abs(), shrinkTime, farLong
	if s.target > s.value {
		within, farOff = growTime, farShort
	}
	speed := min(float64(size)/float64(calmTime), calmSpeed)
	ease := min(float64(elapsed)/float64(easeTime), 1)
	tooFar, tooShort := size > farOff, s.value < min(to.urgent, to.value)
	s.hurrying = size > nearEnough && (s.hurrying || to.moved || tooFar || tooShort)
	if s.hurrying {
		speed += float64(size-nearEnough) / float64(within)
		ease = 1
	}
	s.speed += ease * (math.Copysign(min(speed, maxSpeed), float64(s.target-s.value)) - s.speed)
}
