// Package picture blends and eases worlds for Draw.
package picture

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// Each correction fades out at a steady speed, over between fadeStages−1 and fadeStages times stageLength.
const fadeStages, stageLength = 4, 65 * time.Millisecond

// A Fader hides the corrections of a whole world. predict.Easer closes one error, by its size. Here each
// thing has its own, and a new error of one must not change how fast another's closes. So the
// Corrections of each stageLength are summed into a stage, and each stage fades by the time alone.
type Fader[W any] struct {
	Blend Blend[W]
	Path  func(netclock.Position) W // by all that is known now

	position netclock.Position // of the last Draw
	drawnAt  time.Time
	// stages[0] is the path with the newest corrections undone, and each further one has older ones undone too.
	stages      [fadeStages]W
	active      [fadeStages]bool
	age         time.Duration // of stage 0
	path        W             // in the last Draw
	isCorrected bool          // since then
}

// Restart makes the next Draw show the path as it is.
func (f *Fader[W]) Restart() { f.drawnAt = time.Time{} }

// Correct says that the path may have changed since the last Draw.
func (f *Fader[W]) Correct() { f.active[0], f.isCorrected = true, true }

// Draw returns the world to draw at a position.
func (f *Fader[W]) Draw(at netclock.Position, now time.Time) W {
	path := f.Path(at)
	if f.Blend == nil {
		return path
	}
	elapsed := now.Sub(f.drawnAt)
	drawn := path
	if elapsed > fadeStages*stageLength {
		f.age, f.active = 0, [fadeStages]bool{}
		for i := range f.stages {
			f.stages[i] = path
		}
	} else {
		before := f.path
		if f.isCorrected {
			before = f.Path(f.position)
		}
		drawn = f.fade(elapsed, before, path)
		f.grow(elapsed, path)
	}
	f.position, f.drawnAt, f.path, f.isCorrected = at, now, path, false
	return drawn
}

// fade is given the path at the last Draw's position and at this one's.
func (f *Fader[W]) fade(elapsed time.Duration, before, now W) W {
	for i := range f.stages {
		left := time.Duration(fadeStages-i)*stageLength - f.age
		last := f.stages[i]
		f.stages[i] = now
		if f.active[i] && left > elapsed {
			// This is now + share × (last − before), as in predict.Easer.
			share := 1 - float64(elapsed)/float64(left)
			f.stages[i] = f.Blend(before, f.Blend(last, now, 1/(1+share)), 1+share)
		}
		before, now = last, f.stages[i]
	}
	return now
}

// grow drops each stage that has faded, and adds one that undoes nothing yet.
func (f *Fader[W]) grow(elapsed time.Duration, path W) {
	for f.age += elapsed; f.age >= stageLength; f.age -= stageLength {
		copy(f.stages[1:], f.stages[:])
		copy(f.active[1:], f.active[:])
		f.stages[0], f.active[0] = path, false
	}
}
