package netplay

import (
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A picture blends, eases and carries on a predictor's states for Draw.
type picture[W, I any] struct {
	predictor *predictor[W, I]
	blend     func(from, to W, factor float64) W // nil if the game has none
	snapshots *predict.Snapshots[W]
	fader     *fader[W]
}

func newPicture[W, I any](predictor *predictor[W, I]) *picture[W, I] {
	blend := predictor.rules.Blend
	p := &picture[W, I]{predictor: predictor, blend: blend, snapshots: predict.NewSnapshots[W](predictor.loop)}
	p.fader = &fader[W]{blend: blend, path: p.exact, now: predictor.now}
	predictor.loop.OnRestart(p.fader.restart)
	if blend == nil {
		return p
	}
	// Blending at 0 gives the things of b in the places of a, so the two line up, and differ only in what moves.
	var pair [2]W
	p.snapshots.Smooth(predict.Motion[W]{Blend: blend, Distance: func(a, b W) float64 {
		pair = [2]W{blend(a, b, 0), b}
		return predict.Distance(&pair[0], &pair[1])
	}})
	return p
}

func (p *picture[W, I]) add(f *frame[W, I]) {
	p.snapshots.Add(f.tick, f.world)
	p.fader.correct()
}

// isEmpty is for the time between a jump and the next snapshot that fits it.
func (p *picture[W, I]) isEmpty() bool { return p.predictor.history.At(p.predictor.newest.tick) == nil }

func (p *picture[W, I]) interpolated(at netclock.Position) W {
	switch {
	case p.isEmpty():
		return p.predictor.newest.world
	case p.blend != nil:
		return p.snapshots.At(at)
	}
	_, to, _, _ := p.snapshots.Between(at)
	return to
}

// seenAt returns what the snapshots have at a position.
func (p *picture[W, I]) seenAt(at netclock.Position) *W {
	from, to, factor, _ := p.snapshots.Between(at)
	if p.blend == nil {
		return &to
	}
	return new(p.blend(from, to, factor))
}

func (p *picture[W, I]) predicted(at netclock.Position) W { return p.fader.draw(at) }

// exact returns the predicted path at a position.
func (p *picture[W, I]) exact(at netclock.Position) W {
	from, to, factor, _ := p.predictor.history.Between(at)
	if begun := p.predictor.begun; begun.before == to && to != nil && at.Tick >= begun.after.tick {
		from, to, factor = to, begun.after, at.Fraction
		if at.Tick > to.tick {
			factor = 1
		}
	}
	switch {
	case to == nil:
		return p.predictor.newest.world
	case p.blend == nil || from == to || from == nil:
		return to.world
	}
	return p.blend(from.world, to.world, factor)
}
