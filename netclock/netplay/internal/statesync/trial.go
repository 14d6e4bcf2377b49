package statesync

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// noEffects is a Setting.OnlyOf that no player is.
const noEffects wire.Seat = math.MaxUint32

// A trial is some turns to run from a world, only to see what comes of them.
type trial[I any] struct {
	from  *table.Image
	turns []turn.Turn[I]
	tick  netclock.Tick // to name in a report
	// seat, if set, is the one from whom the result is hidden again.
	seat wire.Seat
}

// auditOf returns the trial by which a host and a client compare their Steps, where the true turns would tell secrets or need what is left out.
// It is the tick after a state that the client has, with the client's own input. So its result tells the client nothing.
func auditOf[I any](state *match.Image, seat wire.Seat, input []byte) (trial[I], error) {
	r := wire.Reader{Rest: state.Players}
	players := turn.ReadPlayers(&r, (*turn.Input[I]).UnmarshalBinary)
	if i, plays := turn.Find(players, seat); plays {
		players[i].Input = turn.Input[I]{}
		r.Decoded(players[i].UnmarshalBinary(input))
	}
	return trial[I]{state.World, []turn.Turn[I]{{Tick: state.Tick + 1, Players: players}}, state.Tick + 1, seat}, r.Err()
}

// A bench runs trials.
type bench[W, I any] struct {
	runner match.Runner[W, I]
	shelf  plan.Shelf
}

func newBench[W, I any](rules *match.Rules[W, I]) bench[W, I] {
	return bench[W, I]{match.Runner[W, I]{Rules: rules, Setting: match.Setting[W]{OnlyOf: noEffects}}, plan.Shelf{Overwrites: true}}
}

// run returns nil if Step fails or panics. That ends no game, since these are not its ticks.
func (b *bench[W, I]) run(t trial[I]) (result *table.Image) {
	defer func() { _ = recover() }()
	rules, w := b.runner.Rules, new(W)
	if rules.Plan.Restore(t.from, w, rules.MaxStateSize, &b.shelf) != nil {
		return nil
	}
	for i := range t.turns {
		if _, err := rules.Step(w, &t.turns[i], &b.runner.Setting); err != nil {
			return nil
		}
	}
	if t.seat != wire.Nobody && rules.Trim != nil {
		rules.Trim(w, t.seat)
	}
	if result, _ = rules.Plan.Capture(w, t.from); result == nil || result.Size > rules.MaxStateSize {
		return nil
	}
	return result
}
