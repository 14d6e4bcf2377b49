package statesync

import (
	"cmp"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
)

const (
	// What takes further runs of Step is done once in examineGap, and after a mismatch not for mismatchGap.
	examineGap, mismatchGap = 250 * time.Millisecond, 5 * time.Second
	// Results that are near each other are run again once in repeatGap.
	repeatGap = time.Second
	// nudge is in last bits.
	nudge = 8
)

// An examiner tells a fault in Step from another processor's rounding.
type examiner[W, I any] struct {
	bench[W, I]
	next, nextRepeat time.Time
}

func newExaminer[W, I any](rules *match.Rules[W, I]) examiner[W, I] {
	return examiner[W, I]{bench: newBench(rules)}
}

// examine is given the two ends' results of a trial, and returns nil unless there is a fault.
func (e *examiner[W, I]) examine(t trial[I], ours, theirs *table.Image, now time.Time) *match.Mismatch {
	if now.Before(e.next) {
		return nil
	}
	ticks := max(len(t.turns), 1)
	isNear := table.AreNear(ours, theirs, ticks)
	if isNear && now.Before(e.nextRepeat) {
		return nil
	}
	if e.nextRepeat = now.Add(repeatGap); !isNear {
		e.next = now.Add(examineGap)
	}
	if again := e.run(t); again != nil && again.Sum != ours.Sum && e.difference(ours, again, 0) != "" {
		ticks = 0 // Step does not repeat on this very machine
	} else if isNear || e.areNear(ours, theirs, ticks) || e.isOnAnEdge(t, ours, ticks) {
		return nil
	}
	field := cmp.Or(e.difference(ours, theirs, ticks), e.difference(ours, theirs, 0))
	if field == "" {
		return nil
	}
	e.next = now.Add(mismatchGap)
	return &match.Mismatch{Tick: t.tick, Field: field}
}

// isOnAnEdge reports whether last bits decide something here, such as whether a shot hits in this tick or the next.
func (e *examiner[W, I]) isOnAnEdge(t trial[I], ours *table.Image, ticks int) bool {
	from := t.from
	for _, by := range [...]int64{nudge, -nudge} {
		t.from = table.Nudged(from, by)
		if result := e.run(t); result == nil || !e.areNear(ours, result, ticks) {
			return true
		}
	}
	return false
}

// areNear also looks into the types that encode themselves, and takes an empty slice for nil.
func (e *examiner[W, I]) areNear(a, b *table.Image, ticks int) bool {
	if table.HaveSameRest(a, b) {
		return table.AreNear(a, b, ticks)
	}
	return e.difference(a, b, ticks) == ""
}

// difference names the first field that differs by more than the rounding of some ticks, or is "".
func (e *examiner[W, I]) difference(a, b *table.Image, ticks int) (field string) {
	rules, x, y := e.runner.Rules, new(W), new(W)
	if rules.Plan.Restore(a, x, rules.MaxStateSize, nil) != nil || rules.Plan.Restore(b, y, rules.MaxStateSize, nil) != nil {
		return ""
	}
	if ticks > 0 {
		return rules.Plan.GrossDifference(x, y, ticks)
	}
	field, _ = rules.Plan.Difference(x, y)
	return field
}
