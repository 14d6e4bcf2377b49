package netplay

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/version1"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// Command sends the host a plain value of any type, such as a purchase or a chat line. It runs once, in one tick,
// where Step gets it from [Commands], after the inputs that were read before it. It is not predicted. It waits through a pause, a lobby or a reconnection.
// One that is made before Start runs in the tick in which its player joins.
//
// It fails with ErrType, or with netclock's ErrTooLarge (past 4 KiB) or ErrQueueFull (past 30 a second, or 4096 or 2 MiB waiting).
func Command[C, W, I any](g *Game[W, I], command C) error {
	record, err := recordOf(g.rules.vocabulary, &command)
	switch {
	case err != nil:
		return err
	case g.server != nil:
		return g.server.match.Seats.AddOwnCommand(record)
	case g.client != nil:
		return g.client.command(record)
	}
	_, err = g.early.Add(record, seats.Inputs{}, g.clock.Config().Now())
	return err
}

func recordOf[C any](v *vocabulary, command *C) (wire.Record, error) {
	m := messageOf[C](v, true)
	if m.err != nil {
		return wire.Record{}, m.err
	}
	data, err := m.Append(nil, command)
	if len(data) > wire.MaxCommandSize {
		err = fmt.Errorf("%w: a %s of %d bytes, limit %d", netclock.ErrTooLarge, reflect.TypeFor[C](), len(data), wire.MaxCommandSize)
	}
	return wire.Record{Type: m.id, Data: data}, err
}

// Commands gives Step this tick's commands of one type, with who sent each: a player, a spectator, or
// Nobody for a dedicated server. They come from the network, so check what they ask for.
func Commands[C, I any](t Turn[I]) iter.Seq2[PlayerID, C] {
	return func(yield func(PlayerID, C) bool) {
		c := t.context
		m := messageOf[C](c.vocabulary, true)
		if c.err = cmp.Or(c.err, m.err); m.err != nil {
			return
		}
		for _, record := range t.commands {
			var command C
			if m.read(record, &command, c.constants.IsVersion1) && !yield(PlayerID(record.Owner), command) {
				return
			}
		}
	}
}

// read reports whether a command is of this type, and well formed.
func (m *message[T]) read(record wire.Record, command *T, isVersion1 bool) bool {
	if isVersion1 {
		return record.Type == version1.NameHash[T]() && version1.Decode(record.Data, command) == nil
	}
	return record.Type == m.id && m.Decode(record.Data, command, wire.MaxCommandSize) == nil
}
