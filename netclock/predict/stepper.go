package predict

import (
	"cmp"
	"iter"
	"slices"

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
	stops    []stop        // by tick
}

// A stop is a tick whose state came from the host, and which no batch may step over.
type stop struct {
	tick      netclock.Tick
	lasting   bool // a History keeps the state, so it holds for later replays too
	corrected bool // it may differ from the prediction
}

func (s *stepper) begin(full netclock.Tick) {
	*s = stepper{full: full, from: full, newest: max(s.newest, full), stops: s.stops[:0]}
}

func (s *stepper) findStop(tick netclock.Tick) (int, bool) {
	return slices.BinarySearchFunc(s.stops, tick, func(s stop, tick netclock.Tick) int { return cmp.Compare(s.tick, tick) })
}

func (s *stepper) addStop(tick netclock.Tick) *stop {
	i, found := s.findStop(tick)
	if !found {
		s.stops = slices.Insert(s.stops, i, stop{tick: tick})
	}
	return &s.stops[i]
}

// dropStops forgets those before a tick.
func (s *stepper) dropStops(oldest netclock.Tick) {
	i, _ := s.findStop(oldest)
	s.stops = slices.Delete(s.stops, 0, i)
}

func (s *stepper) markCorrected(tick netclock.Tick) { s.addStop(tick).corrected = true }

// confirm is restore for a state that a History keeps. If no step has reached its tick, the steps go on and meet it there.
func (s *stepper) confirm(tick netclock.Tick) {
	s.addStop(tick).lasting = true
	if tick <= s.full {
		s.restore(tick)
	}
}

func (s *stepper) restore(tick netclock.Tick) {
	s.addStop(tick)
	if !s.restored || tick < s.from {
		s.from, s.restored = tick, true
	}
}

// mayJoin reports whether a tick and the next may be in one batch.
func (s *stepper) mayJoin(tick netclock.Tick, inputs inputHooks) bool {
	_, isStop := s.findStop(tick)
	return !isStop && (inputs == nil || inputs.alike(tick, tick+1))
}

// steps moves on to target. A batch holds only replayed ticks, whose inputs are alike.
func (s *stepper) steps(target netclock.Position, maxBatch int, inputs inputHooks) iter.Seq[Timing] {
	return func(yield func(Timing) bool) {
		from, replayed, full := s.from, s.full, lastFull(target)
		s.full, s.from, s.restored = full, max(from, full), false
		for index := 1; from < target.Tick; index++ {
			step := Timing{Position: whole(from + 1), InStep: true, From: from, Index: index, First: index == 1, Batch: 1}
			if i, found := s.findStop(from); found {
				step.Corrected = s.stops[i].corrected
			}
			for step.Batch < maxBatch && step.Tick < min(replayed, full) && s.mayJoin(step.Tick, inputs) {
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
				break
			}
		}
		s.stops = slices.DeleteFunc(s.stops, func(s stop) bool { return !s.lasting })
	}
}
