// Package effect sees to it that a game gets each true effect once, however often its tick is predicted and whatever the link does.
package effect

import (
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A tick may have MaxPerTick effects, and MaxTickBytes of them, which one reliable message holds.
const (
	MaxPerTick   = 1 << 14
	MaxTickBytes = 640 << 10
)

// overhead is at least what an effect takes in a message besides its data.
const overhead = 21

// An Emitted effect is one of a tick that has run here.
type Emitted struct {
	wire.Record
	// Likeness is the same for two values that are equal but for their floats.
	Likeness    uint64
	Predictable bool
	// A private effect is only for the seats in To, which are in order.
	IsPrivate bool
	To        []wire.Seat
	// A sealed effect is for all to keep, and for one seat to open.
	IsSealed bool
}

// IsFor reports whether a seat may get the effect.
func (e *Emitted) IsFor(seat wire.Seat) bool {
	if !e.IsPrivate {
		return true
	}
	_, found := slices.BinarySearch(e.To, seat)
	return found
}

// At returns it as a game may get it.
func (e *Emitted) At(moment wire.Moment) Effect {
	return Effect{Record: e.Record, Moment: moment, Likeness: e.Likeness, Predictable: e.Predictable, IsPrivate: e.IsPrivate, IsSealed: e.IsSealed}
}

// A Batch is the effects of one tick.
type Batch struct {
	Effects []Emitted
	Dropped int // past a limit
	bytes   int
}

// Add keeps an effect, unless that would pass a limit.
func (b *Batch) Add(e Emitted) {
	if len(b.Effects) == MaxPerTick || len(e.Data) > wire.MaxEffectSize || b.bytes+len(e.Data) > MaxTickBytes {
		b.Dropped++
		return
	}
	b.bytes += len(e.Data)
	b.Effects = append(b.Effects, e)
}
