package turn

import (
	"encoding/binary"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A turn is encoded as what sets it apart from the one that was to be expected, which is mostly nothing.
// docs/protocol.md has the layout. Replays keep it, so it must not change.

// maxCommands is the most that a stored turn may have.
const maxCommands = 4096

// Append takes the players of the turn before, and how many ticks were skipped since. It calls nothing of the game's.
func (t *Turn[I]) Append(b []byte, before []Player[I], skipped netclock.Tick) []byte {
	var changed []int
	for i := range t.Players {
		var expected Action[I]
		if at, stays := Find(before, t.Players[i].ID); stays {
			expected.Input, expected.Missing = before[at].Repeat(), before[at].Missing
		}
		if !t.Players[i].Equal(&expected) {
			changed = append(changed, i)
		}
	}
	reseats := !SamePeople(before, t.Players)
	b = wire.AppendFlags(b, skipped > 0, reseats, len(changed) > 0, len(t.Commands) > 0, t.IsChecked)
	if skipped > 0 {
		b = binary.AppendUvarint(b, uint64(skipped))
	}
	if reseats {
		b = AppendPlayers(b, withoutActions(t.Players))
	}
	b = appendList(b, changed, func(b []byte, i int) []byte { return t.Players[i].append(binary.AppendUvarint(b, uint64(i))) })
	return appendList(b, t.Commands, func(b []byte, command wire.Record) []byte { return command.Append(b) })
}

// appendList adds nothing for an empty one.
func appendList[T any](b []byte, list []T, appendOne func([]byte, T) []byte) []byte {
	if len(list) > 0 {
		b = binary.AppendUvarint(b, uint64(len(list)))
	}
	for _, item := range list {
		b = appendOne(b, item)
	}
	return b
}

func withoutActions[I any](players []Player[I]) []Player[I] {
	players = slices.Clone(players)
	for i := range players {
		players[i].Action = Action[I]{}
	}
	return players
}

func (a *Action[I]) append(b []byte) []byte {
	isTimed := a.LateBy != 0 || a.ViewAge != 0
	b = wire.AppendBytes(wire.AppendFlags(b, a.Missing, isTimed), a.Data)
	if isTimed {
		b = binary.AppendUvarint(b, uint64(a.LateBy))
		b = binary.AppendUvarint(b, uint64(a.ViewAge))
	}
	return b
}

func readAction[I any](r *wire.Reader, parse Parser[I]) (a Action[I]) {
	var isTimed bool
	r.Flags(&a.Missing, &isTimed)
	r.Decoded(parse(&a.Input, r.Bytes(MaxPartySize)))
	if isTimed {
		a.LateBy, a.ViewAge = r.Tick(), int64(r.Tick())
	}
	return a
}

// Read returns the turn after a tick that had these players.
func Read[I any](data []byte, last netclock.Tick, before []Player[I]) (Turn[I], error) {
	return ReadWith(data, last, before, (*Input[I]).UnmarshalBinary)
}

// ReadWith is Read for inputs in any encoding.
func ReadWith[I any](data []byte, last netclock.Tick, before []Player[I], parse Parser[I]) (Turn[I], error) {
	r := wire.Reader{Rest: data}
	var skips, reseats, hasActions, hasCommands, isChecked bool
	r.Flags(&skips, &reseats, &hasActions, &hasCommands, &isChecked)
	tick := last + 1
	if skips {
		tick += r.Tick()
	}
	seated := withoutActions(before)
	if reseats {
		seated = ReadPlayers(&r, parse)
	}
	t := Next(tick, before, seated)
	t.IsChecked = isChecked
	if hasActions {
		for range r.Count(len(seated)) {
			index := r.Count(len(seated) - 1)
			seated[index].Action = readAction(&r, parse)
		}
	}
	if hasCommands {
		for range r.Count(min(maxCommands, len(r.Rest))) {
			t.Commands = append(t.Commands, r.Record(wire.MaxCommandSize))
		}
	}
	r.Require(len(r.Rest) == 0)
	return t, r.Err()
}

// AppendPlayers adds the players with their inputs.
func AppendPlayers[I any](b []byte, players []Player[I]) []byte {
	b = binary.AppendUvarint(b, uint64(len(players)))
	for i := range players {
		p := &players[i]
		b = binary.AppendUvarint(b, uint64(p.ID))
		b = wire.AppendBytes(b, p.Name)
		b = wire.AppendFlags(b, p.Away, p.Bot, p.Missing, p.Party != "")
		if b = wire.AppendBytes(b, p.Data); p.Party != "" {
			b = p.Party.Append(b)
		}
	}
	return b
}

// ReadPlayers reads what AppendPlayers wrote.
func ReadPlayers[I any](r *wire.Reader, parse Parser[I]) []Player[I] {
	players := make([]Player[I], r.Count(min(MaxPlayers, len(r.Rest))))
	for i := range players {
		p := &players[i]
		p.ID = r.Seat()
		r.Require(i == 0 || p.ID > players[i-1].ID)
		p.Name = r.Name()
		var hasGuests bool
		r.Flags(&p.Away, &p.Bot, &p.Missing, &hasGuests)
		if r.Decoded(parse(&p.Input, r.Bytes(MaxPartySize))); hasGuests {
			p.Party = ReadParty(r)
		}
	}
	return players
}
