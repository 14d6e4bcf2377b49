package picture

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/ease"
)

// Each correction closes at a steady speed, over between stageCount−1 and stageCount times stageLength.
const stageCount, stageLength = 3, ease.Time / 3

// A fader is the Artist of a game with a Blend, or with neither that nor tags. A Blend does not say which thing an error is of, and a new
// one must not change how fast an older one closes. So those of each stageLength are summed into a stage, and each stage closes by itself.
type fader[W any] struct {
	blend func(from, to W, factor float64) W
	path  Path[W]

	// The last Draw.
	position netclock.Position
	drawnAt  time.Time
	span     Span[W]
	onPath   W
	// stages[0] is the path with the newest corrections undone, and each further one has older ones undone too.
	stages [stageCount]W
	active [stageCount]bool
	age    time.Duration // of stage 0
}

// Restart implements Artist.
func (f *fader[W]) Restart() { f.drawnAt = time.Time{} }

// Draw implements Artist.
func (f *fader[W]) Draw(at netclock.Position, now time.Time) W {
	span := f.path(at)
	if f.blend == nil {
		return *span.To.World
	}
	onPath := f.worldAt(span)
	drawn := onPath
	if elapsed := now.Sub(f.drawnAt); elapsed > ease.Time {
		f.age, f.active = 0, [stageCount]bool{}
		for i := range f.stages {
			f.stages[i] = onPath
		}
	} else {
		if before := f.path(f.position); !before.isSame(f.span) {
			f.onPath, f.active[0] = f.worldAt(before), true
		}
		drawn = f.fade(elapsed, f.onPath, onPath)
		f.grow(elapsed, onPath)
	}
	f.position, f.drawnAt, f.span, f.onPath = at, now, span, onPath
	return drawn
}

func (f *fader[W]) worldAt(s Span[W]) W {
	if s.isWhole() {
		return *s.To.World
	}
	return f.blend(*s.From.World, *s.To.World, s.Factor)
}

// fade is given the path at the last Draw's position and at this one's.
func (f *fader[W]) fade(elapsed time.Duration, before, now W) W {
	for i := range f.stages {
		left, last := time.Duration(stageCount-i)*stageLength-f.age, f.stages[i]
		if f.active[i] && left > elapsed {
			now = ease.Apply(f.blend, last, before, now, 1-float64(elapsed)/float64(left))
		}
		before, f.stages[i] = last, now
	}
	return now
}

// grow drops each stage that has closed, and adds one that undoes nothing yet.
func (f *fader[W]) grow(elapsed time.Duration, onPath W) {
	for f.age += elapsed; f.age >= stageLength; f.age -= stageLength {
		copy(f.stages[1:], f.stages[:])
		copy(f.active[1:], f.active[:])
		f.stages[0], f.active[0] = onPath, false
	}
}
