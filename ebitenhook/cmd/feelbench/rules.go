package main

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"

	"github.com/ebitempo/ebitempo/netclock"
)

// The game is that of the manual's example: ships fly left and right on a line.
const (
	players = 2
	speed   = 180.0 // px/s
	// A shove moves the other ship by leastShove to mostShove px, in one tick.
	leastShove, mostShove = 12.0, 80.0
	// A respawn moves a ship by respawnDistance px: there and back in turn.
	respawnDistance = 2000.0
	// teleport is the size, in px, past which a game that eases shows an error at once.
	teleport = 100.0
)

// inputMark begins every encoded input, so that the host's tap can find it in a datagram.
const inputMark = "\xfe\xe1\xbe\x7c"

const inputSize = len(inputMark) + 6

// An input is what a player does in one tick.
type input struct {
	Serial uint32 // counts the client's readings; the rules ignore it
	Steer  int8   // -1, 0 or 1
	Shove  bool
}

func (in input) AppendBinary(b []byte) ([]byte, error) {
	return binary.Append(append(b, inputMark...), binary.BigEndian, in)
}

func (in *input) UnmarshalBinary(data []byte) error {
	if len(data) != inputSize {
		return errors.New("not an input")
	}
	_, err := binary.Decode(data[len(inputMark):], binary.BigEndian, in)
	return err
}

// Repeat keeps a guess from shoving again.
func (in input) Repeat() input {
	in.Shove = false
	return in
}

// move is the rule that both ends run.
func move(x float64, steer int8, physics netclock.PhysicsFactor) float64 {
	const perUpdate = speed / 60
	return x + physics.Velocity(perUpdate*float64(steer))
}

func shove(random *rand.Rand) float64 {
	return float64(eitherWay(random)) * lerp(leastShove, mostShove, random.Float64())
}

// respawned takes and returns a ship's place, and the part of that which is due to respawns.
func respawned(x, spawn float64) (newX, newSpawn float64) {
	newSpawn = respawnDistance - spawn
	return x - spawn + newSpawn, newSpawn
}

type snapshot struct {
	Tick netclock.Tick
	X    [players]float64
}

func (s snapshot) encode() []byte {
	data, _ := binary.Append(nil, binary.BigEndian, s) // its size is fixed
	return data
}

func decodeSnapshot(data []byte) (s snapshot, ok bool) {
	_, err := binary.Decode(data, binary.BigEndian, &s)
	return s, err == nil
}

func lerp(from, to, factor float64) float64 { return from + (to-from)*factor }

func opponent(player int) int { return 1 - player }
