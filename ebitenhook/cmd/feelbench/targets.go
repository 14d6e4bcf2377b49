package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"
)

// A duty says which targets a contender is held to.
type duty int

const (
	noTargets         duty = iota
	targetsWithNoCall      // those that a game meets without asking
	allTargets
)

const (
	ownStepTarget   = 1.1
	otherStepTarget = 1.5
	errorLifeTarget = 300 * ms

	// The lags are in milliseconds, at 60 ticks/s and 144 Hz.
	ownLagTarget, ownLagTargetInSync = 27, 16
	oneWorldLagTarget                = 60 // to the other's screen, on broadband

	offLiftTarget = 1 // px
)

var (
	otherLagTargets = map[string]float64{"lan": 47, "broadband": 95}
	otherStepLinks  = []string{"broadband", "wifi", "mobile", "bursts"}

	errMissed = errors.New("missed")
)

func hasLagTarget(s screen, link string) bool {
	return s.tickRate == 60 && s.hertz == 144 && otherLagTargets[link] > 0
}

// A verdict collects the targets that were missed.
type verdict struct {
	row    string
	misses []string
}

func (v *verdict) check(met bool, what string, got float64, bound string, target float64) {
	if !met {
		v.misses = append(v.misses, fmt.Sprintf("%s: %s is %.4g, target %s %.4g", v.row, what, got, bound, target))
	}
}

func (v *verdict) atMost(what string, got, target float64) {
	v.check(got <= target, what, got, "at most", target) // NaN misses
}

func (v *verdict) none(what string, count int) { v.atMost("the count of "+what, float64(count), 0) }

// some keeps a row that measured nothing from passing.
func (v *verdict) some(what string, count int) {
	v.check(count > 0, "the count of "+what, float64(count), "at least", 1)
}

func (r report) judge() error {
	var v verdict
	for _, result := range r.Results {
		v.row = result.setup.String()
		if result.setup.contender.duty >= targetsWithNoCall {
			v.judgeWithNoCall(result)
		}
		if result.setup.contender.duty == allTargets {
			v.judgeTheRest(result)
		}
	}
	for _, a := range r.Allocations {
		v.row = a.Contender + ", " + a.Screen
		if a.duty != noTargets {
			v.none("allocations in Draw", int(a.Objects))
		}
	}
	if len(v.misses) == 0 {
		return nil
	}
	return fmt.Errorf("%w:\n  %s", errMissed, strings.Join(v.misses, "\n  "))
}

func (v *verdict) judgeWithNoCall(r result) {
	switch r.Scene {
	case flight.name:
		v.some("the own ship's steps", r.Own.Steps)
		v.check(r.Own.Backward == 0, "the own ship's least step", r.Own.LeastStep, "at least", 0)
		v.atMost("the own ship's worst step", r.Own.WorstStep, ownStepTarget)
	case respawns.name:
		v.some("respawns", r.Respawns)
		v.none("the own ship's Draws in between", r.Own.Astray)
	case lift.name:
		if r.setup.contender.isOneWorld {
			v.atMost("a rider's distance from the lift", r.Lift.WorstOff, offLiftTarget)
			v.some("hits", r.Lift.Hits)
			v.atMost("a bullet's distance as it hits", r.Lift.WorstUncorrectedHit, farthestHit(r.setup.screen.tickRate))
		}
	}
}

func (v *verdict) judgeTheRest(r result) {
	switch r.Scene {
	case flight.name:
		switch {
		case !slices.Contains(otherStepLinks, r.Link):
		case r.setup.contender.isOneWorld:
			v.atMost("the other's worst snap in px", r.Other.WorstJolt, snapDistance)
		default:
			v.some("the other's steps", r.Other.Steps)
			v.atMost("the other's worst step", r.Other.WorstStep, otherStepTarget)
			v.none("the other's backward Draws", r.Other.Backward)
			v.none("the other's frozen Draws in short gaps", r.Other.FrozenInShortGaps)
		}
		if hasLagTarget(r.setup.screen, r.Link) {
			v.judgeLag(r)
		}
	case shoves.name:
		v.some("corrections", r.Corrections.Count)
		v.none("snaps", r.Corrections.Snaps)
		v.atMost("the longest life of an error in ms", r.Corrections.WorstLifeMs, milliseconds(errorLifeTarget))
	case respawns.name:
		v.none("the other's Draws in between", r.Other.Astray)
	}
}

func (v *verdict) judgeLag(r result) {
	ownTarget := float64(ownLagTarget)
	if r.setup.screen.tps == ebiten.SyncWithFPS {
		ownTarget = ownLagTargetInSync
	}
	v.some("presses", min(r.Lag.OwnPresses, r.Lag.OtherPresses))
	v.atMost("press to the own screen in ms", r.Lag.OwnMs, ownTarget)
	otherTarget := otherLagTargets[r.Link]
	if r.setup.contender.isOneWorld {
		otherTarget = min(otherTarget, oneWorldLagTarget)
	}
	v.atMost("press to the other's screen in ms", r.Lag.OtherMs, otherTarget)
}
