package main

import (
	"math/rand/v2"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A host is the game's dedicated server. It sends a snapshot in every tick.
type host struct {
	conn   netclock.Conn
	peers  [players]netclock.PeerID
	rides  bool // the lift
	inputs *predict.Inputs[input]
	log    *hostLog
	random *rand.Rand

	ships    [players]shipState
	respawns [players][]time.Duration // still to come
}

// A shipState is a ship at the end of a tick.
type shipState struct {
	x     float64
	spawn float64 // the part of x that is due to respawns
	input input   // that the tick ran
}

func (h *host) start(clock *netclock.Clock) {
	h.inputs = bench.Get(predict.NewInputs[input](bench.Get(predict.New(clock, nil)), nil))
	clock.OnTick(h.tick)
	bench.Must(clock.Start(h.conn))
}

func (h *host) tick(s netclock.Step) {
	for player := range h.ships {
		ship := &h.ships[player]
		ship.input = h.inputs.From(h.peers[player], s.Tick).Value
		ship.x = move(ship.x, ship.input.Steer, s.Physics)
		if ship.input.Shove {
			h.ships[opponent(player)].x += shove(h.random)
		}
		if h.takeRespawn(player) {
			ship.x, ship.spawn = respawned(ship.x, ship.spawn)
		}
	}
	h.log.noteTick(s.Tick, h.ships)
	state := snapshot{s.Tick, [players]float64{h.ships[0].x, h.ships[1].x}}
	_ = h.conn.Send(netclock.Everyone, state.encode()) // a failure counts as a lost packet
}

// takeRespawn reports whether one is due.
func (h *host) takeRespawn(player int) bool {
	due := h.respawns[player]
	if len(due) == 0 || due[0] > h.log.now() {
		return false
	}
	h.respawns[player] = due[1:]
	return true
}
