// Package match has what a match is, and all that the modes do alike on a host and on a client.
package match

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/ebitempo/ebitempo/netclock"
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
	// IsVersion1 is for such a replay: its commands are CBOR, and NewID leaves out the match.
	IsVersion1 bool
}

// At returns the moment of one of its ticks.
func (c *Constants) At(tick netclock.Tick) wire.Moment {
	return wire.Moment{Match: c.Match, Tick: tick}
}

// A State is the end of one tick.
type State[W, I any] struct {
	Tick    netclock.Tick
	Players []turn.Player[I] // as in that tick
	World   *W               // It may point into itself, so it is never moved.
	Ran     Tally            // It is no part of Encode, so no file has it.
}

// MaxEncodedSize allows for the players beside a world of up to limit bytes.
func MaxEncodedSize(limit int) int {
	return limit + turn.MaxPlayers*(wire.MaxNameSize+turn.MaxPartySize+8)
}

// Encode returns the players and the world. expectedSize spares the result from growing.
func (s *State[W, I]) Encode(rules *Rules[W, I], expectedSize int) ([]byte, error) {
	data := turn.AppendPlayers(make([]byte, 0, expectedSize+expectedSize/16), s.Players)
	playersSize := len(data)
	data, err := rules.Plan.Append(data, s.World)
	if err != nil {
		return nil, err
	}
	if size := len(data) - playersSize; size > rules.MaxStateSize {
		return nil, wire.TooLarge(uint64(size), rules.MaxStateSize)
	}
	return data, nil
}

// A Format reads the game's values.
type Format[W, I any] struct {
	Input turn.Parser[I]
	World func(data []byte, w *W, limit int) error
}

// Format returns the one that this release writes.
func (r *Rules[W, I]) Format() Format[W, I] {
	return Format[W, I]{(*turn.Input[I]).UnmarshalBinary, r.Plan.Decode}
}

// Decode fills all but the tick of a zero state.
func (s *State[W, I]) Decode(rules *Rules[W, I], data []byte) error {
	return s.DecodeAs(rules.Format(), data, rules.MaxStateSize)
}

// DecodeAs is Decode for any format.
func (s *State[W, I]) DecodeAs(format Format[W, I], data []byte, limit int) error {
	r := wire.Reader{Rest: data}
	s.Players, s.World = turn.ReadPlayers(&r, format.Input), new(W)
	if r.Err() != nil {
		return r.Err()
	}
	if len(r.Rest) > limit {
		return wire.TooLarge(uint64(len(r.Rest)), limit)
	}
	if err := format.World(r.Rest, s.World, limit); err != nil {
		return fmt.Errorf("%w: a state does not decode: %w", netclock.ErrProtocol, err)
	}
	return nil
}

// A Checkpoint is all that it takes to run a match on from a tick. It serves a late join, a healing and a replay's keyframe.
type Checkpoint struct {
	Constants
	Tick  netclock.Tick
	State []byte // encoded
	Ran   Tally  // which AppendHead leaves out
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
