package netplay

import (
	"fmt"
	"reflect"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/event"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxEffects is the most in one tick.
	maxEffects = 200
	// An effect is taken for a predicted one of the same type and owner that was at most effectSlack from it.
	effectSlack = 500 * time.Millisecond
)

// An emitted effect is one of the tick that has just run.
type emitted struct {
	wire.Record
	predictable bool
	visibleTo   func(PlayerID) bool // nil for everyone
}

func (e *emitted) isFor(player PlayerID) bool { return e.visibleTo == nil || e.visibleTo(player) }

// Emit has Step announce a sound, a spark or the like, as a plain value of any type. On every screen, the handlers that [OnEffect]
// has added for that type get it once, as its tick is drawn. Its owner, who caused it, gets it as soon as it is predicted,
// and so may get one that turns out not to happen. With Rollback, every player may.
//
// If the type has the method "VisibleTo(PlayerID) bool", only those get it. A tick may have 200
// effects of 4 KiB each; more, or a type that cannot be sent, ends the game with an error.
func Emit[E, I any](t Turn[I], owner PlayerID, effect E) { emit(t, owner, effect, true) }

// EmitConfirmed is Emit for what must never be shown in error, such as a knockout. Nobody gets it before the host has run its tick.
func EmitConfirmed[E, I any](t Turn[I], effect E) { emit(t, Nobody, effect, false) }

func emit[E, I any](t Turn[I], owner PlayerID, effect E, predictable bool) {
	c := t.context
	if !c.wants(owner, predictable) {
		return
	}
	record, err := newRecord(owner, &effect)
	if err == nil && len(c.effects) == maxEffects {
		err = fmt.Errorf("%w: more than %d effects in tick %d", netclock.ErrLimit, maxEffects, t.Tick)
	}
	if err != nil {
		c.err = err
		return
	}
	e := emitted{Record: record, predictable: predictable}
	if private, ok := any(&effect).(interface{ VisibleTo(PlayerID) bool }); ok {
		e.visibleTo = private.VisibleTo
	}
	c.effects = append(c.effects, e)
}

func newRecord[T any](owner PlayerID, value *T) (wire.Record, error) {
	if err := plain.Check[T](); err != nil {
		return wire.Record{}, err
	}
	data, err := plain.Append(nil, value)
	if len(data) > wire.MaxRecordSize {
		err = fmt.Errorf("%w: a %s of %d bytes, limit %d", netclock.ErrTooLarge, reflect.TypeFor[T](), len(data), wire.MaxRecordSize)
	}
	return wire.Record{Type: plain.NameHash[T](), Owner: uint32(owner), Data: data}, err
}

// A dueEffect is one as the game's handlers get it.
type dueEffect struct {
	wire.Record
	late time.Duration
}

// A Stage is where effects come: a *Game or a *Replay. It belongs to the game's goroutine.
type Stage interface {
	effectHandlers() *event.List[dueEffect]
}

// OnEffect adds a handler for the effects of one type. It runs inside the clock's Advance, or a replay's Update.
//
// late is how long ago the effect's tick was drawn: next to nothing as a rule. Those that an
// outage has held up all come when it ends, so leave out a sound that is very late.
func OnEffect[E any](stage Stage, handler func(effect E, late time.Duration)) (remove func()) {
	wanted := plain.NameHash[E]()
	return stage.effectHandlers().Add(func(due dueEffect) {
		var effect E
		if due.Type == wanted && plain.Decode(due.Data, &effect) == nil {
			handler(effect, due.late)
		}
	})
}
