package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const (
	// warmUp is for joining, and for the lead and the delay to settle. The players act from its end.
	warmUp = 10 * time.Second
	// coolDown lets the last press reach the other's screen.
	coolDown = 2 * time.Second
)

// A setup is one row of the tables.
type setup struct {
	scene     scene
	screen    screen
	link      netsim.Profile
	contender contender
	length    time.Duration
	over      transport
}

func (s setup) String() string {
	return fmt.Sprintf("%s|%s|%s", s.screen, s.link.Name, s.contender.name)
}

// A match is one playing of a setup, and then its record.
type match struct {
	setup
	seed uint64

	scripts  [players]script
	peers    [players]netclock.PeerID
	host     hostLog
	clients  [players]clientLog
	arrivals map[inputID]time.Duration // at the host
}

// play plays a match in virtual time. Ebitengine's TPS must be that of the screen.
func play(t *testing.T, s setup, seed uint64) *match {
	return bench.InVirtualTime(t, func() *match {
		m := &match{setup: s, seed: seed, arrivals: map[inputID]time.Duration{}}
		m.run()
		return m
	})
}

func (m *match) end() time.Duration { return warmUp + m.length }

func (m *match) run() {
	m.host.stopwatch = stopwatch{time.Now()}
	random := rand.New(rand.NewPCG(m.seed, uint64(m.screen.tickRate*m.screen.hertz)))
	n := m.over.open()
	defer n.close()
	var paths [players]*netsim.Path
	for player := range players {
		paths[player] = netsim.NewPath(m.link, random.Uint64())
		m.scripts[player] = m.scene.write(player, random, warmUp, m.end())
		m.clients[player].stopwatch = m.host.stopwatch
	}
	var conns [players]netclock.Conn
	for player, path := range paths {
		conn := &tappedClient{log: &m.clients[player]}
		path.OnArrival(conn.afterPacket)
		conn.Conn = n.join(path)
		conns[player], m.peers[player] = conn, conn.ID()
	}
	var running sync.WaitGroup
	for player, conn := range conns {
		phase := between(random, 0, time.Second/10)
		running.Go(func() { m.runClient(player, conn, phase) })
	}
	m.runHost(&tappedHost{hostLink: n.host, stopwatch: m.host.stopwatch, arrivals: m.arrivals}, random)
	running.Wait()
}

func (m *match) runHost(conn netclock.Conn, random *rand.Rand) {
	clock := bench.Get(netclock.New(bench.Quiet(m.screen.tickRate)))
	h := &host{conn: conn, peers: m.peers, rides: m.scene.name == lift.name, log: &m.host, random: random}
	for player, script := range m.scripts {
		h.respawns[player] = script.respawns
	}
	m.contender.startHost(h, clock)
	defer clock.Stop()
	// It outlasts the clients, so that the true path covers all that they predict.
	ctx, cancel := context.WithDeadline(context.Background(), m.host.start.Add(m.end()+coolDown+time.Second))
	defer cancel()
	_ = clock.Run(ctx) // ends with ctx
}

func (m *match) runClient(player int, conn netclock.Conn, phase time.Duration) {
	var crystal netsim.Clock
	crystal.SetDrift(machines[player].crystal)
	config := bench.Quiet(m.screen.tickRate)
	config.Now = crystal.Now
	clock := bench.Get(netclock.New(config))
	log, script := &m.clients[player], m.scripts[player]
	g := m.contender.newGame(seat{
		player: player, peers: m.peers, rides: m.scene.name == lift.name, clock: clock, link: m.link, log: log,
		left:  script.source(leftKey, log.now),
		right: script.source(rightKey, log.now),
		shove: script.source(shoveKey, log.now),
	})
	bench.Must(g.start(conn))
	defer clock.Stop()
	time.Sleep(phase)
	m.runFrames(g, machines[player], log)
	log.isLost = !clock.Synced()
}

// runFrames calls a game as Ebitengine does: each frame has its Updates, and then a Draw.
func (m *match) runFrames(g game, computer machine, log *clientLog) {
	frame := float64(time.Second) / float64(m.screen.hertz) / (1 + computer.display)
	e := engine{tps: m.screen.tps, frame: time.Duration(frame * (1 + computer.updates))}
	for log.now() < m.end()+coolDown {
		for range e.updates() {
			_ = g.update() // a game that has ended is not synced
		}
		log.draws = append(log.draws, drawing{log.now(), g.draw()})
		time.Sleep(time.Duration(frame))
	}
}
