package predict

import (
	"iter"

	"github.com/ebitempo/ebitempo/netclock"
)

// rounding is the share of a tick within which a position counts as the full tick: a sliver of a step is all noise.
const rounding = 0.05

func rounded(p netclock.Position) netclock.Position {
	switch {
	case p.Fraction <= rounding:
		return whole(p.Tick - 1)
	case p.Fraction >= 1-rounding:
		return whole(p.Tick)
	}
	return p
}

func lastFull(p netclock.Position) netclock.Tick {
	if p.Fraction < 1 {
		return p.Tick - 1
	}
	return p.Tick
}

// A stepper plans the steps of each frame. It reads no clock.
type stepper struct {
	full     netclock.Tick // the last full tick of the last frame
	from     netclock.Tick // where the next frame starts
	restored bool
	newest   netclock.Tick // the highest ever predicted in full, in this match
}

func (s *stepper) begin(full netclock.Tick) {
	*s = stepper{full: full, from: full, newest: max(s.newest, full)}
}

func (s *stepper) restore(tick netclock.Tick) {
	if !s.restored || tick < s.from {
		s.from, s.restored = tick, true
	}
}

// steps moves on to target. A batch holds only replayed ticks, whose inputs are alike.
func (s *stepper) steps(target netclock.Position, maxBatch int, inputs inputHooks) iter.Seq[Timing] {
	return func(yield func(Timing) bool) {
		from, replayed, full := s.from, s.full, lastFull(target)
		s.full, s.from, s.restored = full, max(from, full), false
		for index := 1; from < target.Tick; index++ {
			step := Timing{Position: whole(from + 1), InStep: true, From: from, Index: index, First: index == 1, Batch: 1}
			for step.Batch < maxBatch && step.Tick < min(replayed, full) && (inputs == nil || inputs.alike(step.Tick, step.Tick+1)) {
				step.Tick++
				step.Batch++
			}
			if step.Tick > full {
				step.Position, step.Partial = target, true
			} else {
				step.FinalFull, step.FirstTime = step.Tick == full, step.Tick > s.newest
				s.newest = max(s.newest, step.Tick)
			}
			from, step.Final = step.Tick, step.Tick == target.Tick
			if !yield(step) {
				return
			}
		}
	}
}
