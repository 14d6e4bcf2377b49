// Package estate carries a match from one host to the next.
//
// A host keeps its heirs told of its will: the seats and the settings. The world they have as any player does. A host that quits adds its
// account of the last ticks. After a crash the heir holds an inquest, and goes on from the newest tick that any player has had confirmed.
package estate

import (
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// An account has up to effectsRoom of effects.
	effectsRoom = 4 << 20
	// A larger message takes its time.
	mostReliable = 32 << 10
)

// Settings are those of netplay.Options that are the host's.
type Settings struct {
	MaxPlayers, MaxSpectators, Bots, InputDelay, SnapshotRate int
	KeepPlace                                                 time.Duration
	FixedDelay, HeirsHoldSecrets                              bool
}

// A Will is what a host has that its players lack.
type Will struct {
	Settings Settings
	Seats    seats.Will
	Match    netclock.MatchID
	// Awaited are the peers whose games are running.
	Awaited []netclock.PeerID
	// Needless is the moment up to which no player who is behind needs the effects.
	Needless wire.Moment
	// Ran is the tally between two matches, for an heir who has no state.
	Ran match.Tally
}

// A testament is a host's last message to its heir.
type testament struct {
	will      Will
	account   match.Account
	madeAt    int64 // in Unix nanoseconds
	timeline  []byte
	hostStays bool
}

var catalog plan.Catalog

// encode never fails, since these types hold nothing of the game's.
func encode[T any](b []byte, value *T) []byte {
	p, _ := plan.For[T](&catalog)
	b, _ = p.Append(b, value)
	return b
}

// limitFor returns the most bytes in a message, for worlds of a size.
func limitFor(stateSize int) int { return match.MaxEncodedSize(stateSize) + 32<<20 }

func decode[T any](data []byte, limit int) (*T, error) {
	p, _ := plan.For[T](&catalog)
	value := new(T)
	if err := p.Decode(data, value, limit); err != nil {
		return nil, fmt.Errorf("%w: %w", wire.ErrMalformed, err)
	}
	return value, nil
}

func unpack[T any](data []byte, limit int) (*T, error) {
	data, err := wire.Decompress(data, limit)
	if err != nil {
		return nil, err
	}
	return decode[T](data, limit)
}

// merge adds what a later account knows, and reports whether that was of use.
func merge(a, later *match.Account) bool {
	known, through := a.Last(), later.Last()
	if later.TurnsAfter < 0 || later.Tick < 0 || through.Tick > 1<<60 {
		return false
	}
	if later.State == nil {
		if later.Match != a.Match || a.State == nil || later.TurnsAfter > known.Tick || known.After(through) {
			return false
		}
		a.Turns, a.Delay = append(a.Turns, later.Turns[known.Tick-later.TurnsAfter:]...), later.Delay
		return true
	}
	if later.TurnsAfter > later.Tick || later.TurnsAfter+netclock.Tick(len(later.Turns)) < later.Tick {
		return false
	}
	effects := a.Effects
	*a = *later
	a.Effects = effects
	return true
}
