package netplay

import (
	"encoding/binary"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A turn is encoded as what sets it apart from the one that was to be expected, which is mostly nothing.
// docs/protocol.md has the layout. Replays keep it, so it must not change.

// appendTurn takes the players of the turn before, and how many ticks were skipped since.
func appendTurn[I any](b []byte, before []Player[I], skipped netclock.Tick, t Turn[I]) []byte {
	var changed []int
	for i, expected := range nextTurn(t.Tick, before, withoutInputs(t.Players)).Players {
		if !t.Players[i].hasSameInput(&expected) {
			changed = append(changed, i)
		}
	}
	reseats := !samePlayers(before, t.Players)
	b = wire.AppendFlags(b, skipped > 0, reseats, len(changed) > 0, len(t.commands) > 0, t.isChecked)
	if skipped > 0 {
		b = binary.AppendUvarint(b, uint64(skipped))
	}
	if reseats {
		b = appendPlayers(b, withoutInputs(t.Players))
	}
	b = appendList(b, changed, func(b []byte, i int) []byte { return t.Players[i].appendInput(binary.AppendUvarint(b, uint64(i))) })
	return appendList(b, t.commands, func(b []byte, command wire.Record) []byte { return command.Append(b) })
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

func withoutInputs[I any](players []Player[I]) []Player[I] {
	players = slices.Clone(players)
	for i := range players {
		players[i].setInput(input[I]{}, false)
	}
	return players
}

func (p *Player[I]) hasSameInput(other *Player[I]) bool {
	return p.encoded == other.encoded && p.Missing == other.Missing && p.lateBy == other.lateBy && p.viewAge == other.viewAge
}

func (p *Player[I]) appendInput(b []byte) []byte {
	isTimed := p.lateBy != 0 || p.viewAge != 0
	b = wire.AppendBytes(wire.AppendFlags(b, p.Missing, isTimed), p.encoded)
	if isTimed {
		b = binary.AppendUvarint(b, uint64(p.lateBy))
		b = binary.AppendUvarint(b, uint64(p.viewAge))
	}
	return b
}

func (p *Player[I]) readInput(r *wire.Reader) {
	var missing, isTimed bool
	r.Flags(&missing, &isTimed)
	p.setInput(readInput[I](r), missing)
	if isTimed {
		p.lateBy, p.viewAge = r.Tick(), int64(r.Tick())
	}
}

// readTurn returns the turn after a state.
func readTurn[W, I any](data []byte, before *state[W, I]) (Turn[I], error) {
	r := wire.Reader{Rest: data}
	var skips, reseats, hasInputs, hasCommands, isChecked bool
	r.Flags(&skips, &reseats, &hasInputs, &hasCommands, &isChecked)
	tick := before.tick + 1
	if skips {
		tick += r.Tick()
	}
	seated := withoutInputs(before.players)
	if reseats {
		seated = readPlayers[I](&r)
	}
	t := nextTurn(tick, before.players, seated)
	t.isChecked = isChecked
	if hasInputs {
		for range r.Count(len(seated)) {
			seated[r.Count(len(seated)-1)].readInput(&r)
		}
	}
	if hasCommands {
		for range r.Count(min(maxCommandBytes/commandOverhead, len(r.Rest))) {
			t.commands = append(t.commands, r.Record())
		}
	}
	r.Require(len(r.Rest) == 0)
	return t, r.Err()
}
