package netplay

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/snapshot"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A state is the end of one tick.
type state[W, I any] struct {
	tick    netclock.Tick
	players []Player[I] // as in that tick
	world   W
}

// encode leaves out the tick. expectedSize spares the result from growing.
func (s *state[W, I]) encode(expectedSize, limit int) (*snapshot.State, error) {
	data := appendPlayers(make([]byte, 0, expectedSize+expectedSize/16), s.players)
	playersSize := len(data)
	data, err := plain.Append(data, &s.world)
	if err != nil {
		return nil, err
	}
	if size := len(data) - playersSize; size > limit {
		return nil, wire.TooLarge(uint64(size), limit)
	}
	return &snapshot.State{Data: data}, nil
}

func (s *state[W, I]) decode(data []byte, limit int) error {
	r := wire.Reader{Rest: data}
	s.players = readPlayers[I](&r)
	if r.Err() != nil {
		return r.Err()
	}
	if len(r.Rest) > limit {
		return wire.TooLarge(uint64(len(r.Rest)), limit)
	}
	if err := plain.Decode(r.Rest, &s.world); err != nil {
		return fmt.Errorf("%w: a state does not decode: %w", netclock.ErrProtocol, err)
	}
	return nil
}

func appendPlayers[I any](b []byte, players []Player[I]) []byte {
	b = binary.AppendUvarint(b, uint64(len(players)))
	for _, p := range players {
		b = binary.AppendUvarint(b, uint64(p.ID))
		b = wire.AppendBytes(b, p.Name)
		b = wire.AppendFlags(b, p.Away, p.Bot, p.Missing)
		b = wire.AppendBytes(b, p.encoded)
	}
	return b
}

func readPlayers[I any](r *wire.Reader) []Player[I] {
	players := make([]Player[I], r.Count(min(maxPlayers, len(r.Rest))))
	for i := range players {
		p := &players[i]
		p.ID = PlayerID(r.Uvarint())
		r.Require(i == 0 || p.ID > players[i-1].ID)
		p.Name = readName(r)
		r.Flags(&p.Away, &p.Bot, &p.Missing)
		p.setInput(readInput[I](r), p.Missing)
	}
	return players
}

func readName(r *wire.Reader) string {
	name := r.Bytes(maxNameSize)
	r.Require(utf8.Valid(name))
	return string(name)
}

func readInput[I any](r *wire.Reader) (in input[I]) {
	r.Require(in.UnmarshalBinary(r.Bytes(predict.MaxInputSize)) == nil)
	return in
}
