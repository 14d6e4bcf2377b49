// Package late is the one rule for an input that has missed its tick.
//
// What repeats of the last input stands in for it, up to a limit. If it holds a tap, it runs when it comes,
// in the place of the next input without one. Past a limit it does not run at all.
package late

import (
	"slices"
	"time"
)

const (
	// TapLimit is how late a tap still counts, by default.
	TapLimit = 250 * time.Millisecond
	// GuessLimit is how long a guess lasts, by default.
	GuessLimit = 500 * time.Millisecond
	// maxTaps is how many taps wait. One runs in each tick, so no more can run within a second.
	maxTaps = 1000
)

// Scaled returns a limit as simulation time. In fast motion it is real time, since the network is no faster then.
func Scaled(limit time.Duration, scale float64) time.Duration {
	return time.Duration(float64(limit) * max(scale, 1))
}

// A Tap is an input, and the tick that it was meant for.
type Tap[Tick ~int64, T any] struct {
	Tick  Tick
	Input T
}

// Taps are one player's late taps, in the order of their arrival. Take leaves a copy of the value as it was.
type Taps[Tick ~int64, T any] struct{ waiting []Tap[Tick, T] }

// Add queues a tap.
func (t *Taps[Tick, T]) Add(tick Tick, input T) {
	if len(t.waiting) < maxTaps {
		t.waiting = append(t.waiting, Tap[Tick, T]{tick, input})
	}
}

// IsEmpty reports whether none waits.
func (t *Taps[Tick, T]) IsEmpty() bool { return len(t.waiting) == 0 }

// Take returns the tap that runs in a tick, if any. isTaken says that the tick's own input has one.
func (t *Taps[Tick, T]) Take(tick, limit Tick, isTaken bool) (tap Tap[Tick, T], ok bool) {
	first := slices.IndexFunc(t.waiting, func(tap Tap[Tick, T]) bool { return tick-tap.Tick <= limit })
	switch {
	case first < 0:
		t.waiting = nil
	case isTaken:
		t.waiting = t.waiting[first:]
	default:
		tap, ok = t.waiting[first], true
		t.waiting = t.waiting[first+1:]
	}
	return tap, ok
}
