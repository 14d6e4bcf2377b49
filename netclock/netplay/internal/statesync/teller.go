package statesync

import (
	"encoding/binary"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A teller writes what follows the stamps of all of a host's snapshots. Clients with the same bases share the work.
type teller struct {
	turns    [][]byte // the newest that clients may be told, of consecutive ticks
	lastTurn wire.Moment

	state   *match.Image
	told    []telling // of state
	bytes   []byte    // of those
	world   table.Differ
	players delta.Differ
}

// A question is what a telling depends on.
type question struct {
	older, base *match.Image
	hasTurns    bool
	// hasDifference must be set unless hasTurns is.
	hasDifference bool
}

type telling struct {
	question
	data, compressed []byte
	hasWhole         bool // tables, as a level is sent
}

// addTurn is given each turn's bytes, or nil for one that no client may be told.
func (t *teller) addTurn(at wire.Moment, turn []byte) {
	if turn == nil || at != (wire.Moment{Match: t.lastTurn.Match, Tick: t.lastTurn.Tick + 1}) {
		t.turns = t.turns[:0]
	}
	if t.lastTurn = at; turn != nil {
		t.turns = append(slices.Delete(t.turns, 0, max(len(t.turns)+1-maxTurns, 0)), turn)
	}
}

// turnBytes returns the size of all from one moment up to another, or false if it cannot tell them.
func (t *teller) turnBytes(after, last wire.Moment) (size int, canTell bool) {
	count := last.Tick - after.Tick
	if last != t.lastTurn || after.Match != last.Match || count < 0 || count > netclock.Tick(len(t.turns)) || len(t.turns) == 0 {
		return 0, false
	}
	for _, turn := range t.turns[len(t.turns)-int(count):] {
		size += len(turn)
	}
	return size, size <= maxTurnBytes
}

// tell returns what is valid until the next call.
func (t *teller) tell(q question, state *match.Image) *telling {
	if state != t.state {
		clear(t.told)
		t.state, t.told, t.bytes = state, t.told[:0], t.bytes[:0]
		if cap(t.bytes) > maxPieces*pieceSize { // a whole state has made it grow
			t.bytes = nil
		}
	}
	if i := slices.IndexFunc(t.told, func(told telling) bool { return told.question == q }); i >= 0 {
		return &t.told[i]
	}
	t.told = append(t.told, telling{question: q})
	told, start := &t.told[len(t.told)-1], len(t.bytes)
	b := binary.BigEndian.AppendUint32(t.bytes, state.Sum())
	if q.hasTurns {
		for _, turn := range t.turns[len(t.turns)-int(state.Tick-q.base.Tick):] {
			b = wire.AppendBytes(b, turn)
		}
	} else {
		b = wire.AppendBytes(b, t.playersSince(q.base))
	}
	if q.hasDifference {
		b, told.hasWhole = t.world.Append(b, forecastOf(q.older, q.base, state.Tick), state.World)
	}
	t.bytes, told.data = b, b[start:]
	return told
}

func (t *teller) playersSince(base *match.Image) []byte {
	if slices.Equal(base.Players, t.state.Players) {
		return nil
	}
	return t.players.Append(nil, base.Players, t.state.Players)
}

// smallest returns it compressed, unless that is no smaller.
func (t *telling) smallest() (data []byte, isCompressed bool) {
	if t.compressed == nil {
		t.compressed = wire.Compress(t.data)
	}
	if len(t.compressed) < len(t.data) {
		return t.compressed, true
	}
	return t.data, false
}
