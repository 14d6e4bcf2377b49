package netsim

import "time"

// A Profile describes a network between one client and its host. The zero Profile is perfect.
type Profile struct {
	Name string
	Up   Direction // from the client to the host
	Down Direction
}

// A Direction describes what happens to packets going one way. Shares run from 0 to 1.
type Direction struct {
	// Every packet takes Delay, plus an exponentially distributed extra whose mean is Jitter.
	Delay, Jitter time.Duration
	// Loss is the share of packets lost.
	Loss float64
	// Duplicate is the share of packets that arrive twice.
	Duplicate float64
	// MTU is the largest payload that gets through; 0 for no limit.
	MTU int
}

// Symmetric returns a profile that treats both directions alike.
func Symmetric(d Direction) Profile { return Profile{Up: d, Down: d} }
