package main

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// The game of the netplay and rollback commands: each player steers one of many things, and a fifth of them move.

const (
	thingSize = 24 // bytes
	// Each thing looks for a collision among this many of the next.
	neighbors = 64
	swarmSide = 2000
)

type thing struct {
	ID           uint32
	X, Y, VX, VY float32
	Health       uint32
}

// A swarm is a plain struct, and a packedSwarm the same with its own encoding and Clone.
type (
	swarm       struct{ Things []thing }
	packedSwarm swarm
	anySwarm    interface{ ~struct{ Things []thing } }
)

type stick struct{ X, Y int8 }

// A swarmKind says how large a swarm is, and what goes on in it.
type swarmKind struct {
	bytes   int
	noBlend bool
	heavy   bool // it looks for collisions eight times over, as a solver would
}

func (w packedSwarm) Clone() packedSwarm {
	defer ownWork.since(ownWork.start())
	return packedSwarm{slices.Clone(w.Things)}
}

func (w packedSwarm) AppendBinary(b []byte) ([]byte, error) {
	for _, t := range w.Things {
		for _, field := range [...]uint32{t.ID, math.Float32bits(t.X), math.Float32bits(t.Y), math.Float32bits(t.VX), math.Float32bits(t.VY), t.Health} {
			b = binary.LittleEndian.AppendUint32(b, field)
		}
	}
	return b, nil
}

func (w *packedSwarm) UnmarshalBinary(data []byte) error {
	defer ownWork.since(ownWork.start())
	if len(data)%thingSize != 0 {
		return errors.New("part of a thing")
	}
	w.Things = make([]thing, 0, len(data)/thingSize)
	for b := range slices.Chunk(data, thingSize) {
		whole := func(i int) uint32 { return binary.LittleEndian.Uint32(b[4*i:]) }
		float := func(i int) float32 { return math.Float32frombits(whole(i)) }
		w.Things = append(w.Things, thing{whole(0), float(1), float(2), float(3), float(4), whole(5)})
	}
	return nil
}

func swarmRules[W anySwarm](kind swarmKind) netplay.Rules[W, stick] {
	rules := netplay.Rules[W, stick]{
		Name:  "swarm",
		Start: func() W { return W(kind.start()) },
		Step:  func(w *W, t netplay.Turn[stick]) { *w = W(kind.step(swarm(*w), t)) },
	}
	if !kind.noBlend {
		rules.Blend = func(from, to W, factor float64) W { return W(blendSwarms(swarm(from), swarm(to), factor)) }
	}
	return rules
}

func (k swarmKind) start() (w swarm) {
	random := rand.New(rand.NewPCG(1, 1))
	for id := range k.bytes / thingSize {
		w.Things = append(w.Things, newThing(uint32(id), random))
	}
	return w
}

func newThing(id uint32, random *rand.Rand) thing {
	t := thing{ID: id, X: swarmSide * random.Float32(), Y: swarmSide * random.Float32(), Health: random.Uint32()}
	if id%5 == 0 {
		t.VX, t.VY = 8*random.Float32()-4, 8*random.Float32()-4
	}
	return t
}

func (k swarmKind) step(w swarm, t netplay.Turn[stick]) swarm {
	defer ownWork.since(ownWork.start())
	for i, p := range t.Players {
		steered := &w.Things[5*i%len(w.Things)]
		steered.X += 2.7 * float32(p.Input.X)
		steered.Y += 2.7 * float32(p.Input.Y)
	}
	for i := range w.Things {
		a := &w.Things[i]
		a.X, a.VX = bounce(a.X+a.VX, a.VX)
		a.Y, a.VY = bounce(a.Y+a.VY, a.VY)
	}
	w.collide()
	for i := 1; k.heavy && i < 8; i++ {
		w.collide()
	}
	return w
}

func (w swarm) collide() {
	for i := range w.Things {
		a := &w.Things[i]
		for _, b := range w.Things[i+1 : min(i+1+neighbors, len(w.Things))] {
			if dx, dy := a.X-b.X, a.Y-b.Y; dx*dx+dy*dy < 100 && a.VX != 0 {
				a.Health--
			}
		}
	}
}

func bounce(x, v float32) (float32, float32) {
	if (x < 0 && v < 0) || (x > swarmSide && v > 0) {
		return x, -v
	}
	return x, v
}

func blendSwarms(from, to swarm, factor float64) swarm {
	defer ownDrawing.since(ownDrawing.start())
	return swarm{netplay.Pair(from.Things, to.Things, func(t thing) uint32 { return t.ID }, func(from, to thing) thing {
		to.X, to.Y = netplay.Lerp(from.X, to.X, factor), netplay.Lerp(from.Y, to.Y, factor)
		return to
	})}
}

// wander returns a player who moves the stick once in every so many ticks, on average.
func wander(seed uint64, every int) func() stick {
	random := rand.New(rand.NewPCG(seed, 7))
	var s stick
	return func() stick {
		for last, turns := s, random.IntN(every) == 0; turns && s == last; {
			s = stick{int8(random.IntN(3) - 1), int8(random.IntN(3) - 1)}
		}
		return s
	}
}

func (s stick) AppendBinary(b []byte) ([]byte, error) { return append(b, byte(s.X), byte(s.Y)), nil }

func (s *stick) UnmarshalBinary(data []byte) error {
	if len(data) != 2 {
		return errors.New("a stick is two bytes")
	}
	*s = stick{int8(data[0]), int8(data[1])}
	return nil
}
