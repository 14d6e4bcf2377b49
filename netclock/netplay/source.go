package netplay

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// deadline is how long after its tick the host waits for an input.
	deadline = 250 * time.Millisecond
	// A player who has missed it is waited for again once they have met it for probation.
	probation = 500 * time.Millisecond
)

// A source is a player or a bot, as the sequencer gets their inputs.
type source[I any] struct {
	inputQueue[I]
	isAwaited bool
	// awaitedFrom is the host's tick from which an input that meets the deadline makes them awaited.
	awaitedFrom netclock.Tick

	newest     input[I]
	newestTick netclock.Tick // in which that counts
	hasLate    bool          // newest came after its tick was confirmed, and has not run
}

// take queues the next input that has come. Those before it never will.
func (s *source[I]) take(tick netclock.Tick, in queuedInput[I], confirmed netclock.Tick, rate netclock.Rate) {
	if tick <= confirmed {
		s.last = tick
		if isTap := s.newest.Repeat().encoded != s.newest.encoded; !s.hasLate || !isTap {
			s.newest, s.newestTick, s.hasLate = in.input, confirmed+1, !in.missing
		}
		return
	}
	for lost := max(s.last, confirmed) + 1; lost < tick; lost++ {
		s.add(lost, s.standIn(lost, rate))
	}
	s.add(tick, in)
	s.newest, s.newestTick, s.hasLate = in.input, tick, false
}

func (s *source[I]) standIn(tick netclock.Tick, rate netclock.Rate) queuedInput[I] {
	switch {
	case s.hasLate:
		s.hasLate = false
		return queuedInput[I]{input: s.newest}
	case tick-s.newestTick <= rate.Ticks(guessLimit):
		return queuedInput[I]{s.newest.Repeat(), true}
	}
	return queuedInput[I]{missing: true}
}

// confirm returns the input that a tick runs.
func (s *source[I]) confirm(tick netclock.Tick, rate netclock.Rate) queuedInput[I] {
	in, found := s.at(tick)
	if !found {
		in = s.standIn(tick, rate)
	}
	s.dropThrough(tick)
	return in
}

// judge decides whether to wait for the player, given the host's tick and the last whose deadline has passed.
func (s *source[I]) judge(tick, overdue netclock.Tick, rate netclock.Rate) {
	switch {
	case s.last == 0: // they have yet to begin
	case s.last < overdue:
		s.isAwaited, s.awaitedFrom = false, tick+rate.Ticks(probation)
	case tick >= s.awaitedFrom:
		s.isAwaited = true
	}
}
