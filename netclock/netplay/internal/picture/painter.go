package picture

import (
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/ease"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
)

// A Painter is the Artist of a game with tags. It copies a world when the path comes to a new
// one, and in each Draw only sets the numbers that move. Each number has its own error.
type Painter[W any] struct {
	plan     plan.Plan[W]
	path     Path[W]
	isGentle bool

	canvas *W
	shelf  plan.Shelf
	album  album[W]
	// The last Draw.
	position netclock.Position
	drawnAt  time.Time
	span     Span[W]
	edition  int
	layer    *layer

	spare  *layer
	before leg
	places []int32
}

// NewPainter needs a plan that glides. A gentle painter is for things that are not the player's own.
func NewPainter[W any](p plan.Plan[W], path Path[W], isGentle bool) *Painter[W] {
	return &Painter[W]{
		plan: p, path: path, isGentle: isGentle, canvas: new(W), shelf: plan.Shelf{Overwrites: true},
		album: album[W]{plan: p}, layer: &layer{}, spare: &layer{},
	}
}

// Restart implements Artist.
func (p *Painter[W]) Restart() { p.drawnAt = time.Time{} }

// Draw implements Artist.
func (p *Painter[W]) Draw(at netclock.Position, now time.Time) W {
	span, elapsed, ticks := p.path(at), now.Sub(p.drawnAt), math.Abs(at.Float()-p.position.Float())
	isFresh, before := elapsed > ease.Time, p.span
	if !isFresh {
		before = p.path(p.position)
	}
	isCorrected := !isFresh && (!before.isSame(p.span) || p.edition != p.album.drift.edition)
	if isFresh || isCorrected || span.From != p.span.From || span.To != p.span.To {
		if p.plan.CopyAll(&p.shelf, p.canvas, span.To.World) != nil { // that is reported where the state is sent
			p.Restart()
			return *span.To.World
		}
		p.album.open(p.layer.to)
		to := p.album.take(span.To, p.canvas)
		if isCorrected {
			p.correct(before, elapsed, ticks)
		}
		p.moveOn(p.album.poseOf(span.From), to, isFresh)
	}
	p.paint(span, elapsed, ticks)
	p.position, p.drawnAt, p.span, p.edition = at, now, span, p.album.drift.edition
	return *p.canvas
}

// correct adds to the offsets how far the path at the last Draw's position has moved.
func (p *Painter[W]) correct(before Span[W], elapsed time.Duration, ticks float64) {
	l := p.layer
	p.before.set(p.album.poseOf(before.From), p.album.poseOf(before.To))
	p.places = l.to.Pair(p.before.to, p.places)
	for i, place := range p.places {
		if place == plan.Unpaired {
			l.isOff[i] = false
			continue
		}
		drawn, truth := l.at(int32(i), p.span.Factor), p.before.at(place, before.Factor)
		if !slices.Equal(drawn, truth) {
			l.shift(int32(i), drawn, truth)
		}
		if l.isOff[i] && p.isGentle { // a thing that has overshot returns at the pace that it had
			l.pace(int32(i), ticks/p.span.ticks(), elapsed)
		}
	}
}

// moveOn makes the layer of a new canvas. Its things keep their offsets, unless they have been teleported.
func (p *Painter[W]) moveOn(from, to *plan.Pose, isFresh bool) {
	old, l := p.layer, p.spare
	p.layer, p.spare = l, old
	l.set(from, to)
	l.offsets = slices.Grow(l.offsets[:0], len(to.Values))[:len(to.Values)]
	l.isOff = append(l.isOff[:0], make([]bool, len(to.Things))...)
	if !isFresh && slices.Contains(old.isOff, true) {
		p.places = to.Pair(old.to, p.places)
		for i, place := range p.places {
			if l.isOff[i] = place != plan.Unpaired && old.isOff[place] && l.sources[i] != plan.Unpaired; l.isOff[i] {
				copy(valuesOf(l.offsets, &to.Things[i]), valuesOf(old.offsets, &old.to.Things[place]))
			}
		}
	}
	l.list(p.album.drifted)
}

// paint is given the time and the ticks since the last Draw.
func (p *Painter[W]) paint(span Span[W], elapsed time.Duration, ticks float64) {
	l := p.layer
	for _, i := range l.changed {
		thing, values := &l.to.Things[i], l.at(i, span.Factor)
		if l.isOff[i] && p.isGentle {
			l.pace(i, ticks/span.ticks(), elapsed)
		}
		if l.isOff[i] {
			l.ease(i, values, elapsed, p.isGentle)
		}
		l.to.Set(thing, values)
	}
	l.to.Commit()
}

// Learn is given a snapshot, and what had been predicted for its tick from one that many ticks before.
// What Step keeps failing to foresee, such as how a player moves whose inputs are hidden, is then carried on for up to most ticks.
func (p *Painter[W]) Learn(predicted *W, truth Still[W], ticks, most netclock.Tick) {
	d := &p.album.drift
	p.plan.Pose(&d.predicted, predicted)
	p.plan.Pose(d.nextPose(), truth.World)
	d.learn(truth.Tick, ticks, most)
}
