package statesync

import (
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// maxHints wait for their snapshots. The next are left to those.
const maxHints = 1024

// A hint is another player's input, as a Herald has passed it on before its tick was run.
type hint[I any] struct {
	seat   wire.Seat
	tick   netclock.Tick
	action turn.Action[I]
}

type hints[I any] []hint[I]

// read takes the next of a message, and reports whether it is news of a tick after a snapshot's.
// An input that does not decode is its player's fault and not the host's, so it is only left out.
func (h *hints[I]) read(r *wire.Reader, after netclock.Tick, me wire.Seat, legal turn.Judge[I]) (next hint[I], isNews bool) {
	next.seat, next.tick = r.Seat(), r.Tick()
	data := r.Bytes(wire.SmallSize)
	isKnown := slices.ContainsFunc(*h, func(known hint[I]) bool { return known.seat == next.seat && known.tick == next.tick })
	if r.Err() != nil || isKnown || next.tick <= after || next.seat == me || len(*h) == maxHints || next.action.UnmarshalBinary(data) != nil {
		return next, false
	}
	next.action = legal.Allow(next.action)
	*h = append(*h, next)
	return next, true
}

// forget drops those up to a tick.
func (h *hints[I]) forget(through netclock.Tick) {
	*h = slices.DeleteFunc(*h, func(known hint[I]) bool { return known.tick <= through })
}

// apply changes the players of a tick, and reports whether it has.
func (h *hints[I]) apply(tick netclock.Tick, players []turn.Player[I]) (hasChanged bool) {
	for i := range *h {
		if known := &(*h)[i]; known.tick == tick {
			if at, plays := turn.Find(players, known.seat); plays && !players[at].Away && !players[at].Equal(&known.action) {
				players[at].Action, hasChanged = known.action, true
			}
		}
	}
	return hasChanged
}
