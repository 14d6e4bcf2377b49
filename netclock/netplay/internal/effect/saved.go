package effect

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// recentLife is how long a client keeps what it has heard, unless its host has asked for more.
const recentLife = 30 * time.Second

// A Tick is the effects of one, as they go to a new host.
type Tick struct {
	wire.Moment
	Effects []Emitted
}

// Splice returns the older ticks that come before all the newer ones, and then those.
func Splice(older, newer []Tick) []Tick {
	if len(newer) > 0 {
		older = slices.DeleteFunc(older, func(t Tick) bool { return !newer[0].After(t.Moment) })
	}
	return slices.Concat(older, newer)
}

// Keep logs an effect that a client has heard. They must come in the order of their ticks.
func (l *Log) Keep(e *Effect, me wire.Seat, now time.Time) {
	kept := Emitted{Record: e.Record, Likeness: e.Likeness, Predictable: e.Predictable, IsPrivate: e.IsPrivate, IsSealed: e.IsSealed}
	if kept.Data = slices.Clone(kept.Data); e.IsPrivate { // or else it would keep its whole message
		kept.To = []wire.Seat{me}
	}
	if len(l.ticks) == 0 || l.ticks[len(l.ticks)-1].Moment != e.Moment {
		l.ticks = append(l.ticks, loggedTick{Moment: e.Moment, at: now})
	}
	last := &l.ticks[len(l.ticks)-1]
	last.effects, l.bytes = append(last.effects, kept), l.bytes+kept.size()
}

// TrimKept forgets what is neither recent nor after a moment.
func (l *Log) TrimKept(needless wire.Moment, now time.Time) {
	var old wire.Moment
	for i := 0; i < len(l.ticks) && now.Sub(l.ticks[i].at) > recentLife && !l.ticks[i].After(needless); i++ {
		old = l.ticks[i].Moment
	}
	l.Trim(old, now)
}

// Save returns the ticks after a moment, or the newest of them that take about room bytes.
func (l *Log) Save(after wire.Moment, withPrivate bool, room int) (saved []Tick) {
	for _, t := range slices.Backward(l.ticks[l.firstAfter(after):]) {
		if room -= t.size(); room < 0 {
			break
		}
		effects := slices.DeleteFunc(slices.Clone(t.effects), func(e Emitted) bool { return e.IsPrivate && !withPrivate })
		saved = append(saved, Tick{t.Moment, effects})
	}
	slices.Reverse(saved)
	return saved
}

// Restore adds saved ticks up to a moment, as far as they are in order.
func (l *Log) Restore(saved []Tick, through wire.Moment, now time.Time) {
	for _, t := range saved {
		var batch Batch
		for _, e := range t.Effects {
			batch.Add(e)
		}
		if !t.After(through) && l.firstAfter(wire.Moment{Match: t.Match, Tick: t.Tick - 1}) == len(l.ticks) {
			l.Add(t.Moment, batch.Effects, now)
		}
	}
}

// Prepend adds saved ticks up to a moment, as far as they are older than all that it has.
func (l *Log) Prepend(saved []Tick, through wire.Moment, now time.Time) {
	if len(l.ticks) > 0 {
		through = wire.Earliest(through, wire.Moment{Match: l.ticks[0].Match, Tick: l.ticks[0].Tick - 1})
	}
	var older Log
	older.Restore(saved, through, now)
	l.ticks, l.bytes = append(older.ticks, l.ticks...), l.bytes+older.bytes
}

// Cut removes the effects after a moment, and returns those of them that a seat has had.
func (l *Log) Cut(after wire.Moment, me wire.Seat, opener Opener) (cut []Effect) {
	first := l.firstAfter(after)
	for _, t := range l.ticks[first:] {
		l.bytes -= t.size()
		for _, e := range t.effects {
			if had, isOurs := opener.Open(e.At(t.Moment)); isOurs && e.IsFor(me) {
				cut = append(cut, had)
			}
		}
	}
	l.ticks = slices.Delete(l.ticks, first, len(l.ticks))
	return cut
}
