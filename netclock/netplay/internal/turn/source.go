package turn

import (
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/late"
)

// Limits are those of package late, in ticks.
type Limits struct{ Tap, Guess netclock.Tick }

// LimitsAt returns the limits at a rate and a scale.
func LimitsAt(rate netclock.Rate, scale float64) Limits {
	return Limits{rate.Ticks(late.Scaled(late.TapLimit, scale)), rate.Ticks(late.Scaled(late.GuessLimit, scale))}
}

// LateTaps are one player's actions that hold a tap, and have missed their ticks.
type LateTaps[I any] struct {
	late.Taps[netclock.Tick, Action[I]]
}

// Apply returns what runs in a tick: the oldest late tap that may, or else the tick's own action.
func (t *LateTaps[I]) Apply(tick netclock.Tick, own Action[I], limits Limits) Action[I] {
	tap, ok := t.Take(tick, limits.Tap, own.HasTap() && !own.Missing)
	if !ok {
		return own
	}
	tap.Input.LateBy = tick - tap.Tick
	if tap.Input.ViewAge != 0 {
		tap.Input.ViewAge += int64(tap.Input.LateBy) * ViewSteps
	}
	return tap.Input
}

// A Source turns one player's actions, as they come, into one for each tick.
type Source[I any] struct {
	Queue[I]
	newest     Input[I]
	newestTick netclock.Tick // from which newest counts
	lateTaps   LateTaps[I]
}

// SourceAfter returns one that goes on from the input that a tick has run.
func SourceAfter[I any](tick netclock.Tick, last Input[I]) Source[I] {
	return Source[I]{Queue: Queue[I]{Last: tick}, newest: last, newestTick: tick}
}

// TakeAll takes those of a queue that are new.
func (s *Source[I]) TakeAll(q *Queue[I], confirmed netclock.Tick, limits Limits) {
	for tick := max(q.first(), s.Last+1); tick <= q.Last; tick++ {
		s.Take(tick, q.actions[tick-q.first()], confirmed, limits)
	}
}

// Take queues the next action that has come. Earlier missing ones are lost, so it fills them with guesses.
// It reports whether the action is not what the last one led to expect.
func (s *Source[I]) Take(tick netclock.Tick, a Action[I], confirmed netclock.Tick, limits Limits) (isNews bool) {
	isNews = a.Data != s.newest.Repeat().Data
	if tick <= confirmed {
		s.Last = tick
		if a.HasTap() && confirmed-tick < limits.Tap {
			s.lateTaps.Add(tick, a)
		}
	} else {
		for lost := max(s.Last, confirmed) + 1; lost < tick; lost++ {
			s.Add(lost, s.guess(lost, limits))
		}
		s.Add(tick, a)
	}
	s.newest, s.newestTick = a.Input, max(tick, confirmed+1)
	return isNews
}

func (s *Source[I]) guess(tick netclock.Tick, limits Limits) Action[I] {
	if tick-s.newestTick > limits.Guess {
		return Action[I]{Missing: true}
	}
	return Action[I]{Input: s.newest.Repeat(), Missing: true}
}

// Confirm returns the action that a tick runs.
func (s *Source[I]) Confirm(tick netclock.Tick, limits Limits) Action[I] {
	a, found := s.At(tick)
	if !found {
		a = s.guess(tick, limits)
	}
	s.DropThrough(tick)
	return s.lateTaps.Apply(tick, a, limits)
}

// Settled returns the tick up to which every tap has run, or will in its own tick. It is 0 while a late one waits.
func (s *Source[I]) Settled() netclock.Tick {
	if !s.lateTaps.IsEmpty() {
		return 0
	}
	return s.Last
}
