package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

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
	return fmt.Sprintf("%s, %s, %s, %s", s.contender.name, s.scene.name, s.screen, s.link.Name)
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
func play(t *testing.T, s setup, seed uint64) (*match, error) {
	m := &match{setup: s, seed: seed}
	var err error
	synctest.Test(t, func(*testing.T) { err = m.run() })
	if err != nil {
		return nil, fmt.Errorf("%v, seed %d: %w", s, seed, err)
	}
	return m, nil
}

func (m *match) end() time.Duration { return warmUp + m.length }

func (m *match) config() netclock.Config {
	return netclock.Config{TickRate: m.screen.tickRate, Logger: slog.New(slog.DiscardHandler)}
}

func (m *match) run() error {
	watch := stopwatch{time.Now()}
	random := rand.New(rand.NewPCG(m.seed, uint64(m.screen.tickRate*m.screen.hertz)))
	n, err := newNetwork(m.over)
	if err != nil {
		return err
	}
	defer n.close()
	m.host.stopwatch = watch
	m.arrivals = map[inputID]time.Duration{}

	var paths [players]*netsim.Path
	for player := range players {
		paths[player] = netsim.NewPath(m.link, random.Uint64())
		m.scripts[player] = m.scene.write(player, random, warmUp, m.end())
		m.clients[player].stopwatch = watch
	}
	var conns [players]netclock.Conn
	for player, path := range paths {
		conn := &tappedClient{log: &m.clients[player]}
		path.OnArrival(conn.afterPacket)
		conn.Conn, err = n.join(path)
		if err != nil {
			return err
		}
		conns[player] = conn
		m.peers[player] = conn.ID()
	}

	var errs [players + 1]error
	var running sync.WaitGroup
	for player, conn := range conns {
		phase := between(random, 0, time.Second/10)
		running.Go(func() { errs[player] = m.runClient(player, conn, phase) })
	}
	errs[players] = m.runHost(&tappedHost{hostLink: n.host, stopwatch: watch, arrivals: m.arrivals}, random)
	running.Wait()
	return errors.Join(errs[:]...)
}

func (m *match) runHost(conn netclock.Conn, random *rand.Rand) error {
	clock, err := netclock.New(m.config())
	if err != nil {
		return err
	}
	h := &host{conn: conn, peers: m.peers, rides: m.scene.name == lift.name, log: &m.host, random: random}
	for player, script := range m.scripts {
		h.respawns[player] = script.respawns
	}
	if err := m.contender.startHost(h, clock); err != nil {
		return err
	}
	defer clock.Stop()
	// It outlasts the clients, so that the true path covers all that they predict.
	ctx, cancel := context.WithDeadline(context.Background(), m.host.start.Add(m.end()+coolDown+time.Second))
	defer cancel()
	_ = clock.Run(ctx) // ends with ctx
	return nil
}

func (m *match) runClient(player int, conn netclock.Conn, phase time.Duration) error {
	var crystal netsim.Clock
	crystal.SetDrift(machines[player].crystal)
	config := m.config()
	config.Now = crystal.Now
	clock, err := netclock.New(config)
	if err != nil {
		return err
	}
	log, script := &m.clients[player], m.scripts[player]
	g, err := m.contender.newGame(seat{
		player: player, peers: m.peers, rides: m.scene.name == lift.name, clock: clock, link: m.link, log: log,
		left:  script.source(leftKey, log.now),
		right: script.source(rightKey, log.now),
		shove: script.source(shoveKey, log.now),
	})
	if err != nil {
		return err
	}
	if err := g.start(conn); err != nil {
		return err
	}
	defer clock.Stop()
	time.Sleep(phase)
	if err := m.runFrames(g, machines[player], log); err != nil {
		return err
	}
	if !clock.Synced() {
		return errors.New("a client is not synced at the end")
	}
	return nil
}

// runFrames calls a game as Ebitengine does: each frame has its Updates, and then a Draw.
func (m *match) runFrames(g game, computer machine, log *clientLog) error {
	frame := float64(time.Second) / float64(m.screen.hertz) / (1 + computer.display)
	e := engine{tps: m.screen.tps, frame: time.Duration(frame * (1 + computer.updates))}
	for log.now() < m.end()+coolDown {
		for range e.updates() {
			if err := g.update(); err != nil {
				return err
			}
		}
		log.draws = append(log.draws, drawing{log.now(), g.draw()})
		time.Sleep(time.Duration(frame))
	}
	return nil
}
