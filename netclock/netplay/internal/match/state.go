// Package match has what a match is, and all that the modes do alike on a host and on a client.
package match

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const maxTickRate = 1000

// Constants are what every tick of a match has in common.
type Constants struct {
	Match   netclock.MatchID
	Rate    netclock.Rate
	Physics netclock.PhysicsFactor
	Secret  [16]byte // of the random numbers; zero unless this is the host of a game that hides things
	// RepeatsIDs leaves the match out of NewID, as replays of version 1 need.
	RepeatsIDs bool
}

// At returns the moment of one of its ticks.
func (c *Constants) At(tick netclock.Tick) wire.Moment {
	return wire.Moment{Match: c.Match, Tick: tick}
}

// A State is the end of one tick.
type State[W, I any] struct {
	Tick    netclock.Tick
	Players []turn.Player[I] // as in that tick
	World   W
}

// An Encoded state is the players and the world. It is never changed, so clients may share it.
type Encoded struct{ Data []byte }

// MaxEncodedSize allows for the players beside a world of up to limit bytes.
func MaxEncodedSize(limit int) int {
	return limit + turn.MaxPlayers*(wire.MaxNameSize+turn.MaxInputSize+8)
}

// Encode leaves out the tick. expectedSize spares the result from growing.
func (s *State[W, I]) Encode(expectedSize, limit int) (*Encoded, error) {
	data := turn.AppendPlayers(make([]byte, 0, expectedSize+expectedSize/16), s.Players)
	playersSize := len(data)
	data, err := plain.Append(data, &s.World)
	if err != nil {
		return nil, err
	}
	if size := len(data) - playersSize; size > limit {
		return nil, wire.TooLarge(uint64(size), limit)
	}
	return &Encoded{data}, nil
}

// Decode fills all but the tick of a zero state.
func (s *State[W, I]) Decode(data []byte, limit int) error {
	r := wire.Reader{Rest: data}
	s.Players = turn.ReadPlayers[I](&r)
	if r.Err() != nil {
		return r.Err()
	}
	if len(r.Rest) > limit {
		return wire.TooLarge(uint64(len(r.Rest)), limit)
	}
	if err := plain.Decode(r.Rest, &s.World); err != nil {
		return fmt.Errorf("%w: a state does not decode: %w", netclock.ErrProtocol, err)
	}
	return nil
}

// A Checkpoint is all that it takes to run a match on from a tick. It serves a late join, a healing and a replay's keyframe.
type Checkpoint struct {
	Constants
	Tick  netclock.Tick
	State []byte // encoded
}

// Moment returns that of its tick.
func (c *Checkpoint) Moment() wire.Moment { return c.At(c.Tick) }

// AppendHead adds all but the state, which ends whatever holds a checkpoint.
func (c *Checkpoint) AppendHead(b []byte) []byte {
	b = binary.AppendUvarint(c.Moment().Append(b), uint64(c.Rate))
	b = binary.BigEndian.AppendUint64(b, math.Float64bits(float64(c.Physics)))
	return append(b, c.Secret[:]...)
}

// ReadHead reads what AppendHead wrote.
func ReadHead(r *wire.Reader) (c Checkpoint) {
	moment := r.Moment()
	c.Match, c.Tick = moment.Match, moment.Tick
	c.Rate = netclock.Rate(r.Count(maxTickRate))
	c.Physics = netclock.PhysicsFactor(math.Float64frombits(r.Fixed(8)))
	r.Require(c.Rate > 0 && c.Physics > 0)
	copy(c.Secret[:], r.Take(uint64(len(c.Secret))))
	return c
}
