package main

import (
	"fmt"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"

	"github.com/hajimehoshi/ebiten/v2"
)

// errorLifeTarget is how soon a correction must be over.
const errorLifeTarget = 300 * ms

// otherLagTargets are in ms, from a press to the other's screen.
var otherLagTargets = map[string]float64{"lan": 47, "broadband": 95}

func hasLagTarget(s screen, link string) bool {
	return s.tickRate == 60 && s.hertz == 144 && otherLagTargets[link] > 0
}

const (
	pathHead     = "|off the path px|p99"
	ownHead      = "the own ship, where nothing was mispredicted: least step|worst" + pathHead
	otherHead    = "the other's on a held key: least step|worst|frozen in short gaps|any Draw: worst snap px|behind the host ms" + pathHead
	lagHead      = "ms from a press to the own screen|to the other's|of which: read|wire up|lead|wire down|Update|delay|Draw"
	shovesHead   = "corrections|snaps a minute|an error is gone in, ms|worst" + pathHead
	respawnsHead = "respawns|Draws in between: own|the other's|the other's worst step"
	liftHead     = "a rider off the lift, at worst px|hits|the bullet from the own ship, at worst|with no correction"
)

func (s *shipSamples) offPath() string {
	return fmt.Sprintf("%.2f|%.1f", s.distances.Mean(), s.distances.Quantile(0.99))
}

func ownRow(r *bench.Run, s *result) {
	if r.Row(s.String(), "%.2f|%.2f|%s", s.own.steps.Quantile(0), s.own.steps.Quantile(1), s.own.offPath()); s.contender.duty != noTargets {
		r.Some("steps of the own ship", len(s.own.steps))
		r.AtMost("the own ship's worst step backward", -s.own.steps.Quantile(0), 0)
		r.AtMost("the own ship's worst step", s.own.steps.Quantile(1), 1.1)
	}
}

func otherRow(r *bench.Run, s *result) {
	o := &s.other
	r.Row(s.String(), "%.2f|%.2f|%d|%.1f|%.0f|%s", o.steps.Quantile(0), o.steps.Quantile(1), o.frozenInShortGaps, o.jolts.Quantile(1), o.behind.Mean(), o.offPath())
	switch {
	case s.contender.duty != allTargets:
	case s.contender.isOneWorld:
		r.AtMost("the other's worst snap in px", o.jolts.Quantile(1), snapDistance)
	default:
		r.Some("steps of the other's ship", len(o.steps))
		r.AtMost("the other's worst step backward", -o.steps.Quantile(0), 0)
		r.AtMost("the other's worst step", o.steps.Quantile(1), 1.5)
		r.None("the other's frozen Draws in short gaps", o.frozenInShortGaps)
	}
}

func lagRow(r *bench.Run, s *result) {
	l := &s.lag
	r.Row(s.String(), "%.1f|%.1f|%.1f|%.1f|%.1f|%.1f|%.1f|%.1f|%.1f",
		l.own.Mean(), l.other.Mean(), l.read.Mean(), l.up.Mean(), l.lead.Mean(), l.down.Mean(), l.frame.Mean(), l.delay.Mean(), l.draw.Mean())
	if s.contender.duty != allTargets || !hasLagTarget(s.screen, s.link.Name) {
		return
	}
	otherTarget := otherLagTargets[s.link.Name]
	if s.contender.isOneWorld {
		otherTarget = min(otherTarget, 60)
	}
	r.Some("presses", min(len(l.own), len(l.other)))
	r.AtMost("the ms to the own screen", l.own.Mean(), map[int]float64{ebiten.DefaultTPS: 27, ebiten.SyncWithFPS: 16}[s.screen.tps])
	r.AtMost("the ms to the other's screen", l.other.Mean(), otherTarget)
}

func shovesRow(r *bench.Run, s *result) {
	c, snaps := &s.corrections, s.corrections.jolts.Over(snapDistance)
	r.Row(s.String(), "%d|%.1f|%.0f|%.0f|%s", len(c.lives), float64(snaps)/c.played.Minutes(), c.lives.Mean(), c.lives.Quantile(1), s.own.offPath())
	if s.contender.duty == allTargets {
		r.Some("corrections", len(c.lives))
		r.None("snaps", snaps)
		r.AtMost("the longest life of an error in ms", c.lives.Quantile(1), bench.Millis(errorLifeTarget))
	}
}

func respawnsRow(r *bench.Run, s *result) {
	own, other := s.own.distances.Over(astrayDistance), s.other.distances.Over(astrayDistance)
	if r.Row(s.String(), "%d|%d|%d|%.1f", s.respawns, own, other, s.other.allSteps.Quantile(1)); s.contender.duty != noTargets {
		r.Some("respawns", s.respawns)
		r.None("the own ship's Draws in between", own)
	}
	if s.contender.duty == allTargets {
		r.None("the other's Draws in between", other)
	}
}

// liftRow has targets in one world, whose promise this is.
func liftRow(r *bench.Run, s *result) {
	l := &s.lift
	if r.Row(s.String(), "%.2f|%d|%.1f|%.1f", l.offs.Quantile(1), len(l.hits), l.hits.Quantile(1), l.uncorrectedHits.Quantile(1)); s.contender.isOneWorld {
		r.Some("hits", len(l.hits))
		r.AtMost("a rider's distance from the lift", l.offs.Quantile(1), 1)
		r.AtMost("a bullet's distance as it hits", l.uncorrectedHits.Quantile(1), farthestHit(s.screen.tickRate))
	}
}
