// Package timeline maps host time, which never pauses or scales, to simulation time.
package timeline

import (
	"math"
	"time"
)

const (
	// MaxSegments keeps a timeline inside one datagram.
	MaxSegments = 32
	// MaxTime bounds every time on the wire, so that sums of a few cannot overflow.
	MaxTime = 50 * 365 * 24 * time.Hour
	// MaxRate is the highest tick rate.
	MaxRate = 1000
	// MinScale is the lowest speed of a timeline that is not paused.
	MinScale = 0.01
	// MaxScale is the highest.
	MaxScale = 10.0
)

// A Segment is a stretch of constant speed. It lasts until the next one starts.
type Segment struct {
	Start time.Duration // host time
	Sim   time.Duration // simulation time at Start
	Scale float64       // 0 in a pause
}

// A Timeline says which match is on, and when its ticks are due. It is immutable once shared.
type Timeline struct {
	Version  uint32 // rises with every change, from 1
	Match    uint64
	Rate     int
	Origin   time.Duration // simulation time at which the match began
	Running  bool          // false in a lobby
	Segments []Segment     // oldest first; never empty
	// ResumeScale is the speed after a final pause, so that a successor knows it. 0 means 1.
	ResumeScale float64
}

// At returns the simulation time at a host time. It never falls as host rises.
func (t *Timeline) At(host time.Duration) time.Duration {
	i := t.index(host)
	s := t.Segments[i]
	elapsed := max(host-s.Start, 0)
	if s.Scale != 1 { // a float64 would lose nanoseconds after 104 days
		elapsed = time.Duration(min(float64(elapsed)*s.Scale, float64(MaxTime)))
	}
	if i+1 < len(t.Segments) {
		return min(s.Sim+elapsed, t.Segments[i+1].Sim)
	}
	return s.Sim + elapsed
}

// Last returns the final segment, which never ends.
func (t *Timeline) Last() Segment { return t.Segments[len(t.Segments)-1] }

// ScaleAt returns the speed at a host time: 0 in a pause.
func (t *Timeline) ScaleAt(host time.Duration) float64 {
	return t.Segments[t.index(host)].Scale
}

// FastestBetween returns the highest speed from one host time to another.
func (t *Timeline) FastestBetween(from, to time.Duration) (scale float64) {
	for _, s := range t.Segments[t.index(min(from, to)) : t.index(to)+1] {
		scale = max(scale, s.Scale)
	}
	return scale
}

// Reaches returns the host time at which the simulation time becomes sim,
// or false if the timeline pauses before that.
func (t *Timeline) Reaches(sim time.Duration) (time.Duration, bool) {
	i := len(t.Segments) - 1
	for i > 0 && t.Segments[i].Sim >= sim {
		i--
	}
	s := t.Segments[i]
	if s.Scale == 0 {
		return s.Start, sim <= s.Sim
	}
	wait := math.Ceil(float64(sim-s.Sim) / s.Scale)
	return s.Start + time.Duration(max(min(wait, float64(MaxTime)), -float64(MaxTime))), true
}

func (t *Timeline) index(host time.Duration) int {
	i := len(t.Segments) - 1
	for i > 0 && t.Segments[i].Start > host {
		i--
	}
	return i
}

// Valid reports whether an honest host could have sent t.
func (t *Timeline) Valid() bool {
	if t.Version == 0 || t.Rate < 1 || t.Rate > MaxRate || t.Origin < 0 {
		return false
	}
	if len(t.Segments) == 0 || len(t.Segments) > MaxSegments {
		return false
	}
	if t.ResumeScale != 0 && !ValidScale(t.ResumeScale) {
		return false
	}
	previous := Segment{Start: -MaxTime, Sim: t.Origin}
	for _, s := range t.Segments {
		inRange := ValidTime(s.Start) && ValidTime(s.Sim) && (s.Scale == 0 || ValidScale(s.Scale))
		if !inRange || s.Start < previous.Start || s.Sim < previous.Sim {
			return false
		}
		previous = s
	}
	return true
}

// ValidTime reports whether d is within MaxTime of zero.
func ValidTime(d time.Duration) bool { return -MaxTime <= d && d <= MaxTime }

// ValidScale reports whether a timeline may run at this speed. NaN may not.
func ValidScale(scale float64) bool { return MinScale <= scale && scale <= MaxScale }
