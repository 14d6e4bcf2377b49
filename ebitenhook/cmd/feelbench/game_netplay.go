package main

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// A sky is the state of the game on netplay.
type sky struct{ X, Spawn [players]float64 }

// A respawn is the host's command.
type respawn struct{ Player int }

// netplayRules calls ran with each tick and its inputs, for the logs.
func netplayRules(peers [players]netclock.PeerID, ran func(*sky, netclock.Tick, [players]input)) netplay.Rules[sky, input] {
	return netplay.Rules[sky, input]{Name: "feel", Blend: blendSky, Step: func(w *sky, t netplay.Turn[input]) {
		var inputs [players]input
		for _, p := range t.Players {
			player := slices.Index(peers[:], netclock.PeerID(p.ID))
			inputs[player] = p.Input
			w.X[player] = move(w.X[player], p.Input.Steer, t.Physics)
			if p.Input.Shove {
				w.X[opponent(player)] += shove(t.Rand)
			}
		}
		for _, r := range netplay.Commands[respawn](t) {
			w.X[r.Player], w.Spawn[r.Player] = respawned(w.X[r.Player], w.Spawn[r.Player])
		}
		ran(w, t.Tick, inputs)
	}}
}

func blendSky(from, to sky, factor float64) sky {
	for i := range to.X {
		to.X[i], _ = netplay.Glide(from.X[i], 0, to.X[i], 0, factor, teleport)
	}
	return to
}

// A netplayGame is the client that those rules make.
type netplayGame struct {
	*ebitenhook.Player[netplay.View[sky]]
	game   *netplay.Game[sky, input]
	player int
}

func newNetplayGame(s seat) (game, error) {
	rules := netplayRules(s.peers, func(_ *sky, tick netclock.Tick, inputs [players]input) {
		if int(tick) >= len(s.log.steers) { // a client also runs the host's turns, which say nothing of its prediction
			s.log.noteStep(tick, inputs[s.player].Steer)
		}
	})
	var keys keyboard
	g, err := netplay.New(s.clock, rules, func() input { return keys.read(true) }, nil)
	if err != nil {
		return nil, err
	}
	hook := ebitenhook.Play(g)
	keys = newKeyboard(hook.Hook, s)
	return netplayGame{hook, g, s.player}, nil
}

func (g netplayGame) start(conn netclock.Conn) error { return g.game.Start(conn) }
func (g netplayGame) update() error                  { return g.Update() }

func (g netplayGame) draw() picture {
	view, f := g.View()
	return picture{
		own:   sprite{view.Predicted.X[g.player], f.Predicted.Float()},
		other: sprite{view.Interpolated.X[opponent(g.player)], f.Interpolated.Float()},
	}
}

// startOnNetplay is start for that game.
func (h *host) startOnNetplay(clock *netclock.Clock) error {
	rules := netplayRules(h.peers, func(w *sky, tick netclock.Tick, inputs [players]input) {
		for player := range h.ships {
			h.ships[player] = shipState{w.X[player], w.Spawn[player], inputs[player]}
		}
		h.log.noteTick(tick, h.ships)
	})
	g, err := netplay.New(clock, rules, nil, nil)
	if err != nil {
		return err
	}
	clock.OnBeforeTick(func(netclock.Step) {
		for player := range players {
			if h.takeRespawn(player) {
				_ = netplay.Command(g, respawn{player}) // one a second is within every limit
			}
		}
	})
	return g.Start(h.conn)
}

// snapshotTicks reads the ticks off netplay's snapshots, as docs/protocol.md lays them out. It has each one's by its number.
type snapshotTicks map[uint64]netclock.Tick

// take is given a message with its mark, or a datagram of the prediction channel.
func (known snapshotTicks) take(data []byte, isDatagram bool) (tick netclock.Tick, ok bool) {
	const markSize, snapshotKind, matchSize = 8, 7, 8
	r := bytes.NewBuffer(data)
	next := func() uint64 {
		n, _ := binary.ReadUvarint(r)
		return n
	}
	switch {
	case !bytes.HasPrefix(data, []byte("\xe7")):
		return 0, false
	case isDatagram:
		r.Next(1)
		next() // its length
	default:
		r.Next(markSize)
	}
	if next() != snapshotKind {
		return 0, false
	}
	number := next()
	tick = known[number-next()]
	r.Next(1) // the count of its pieces, which is 1
	if flags, _ := r.ReadByte(); flags&1 != 0 {
		tick = 0
		r.Next(matchSize)
	}
	known[number] = tick + netclock.Tick(next())
	return known[number], true
}
