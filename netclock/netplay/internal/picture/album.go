package picture

import "github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"

// An album has the poses of the last few worlds, so that none is taken twice.
type album[W any] struct {
	plan plan.Plan[W]
	// One Draw may need the last canvas, the next, where that comes from, and both ends of a correction.
	pages [5]page[W]
	draws int
	drift drift
}

type page[W any] struct {
	plan.Pose
	of            Still[W]
	edition, used int
}

// open begins a Draw, which keeps one pose in any case.
func (a *album[W]) open(kept *plan.Pose) {
	a.draws++
	for i := range a.pages {
		if p := &a.pages[i]; &p.Pose == kept {
			p.used = a.draws
		}
	}
}

func (a *album[W]) poseOf(s Still[W]) *plan.Pose {
	for i := range a.pages {
		if p := &a.pages[i]; p.of == s && p.edition == a.drift.edition {
			p.used = a.draws
			return &p.Pose
		}
	}
	p := a.fill(s, s.World)
	a.drift.apply(p, s.Tick)
	return p
}

// take returns the pose of a world's copy, whose things may then be set.
func (a *album[W]) take(s Still[W], canvas *W) *plan.Pose {
	p := a.fill(s, canvas)
	for _, moved := range a.drift.apply(p, s.Tick) {
		p.Set(&moved.Group, moved.Of(p.Values))
	}
	return p
}

func (a *album[W]) fill(s Still[W], world *W) *plan.Pose {
	oldest := &a.pages[0]
	for i := range a.pages {
		if a.pages[i].used < oldest.used {
			oldest = &a.pages[i]
		}
	}
	oldest.of, oldest.edition, oldest.used = s, a.drift.edition, a.draws
	a.plan.Pose(&oldest.Pose, world)
	return &oldest.Pose
}
