package effect

import (
	"cmp"
	"hash/crc32"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// MaxWaiting is how many effects wait for their ticks to be drawn. Beyond it, the oldest come early.
	MaxWaiting = 1 << 18
	// Past maxClaims unconfirmed effects, the next wait until they are confirmed.
	maxClaims = 1 << 16
)

// An Effect is one that this end may give its game.
type Effect struct {
	wire.Record
	wire.Moment
	Likeness uint64
	// Predictable says that this end may have predicted it.
	Predictable bool
	IsPrivate   bool
	IsSealed    bool
	// Since is when this end last was up to date, before it heard of the effect.
	Since time.Time
}

// A Ledger pairs the effects that the game has been given in advance with those that turn out to happen.
type Ledger struct {
	claims    []claim  // given as predictions, in the order of their first ticks
	unmatched []Effect // confirmed, and perhaps among the claims
	waiting   []Effect // for their ticks to be drawn
	debts     debts

	// The rest is kept only so that a frame allocates nothing.
	truths []truth
	heads  map[likeness]int
	due    []Effect
}

// A likeness is what two effects must have in common to be one.
type likeness struct {
	match netclock.MatchID
	kind  uint32
	owner wire.Seat
	shape uint64
	exact uint32 // a checksum of the data, or 0 to leave the floats out
}

func (e *Effect) likeness() likeness {
	return likeness{e.Match, e.Type, e.Owner, e.Likeness, crc32.ChecksumIEEE(e.Data)}
}

func (k likeness) withoutFloats() likeness {
	k.exact = 0
	return k
}

// A claim is an effect that has been given, and has yet to be confirmed.
type claim struct {
	likeness
	first, last netclock.Tick // of the ticks in which it has been predicted
	slack       netclock.Tick
	isPaired    bool
	isConfirmed bool
	next        int // the next claim of its likeness, plus 1
}

// A truth is a confirmed effect, or one of the newest prediction, while Reconcile looks for its claim.
type truth struct {
	Effect
	key                   likeness
	isPaired, isConfirmed bool
}

// Confirm takes an effect that has really happened. They must come in the order of their ticks.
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
	Effects []Effect    // of the ticks after that, in order
	// Heard is the moment up to which every confirmed effect has come. Those of later ticks may be on their way.
	Heard wire.Moment
	// Slack is by how many ticks an effect may move and still be the same one.
	Slack netclock.Tick
}

// Reconcile queues whatever is confirmed or predicted and has not been given before. Its time is linear in their number.
func (l *Ledger) Reconcile(p Prediction) {
	// The prediction stands for a confirmed effect until it starts from a state that has it.
	settled := 0
	for l.truths = l.truths[:0]; settled < len(l.unmatched) && !l.unmatched[settled].After(p.From); settled++ {
		l.truths = append(l.truths, truth{Effect: l.unmatched[settled], key: l.unmatched[settled].likeness(), isConfirmed: true})
	}
	l.unmatched = slices.Delete(l.unmatched, 0, settled)
	for i := range p.Effects {
		l.truths = append(l.truths, truth{Effect: p.Effects[i], key: p.Effects[i].likeness()})
	}
	for i := range l.claims {
		l.claims[i].slack = max(l.claims[i].slack, p.Slack)
	}
	if l.pair(func(k likeness) likeness { return k }) {
		l.pair(likeness.withoutFloats)
	}
	if p.Heard.After(p.From) {
		p.Heard = p.From
	}
	l.forget(p.Heard)
	l.giveUnpaired(p.Slack)
}

// pair gives each truth the oldest claim that is like it and near enough. It reports whether any truth is left over.
func (l *Ledger) pair(keyOf func(likeness) likeness) (areLeft bool) {
	if len(l.claims) == 0 || len(l.truths) == 0 {
		return false
	}
	if l.heads == nil {
		l.heads = map[likeness]int{}
	}
	defer clear(l.heads)
	for i := len(l.claims) - 1; i >= 0; i-- {
		if c := &l.claims[i]; !c.isPaired {
			c.next, l.heads[keyOf(c.likeness)] = l.heads[keyOf(c.likeness)], i+1
		}
	}
	for i := range l.truths {
		t := &l.truths[i]
		if t.isPaired {
			continue
		}
		head := l.heads[keyOf(t.key)]
		for head != 0 && l.claims[head-1].last+l.claims[head-1].slack < t.Tick {
			head = l.claims[head-1].next
		}
		if head != 0 && l.claims[head-1].first-l.claims[head-1].slack <= t.Tick {
			c := &l.claims[head-1]
			c.likeness, c.last, c.isPaired, c.isConfirmed = t.key, max(c.last, t.Tick), true, t.isConfirmed
			t.isPaired, head = true, c.next
		}
		l.heads[keyOf(t.key)], areLeft = head, areLeft || !t.isPaired
	}
	return areLeft
}

// forget drops the claims that have been confirmed, and those that it is too late to confirm.
func (l *Ledger) forget(heard wire.Moment) {
	l.claims = slices.DeleteFunc(l.claims, func(c claim) bool {
		return c.isConfirmed || heard.After(wire.Moment{Match: c.match, Tick: c.last + c.slack})
	})
	for i := range l.claims {
		l.claims[i].isPaired = false
	}
}

func (l *Ledger) giveUnpaired(slack netclock.Tick) {
	before := len(l.claims)
	for i := range l.truths {
		switch t := &l.truths[i]; {
		case t.isPaired:
		case t.isConfirmed:
			l.waiting = append(l.waiting, t.Effect)
		case len(l.claims) < maxClaims:
			l.waiting = append(l.waiting, t.Effect)
			l.claims = append(l.claims, claim{likeness: t.key, first: t.Tick, last: t.Tick, slack: slack})
		}
	}
	if before > 0 && len(l.claims) > before && l.claims[before].first < l.claims[before-1].first {
		slices.SortStableFunc(l.claims, func(a, b claim) int { return cmp.Compare(a.first, b.first) })
	}
}

// Release returns the effects that are due: those up to the moment that is being drawn, and those
// of its match that this end predicts, since it draws them ahead. The result is valid until the next call.
func (l *Ledger) Release(drawn wire.Moment, now time.Time) []Effect {
	l.due = l.due[:0]
	excess := len(l.waiting) - MaxWaiting
	l.waiting = slices.DeleteFunc(l.waiting, func(e Effect) bool {
		isDue := len(l.due) < excess || !e.After(drawn) || (e.Match == drawn.Match && e.Predictable)
		if isDue && !l.debts.settle(&e, now) {
			l.due = append(l.due, e)
		}
		return isDue
	})
	return l.due
}
