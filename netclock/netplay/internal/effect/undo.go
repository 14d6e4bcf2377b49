package effect

import (
	"slices"
	"time"
)

// debtLife is how long after a change of host the ticks and commands that it has undone may run again.
const debtLife = 10 * time.Second

// debts are effects that the game has been given, of ticks that a new host has not taken over. Each stands for the next one like it.
type debts struct {
	counts map[likeness]int
	until  time.Time
}

// debtOf leaves out the match, since a command may run again in the next.
func debtOf(e *Effect) likeness {
	key := e.likeness()
	if key.match = 0; e.Likeness != 0 {
		return key.withoutFloats()
	}
	return key
}

// Defer keeps the debts for longer, since something that was undone has yet to run again.
func (l *Ledger) Defer(now time.Time) { l.debts.until = now.Add(debtLife) }

// Undo takes back confirmed effects.
func (l *Ledger) Undo(undone []Effect, now time.Time) {
	if len(undone) == 0 {
		return
	}
	if l.debts.until = now.Add(debtLife); l.debts.counts == nil {
		l.debts.counts = map[likeness]int{}
	}
	type instance struct {
		likeness
		tick int64
	}
	counts := map[instance]int{}
	for i := range undone {
		counts[instance{debtOf(&undone[i]), int64(undone[i].Tick)}]++
	}
	for _, notGiven := range [...]*[]Effect{&l.unmatched, &l.waiting} {
		*notGiven = slices.DeleteFunc(*notGiven, func(e Effect) bool {
			key := instance{debtOf(&e), int64(e.Tick)}
			counts[key]--
			return counts[key] >= 0
		})
	}
	for key, count := range counts {
		l.debts.counts[key.likeness] += max(count, 0)
	}
}

// settle reports whether an effect has been given already.
func (d *debts) settle(e *Effect, now time.Time) bool {
	if now.After(d.until) {
		d.counts = nil
	}
	if d.counts == nil || d.counts[debtOf(e)] == 0 {
		return false
	}
	d.counts[debtOf(e)]--
	return true
}
