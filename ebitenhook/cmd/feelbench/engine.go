package main

import "time"

// A machine is how fast the parts of a client's computer run: 1e-6 is 1 ppm fast.
type machine struct{ crystal, updates, display float64 }

// The lag depends on the phases of ticks, Updates and Draws. These drifts take each through all of them within
// a match. A display is off by about as much; real Updates follow the crystal, and would take minutes.
var machines = [players]machine{
	{crystal: 50e-6, updates: 1000e-6, display: 2000e-6},
	{crystal: -30e-6, updates: -850e-6, display: -1700e-6},
}

// An engine decides how many Updates come before each Draw, by the rules of Ebitengine's
// internal/clock for frames that come evenly.
type engine struct {
	tps               int
	frame             time.Duration // by the engine's own clock
	pending           time.Duration // not yet spent on Updates
	framesSinceUpdate int
}

// updates returns the number of Updates in the next frame.
func (e *engine) updates() int {
	if e.tps < 0 {
		return 1
	}
	update := time.Second / time.Duration(e.tps)
	e.pending += e.frame
	count := e.count(update)
	e.pending -= count * update
	e.framesSinceUpdate++
	if count > 0 {
		e.framesSinceUpdate = 0
	}
	return int(count)
}

// count keeps a steady pattern while one rate is nearly a multiple of the other, and otherwise rounds.
func (e *engine) count(update time.Duration) time.Duration {
	perFrame := (e.frame + update/2) / update
	if perFrame > 0 && (e.frame-perFrame*update).Abs() < update/16 && (e.pending-perFrame*update).Abs() < update {
		return perFrame
	}
	frames := (update + e.frame/2) / e.frame
	if frames >= 2 && frames <= 4 && (frames*e.frame-update).Abs() < update/16 {
		var count time.Duration
		if e.framesSinceUpdate >= int(frames)-1 {
			count = 1
		}
		if (e.pending - count*update).Abs() < update/2+update/(2*frames) {
			return count
		}
	}
	return max(e.pending+update/2, 0) / update
}
