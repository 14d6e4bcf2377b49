package netplay

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// Emit has Step announce a sound, a spark or the like, as a plain value of any type. On every screen, the handlers that [OnEffect]
// has added for that type get it once, as its tick is drawn. Its owner, who caused it, gets it as soon as it is predicted,
// and so may get one that turns out not to happen. In OneWorld and with Rollback, every player may.
//
// If the type has the method "VisibleTo(PlayerID) bool", only those get it for whom that is true now. A tick may have 16,384 effects
// of 64 KiB each, and 640 KiB in all. More are dropped: see Stats.DroppedEffects. A type that cannot be sent ends the game with an ErrType.
func Emit[E, I any](t Turn[I], owner PlayerID, effect E) { emit(t, owner, effect, true) }

// EmitConfirmed is Emit for what must never be shown in error, such as a knockout. Nobody gets it before the host has run its tick.
func EmitConfirmed[E, I any](t Turn[I], effect E) { emit(t, Nobody, effect, false) }

type private interface{ VisibleTo(PlayerID) bool }

func emit[E, I any](t Turn[I], owner PlayerID, value E, predictable bool) {
	if c := t.context; c.onlyOf == wire.Nobody || (predictable && wire.Seat(owner).Machine() == c.onlyOf) {
		addEffect(c, wire.Seat(owner), value, predictable)
	}
}

func addEffect[E any](c *turnContext, owner wire.Seat, value E, predictable bool) {
	m := messageOf[E](c.vocabulary, false)
	if c.err = cmp.Or(c.err, m.err); c.err != nil {
		return
	}
	e := effect.Emitted{Record: wire.Record{Type: m.id, Owner: owner}, Predictable: predictable}
	if e.Data, c.err = m.Append(nil, &value); predictable && c.err == nil {
		e.Likeness, c.err = m.Likeness(&value)
	}
	if secret, isPrivate := any(&value).(private); isPrivate { // now, since the method may read what later ticks change
		e.IsPrivate = true
		for _, seat := range c.audience {
			seesIt := func(guest PlayerID) bool { return wire.Seat(guest).Machine() == seat && secret.VisibleTo(guest) }
			if secret.VisibleTo(PlayerID(seat)) || slices.ContainsFunc(c.guests, seesIt) { // they share a screen
				e.To = append(e.To, seat)
			}
		}
	}
	c.result.Add(e)
}

// A Stage is where effects come: a *Game or a *Replay. It belongs to the game's goroutine.
type Stage interface{ stage() *handlers }

// OnEffect adds a handler for the effects of one type. It runs inside the clock's Advance, or a replay's Update.
// A type that cannot be sent, or that has the name of another effect's, ends the game with an ErrType.
//
// late is how far the picture is past the effect's tick: next to nothing as a rule. Those that an
// outage has held up all come when it ends, so leave out a sound that is very late.
func OnEffect[E any](stage Stage, handler func(effect E, late time.Duration)) (remove func()) {
	h := stage.stage()
	m := messageOf[E](h.vocabulary, false)
	h.err = cmp.Or(h.err, m.err)
	return h.onEffect.Add(func(due match.DueEffect) {
		var value E
		if m.err != nil || due.Type != m.id {
			return
		}
		if err := m.Decode(due.Data, &value, wire.MaxEffectSize); err != nil {
			h.err = cmp.Or(h.err, fmt.Errorf("%w: an effect of type %T does not decode: %w", netclock.ErrProtocol, value, err))
			return
		}
		handler(value, due.Late)
	})
}
