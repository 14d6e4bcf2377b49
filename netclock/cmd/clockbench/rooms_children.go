//go:build !js

package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/matchserver"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// A punctuality is how late the ticks of all matches are, while it is on.
type punctuality struct {
	mu       sync.Mutex
	isOn     bool
	lateness []float64
	jumps    float64
}

func (p *punctuality) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *punctuality) watch(game *netplay.Game[field, pad]) error {
	clock := game.Clock()
	clock.OnJump(func(netclock.Jump) { p.locked(func() { p.jumps++ }) })
	clock.OnBeforeTick(func(s netclock.Step) {
		late := clock.TimeIn(0) - clock.Rate().Duration(s.Tick)
		p.locked(func() {
			if p.isOn {
				p.lateness = append(p.lateness, late.Seconds())
			}
		})
	})
	return nil
}

func listenMatches(p *punctuality) (rendezvous string, err error) {
	server, err := matchserver.Listen(fiveWorlds[0].rules(1), func(m *matchserver.Match[field, pad]) error {
		m.Options.MaxPlayers, m.Config.TickRate, m.OnStart = playersPerMatch, roomsRate, p.watch
		return nil
	}, &matchserver.Options{Listen: "127.0.0.1:0", WebSocket: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return "", err
	}
	_, rendezvous, _ = strings.Cut(server.JoinString(), ",")
	return rendezvous, nil
}

// hostMatches measures either server. The bare one answers each client's datagram at once, which needs no timer and saves an acknowledgement.
func hostMatches(j job, cue <-chan struct{}) (u usage, err error) {
	runtime.GOMAXPROCS(1) // the figures are for one core, and a second would mostly look for work
	var p punctuality
	listen := func() (string, error) { return listenMatches(&p) }
	if j.Kind == bareMatchesKind {
		listen = listenEcho
	}
	join, err := listen()
	if err != nil {
		return u, err
	}
	empty := memory()
	fmt.Println(join)
	<-cue
	if j.Profile != "" && j.Kind == matchesKind {
		file, err := os.Create(j.Profile)
		if err := errors.Join(err, pprof.StartCPUProfile(file)); err != nil {
			return u, err
		}
	}
	p.locked(func() { p.isOn, p.jumps = true, 0 })
	before, err := cpuTime()
	time.Sleep(j.Window)
	after, _ := cpuTime()
	pprof.StopCPUProfile()
	p.locked(func() {
		u.Lateness, u.Skipped, p.isOn, p.lateness = 1e3*quantile(p.lateness, 0.99), p.jumps, false, nil
	})
	u.CPU, u.KBPerClient = (after-before).Seconds()/j.Window.Seconds(), (memory()-empty)/1000/float64(j.Clients)
	return u, err
}

// playMatches runs real games with one frame in a tick, or the bare server's clients. It counts the ticks that they hear of.
func playMatches(j job, cue <-chan struct{}) (usage, error) {
	debug.SetGCPercent(400) // a collection holds up every client at once, which real ones never are
	join := joinMatch
	if j.Kind == bareMatchesKind {
		join = joinBareMatch
	}
	var heard atomic.Int64
	plays := make([]func(), j.Clients)
	for i, start := 0, time.Now(); i < j.Clients; i++ {
		var err error
		phase := start.Add(time.Second / roomsRate * time.Duration(i/playersPerMatch*playersPerMatch) / time.Duration(j.Clients))
		if plays[i], err = join(strings.TrimSpace(j.Join), i, phase, &heard); err != nil {
			return usage{}, err
		}
	}
	for _, play := range plays { // only now, so that a machine that is too small shows in the figures and fails no join
		go play()
		time.Sleep(10 * time.Millisecond)
	}
	time.Sleep(min(j.Window, 5*time.Second))
	fmt.Println("all in")
	<-cue
	before := heard.Load()
	time.Sleep(j.Window)
	return usage{Answered: 100 * float64(heard.Load()-before) / j.Window.Seconds() / roomsRate / float64(j.Clients)}, nil
}

func joinMatch(rendezvous string, player int, _ time.Time, heard *atomic.Int64) (play func(), err error) {
	rules := fiveWorlds[0].rules(1)
	conn, err := roomlink.QuickPlay(rules.Name, &roomlink.Options{Rendezvous: rendezvous})
	if err != nil {
		return nil, err
	}
	clock, _ := netclock.New(quietConfig(roomsRate)) // in range
	read := wander(uint64(player), roomsRate/3)
	game, err := netplay.New(clock, rules, func() pad { return pad(read()) }, nil)
	if err != nil {
		return nil, err
	}
	var last netclock.Tick
	clock.OnAdvance(func() {
		_, tick := game.Confirmed()
		heard.Add(int64(tick - last))
		last = tick
	})
	return func() { _, _ = game.Start(conn), clock.Run(context.Background()) }, nil // a failure shows as ticks that are not heard
}

// joinBareMatch sends at its match's moment in each tick, as players on one clock do.
func joinBareMatch(address string, _ int, phase time.Time, heard *atomic.Int64) (play func(), err error) {
	conn, err := quic.DialAddr(context.Background(), address, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{echoHost}}, echoConfig)
	if err != nil {
		return nil, err
	}
	go receiveAll(conn, func([]byte) { heard.Add(1) })
	return func() {
		const tick = time.Second / roomsRate
		for input := make([]byte, 30); conn.SendDatagram(input) == nil; {
			time.Sleep(tick - time.Since(phase)%tick)
		}
	}, nil
}
