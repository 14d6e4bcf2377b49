// Package effect sees to it that a game gets each of its effects once, however often their ticks are predicted.
package effect

import (
	"bytes"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// MaxWaiting is how many effects wait for their ticks to be drawn. Beyond it, the oldest come early.
const MaxWaiting = 4096

// An Effect is one that a tick has emitted.
type Effect struct {
	wire.Record
	wire.Moment
	// Predictable says that this peer may have predicted it.
	Predictable bool
}

// A Ledger pairs the effects that the game has been given in advance with those that turn out to happen.
type Ledger struct {
	given     []claim  // as predictions
	unmatched []Effect // confirmed, and perhaps among those
	waiting   []Effect // for their ticks to be drawn
	truth     []claim  // what has happened, and what the newest prediction has
}

// A claim is an effect, while Reconcile looks for its pair.
type claim struct {
	Effect
	paired, confirmed bool
}

// Confirm takes an effect that has really happened.
func (l *Ledger) Confirm(e Effect) {
	if e.Predictable && len(l.unmatched) < MaxWaiting {
		l.unmatched = append(l.unmatched, e)
	} else {
		l.waiting = append(l.waiting, e)
	}
}

// A Prediction is what a peer now expects.
type Prediction struct {
	From    wire.Moment // the confirmed state that it starts from
	Effects []Effect    // of the ticks after that
	// Heard is the moment up to which every confirmed effect has come. Those of later ticks may be on their way.
	Heard wire.Moment
	// Slack is by how many ticks an effect may move and still be the same one.
	Slack netclock.Tick
}

// Two effects of one type and owner are taken for the same by the first of these that finds a pair.
var likenesses = []func(a, b *Effect) bool{
	func(a, b *Effect) bool { return a.Tick == b.Tick && bytes.Equal(a.Data, b.Data) },
	func(a, b *Effect) bool { return bytes.Equal(a.Data, b.Data) },
	func(_, _ *Effect) bool { return true },
}

// Reconcile queues whatever is confirmed or predicted and has not been given before.
func (l *Ledger) Reconcile(p Prediction) {
	l.truth = l.truth[:0]
	l.unmatched = slices.DeleteFunc(l.unmatched, func(e Effect) bool {
		isStillPredicted := e.After(p.From)
		if !isStillPredicted {
			l.truth = append(l.truth, claim{Effect: e, confirmed: true})
		}
		return !isStillPredicted
	})
	for _, e := range p.Effects {
		l.truth = append(l.truth, claim{Effect: e})
	}
	for _, alike := range likenesses {
		for i := range l.truth {
			l.pair(&l.truth[i], alike, &p)
		}
	}
	l.forget(&p)
	for _, c := range l.truth {
		if c.paired {
			continue
		}
		l.waiting = append(l.waiting, c.Effect)
		if !c.confirmed && len(l.given) < MaxWaiting {
			l.given = append(l.given, claim{Effect: c.Effect})
		}
	}
}

// pair finds the nearest given effect that a claim is the same as.
func (l *Ledger) pair(c *claim, alike func(a, b *Effect) bool, p *Prediction) {
	var nearest *claim
	least := p.Slack + 1
	for i := 0; i < len(l.given) && !c.paired && least > 0; i++ {
		g := &l.given[i]
		apart := max(g.Tick-c.Tick, c.Tick-g.Tick)
		awaitsConfirmation := g.After(p.Heard) && !g.After(p.From)
		isFree := !g.paired && (c.confirmed || !awaitsConfirmation)
		if isFree && apart < least && g.Match == c.Match && g.Type == c.Type && g.Owner == c.Owner && alike(&g.Effect, &c.Effect) {
			nearest, least = g, apart
		}
	}
	if nearest != nil {
		c.paired = true
		*nearest = claim{Effect: c.Effect, paired: true, confirmed: c.confirmed}
	}
}

// forget drops what has been confirmed, and what it is too late to confirm.
func (l *Ledger) forget(p *Prediction) {
	oldest := wire.Moment{Match: p.Heard.Match, Tick: p.Heard.Tick - p.Slack}
	l.given = slices.DeleteFunc(l.given, func(g claim) bool { return g.confirmed || oldest.After(g.Moment) })
	for i := range l.given {
		l.given[i].paired = false
	}
}

// Release gives the game the effects that are due.
func (l *Ledger) Release(isDue func(Effect) bool, give func(Effect)) {
	var due []Effect
	excess := len(l.waiting) - MaxWaiting
	l.waiting = slices.DeleteFunc(l.waiting, func(e Effect) bool {
		goes := len(due) < excess || isDue(e)
		if goes {
			due = append(due, e)
		}
		return goes
	})
	for _, e := range due { // only now, since a handler may stop the game
		give(e)
	}
}
