package picture

import (
	"math"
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
}

// NewPainter needs a plan that glides. A gentle painter is for things that are not the player's own.
func NewPainter[W any](p plan.Plan[W], path Path[W], isGentle bool) *Painter[W] {
	return &Painter[W]{
		plan: p, path: path, isGentle: isGentle, canvas: new(W), shelf: plan.Shelf{Overwrites: true},
		album: album[W]{plan: p}, layer: newLayer(), spare: newLayer(), before: newLeg(),
	}
}

// Restart implements Artist.
func (p *Painter[W]) Restart() { p.drawnAt = time.Time{} }

// Draw implements Artist.
func (p *Painter[W]) Draw(at netclock.Position, now time.Time) W {
	span, s, ticks := p.path(at), stride{now.Sub(p.drawnAt), p.isGentle}, math.Abs(at.Float()-p.position.Float())
	old, before := p.layer, p.span
	if s.elapsed > ease.Time {
		old = nil
	} else {
		before = p.path(p.position)
	}
	isCorrected := old != nil && (!before.isSame(p.span) || p.edition != p.album.drift.edition)
	if old == nil || isCorrected || span.From != p.span.From || span.To != p.span.To {
		if p.plan.CopyAll(&p.shelf, p.canvas, span.To.World) != nil { // that is reported where the state is sent
			p.Restart()
			return *span.To.World
		}
		p.album.open(p.layer.to)
		to := p.album.take(span.To, p.canvas)
		p.layer, p.spare = p.spare, p.layer
		if isCorrected {
			p.before.set(p.album.poseOf(before.From), p.album.poseOf(before.To))
			old.correct(p.span.Factor, &p.before, before.Factor, ticks/p.span.ticks(), s)
		}
		p.layer.follow(old, p.album.poseOf(span.From), to)
	}
	share := ticks / span.ticks()
	if before.From == span.From && before.To == span.To { // carrying on slows down
		share = math.Abs(span.Factor - before.Factor)
	}
	p.layer.paint(span.Factor, share, s)
	p.position, p.drawnAt, p.span, p.edition = at, now, span, p.album.drift.edition
	return *p.canvas
}

// Learn is given a snapshot, and what had been predicted for its tick from one that many ticks before.
// What Step keeps failing to foresee, such as how a player moves whose inputs are hidden, is then carried on for up to most ticks.
func (p *Painter[W]) Learn(predicted *W, truth Still[W], ticks, most netclock.Tick) {
	d := &p.album.drift
	p.plan.Pose(&d.predicted, predicted)
	p.plan.Pose(d.nextPose(), truth.World)
	d.learn(truth.Tick, ticks, most)
}
