package statesync

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
)

// A Shot is a snapshot's world. A game's Blend makes others from its Value, which have no Still.
type Shot[W any] struct {
	picture.Still[W]
	Value W
}

// Snapshots are a predict.Snapshots. At needs a game with a Blend.
type Snapshots[W any] interface {
	Add(netclock.Tick, Shot[W]) bool
	At(netclock.Position) Shot[W]
	Between(netclock.Position) (from, to Shot[W], factor float64, ok bool)
	Onward(netclock.Position) (from, to Shot[W], factor float64)
}

// A past is the world that the host has confirmed, a moment ago.
type past[W any] struct {
	style     *picture.Style[W]
	snapshots Snapshots[W]
	painter   *picture.Painter[W] // with tags
}

func newPast[W any](style *picture.Style[W], snapshots Snapshots[W]) *past[W] {
	p := &past[W]{style: style, snapshots: snapshots}
	if style.Plan.Glides() {
		p.painter = picture.NewPainter(style.Plan, func(at netclock.Position) picture.Span[W] {
			from, to, factor := snapshots.Onward(at)
			return picture.Span[W]{From: from.Still, To: to.Still, Factor: factor}
		}, true)
	}
	return p
}

func (p *past[W]) add(s picture.Still[W]) { p.snapshots.Add(s.Tick, Shot[W]{s, *s.World}) }

func (p *past[W]) restart() {
	if p.painter != nil {
		p.painter.Restart()
	}
}

// seenAt returns what the snapshots have at a position, or the zero world.
func (p *past[W]) seenAt(at netclock.Position) *W {
	from, to, factor, _ := p.snapshots.Between(at)
	if to.World == nil {
		return new(W)
	}
	return p.style.Between(picture.Span[W]{From: from.Still, To: to.Still, Factor: factor})
}

func (p *past[W]) draw(at netclock.Position, now time.Time) W {
	if p.style.Blend != nil {
		return p.snapshots.At(at).Value
	}
	if _, to, _, _ := p.snapshots.Between(at); p.painter == nil || to.World == nil {
		return to.Value
	}
	return p.painter.Draw(at, now)
}
