package netplay

import (
	"fmt"
	"iter"
	"reflect"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// Command sends the host a plain value of any type, such as a purchase or a chat line. It runs once, in one tick,
// where Step gets it from [Commands], after the inputs that were read before it. It is not predicted. It waits through a pause, a lobby or a reconnection.
//
// It fails with ErrType, or with netclock's ErrNotStarted, ErrTooLarge (past 4 KiB) or ErrQueueFull (past 30 a second, or 4096 or 2 MiB waiting).
func Command[C, W, I any](g *Game[W, I], command C) error {
	if err := plain.Check[C](); err != nil {
		return err
	}
	data, err := plain.Append(nil, &command)
	record := wire.Record{Type: plain.NameHash[C](), Data: data}
	switch {
	case err != nil:
		return err
	case len(data) > wire.MaxCommandSize:
		return fmt.Errorf("%w: a %s of %d bytes, limit %d", netclock.ErrTooLarge, reflect.TypeFor[C](), len(data), wire.MaxCommandSize)
	case g.server != nil:
		return g.server.match.Seats.AddOwnCommand(record)
	case g.client != nil:
		return g.client.command(record)
	}
	return netclock.ErrNotStarted
}

// Commands gives Step this tick's commands of one type, with who sent each: a player, a spectator, or
// Nobody for a dedicated server. They come from the network, so check what they ask for.
func Commands[C, I any](t Turn[I]) iter.Seq2[PlayerID, C] {
	return func(yield func(PlayerID, C) bool) {
		if len(t.commands) == 0 {
			return
		}
		wanted := plain.NameHash[C]()
		for _, record := range t.commands {
			var command C
			isWanted := record.Type == wanted && plain.Decode(record.Data, &command) == nil
			if isWanted && !yield(PlayerID(record.Owner), command) {
				return
			}
		}
	}
}
