package netplay

import (
	"log/slog"

	"github.com/ebitempo/ebitempo/netclock/internal/core/event"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// handlers are those that the game has added to a Game or a Replay.
type handlers struct {
	onEffect   event.List[match.DueEffect]
	onSaid     event.List[wire.Record]
	onMismatch event.List[Mismatch]
	log        *slog.Logger
	vocabulary *vocabulary
	err        error // of a type that a handler takes, for the next frame to end the game with
}

// report tells the game, or else the log, of states that differ.
func (h *handlers) report(mismatches []match.Mismatch, halted *bool, warning string) {
	for _, m := range mismatches {
		if h.onMismatch.IsEmpty() {
			h.log.Warn(warning, "tick", m.Tick, "field", m.Field)
		}
		h.onMismatch.Emit(halted, Mismatch(m))
	}
}

// tell gives the game what has been said, and empties the list.
func (h *handlers) tell(said *[]wire.Record, halted *bool) {
	records := *said
	*said = nil
	for _, record := range records {
		h.onSaid.Emit(halted, record)
	}
}

func warnOfDroppedEffects(log *slog.Logger) {
	log.Warn("netplay: effects past a limit have been dropped; Stats.DroppedEffects counts them, and docs/netplay.md has the limits")
}
