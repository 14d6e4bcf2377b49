//go:build !js

package main

import (
	"context"
	"net"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
	"github.com/ebitempo/ebitempo/netclock/matchserver"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

const (
	pingRate, clientsPerSocket = 4, 50
	ourProtocol, emptyHello    = "ebitempo", "\x01\x00\x00\x00\x0c\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	// A crowd collects its garbage rarely: that holds up every client at once, which real ones never are.
	crowdGCPercent = 400
)

func init() {
	roles["clock"] = func(_ job, g *gauge) string {
		host := bench.Get(quiclink.Listen("127.0.0.1:0", nil))
		runClock(host, g)
		return host.Addr().String()
	}
	roles["echo"] = func(_ job, g *gauge) string {
		runClock(netclock.Offline(), g)
		return startEcho()
	}
	roles["clock crowd"] = func(j job, g *gauge) string { return startPingers(j, g, ourProtocol) }
	roles["echo crowd"] = func(j job, g *gauge) string { return startPingers(j, g, bareProtocol) }
	// The figures of matches are for one core, and a second would mostly look for work.
	roles["matches"] = func(_ job, g *gauge) string { runtime.GOMAXPROCS(1); return startMatches(g) }
	roles["bare matches"] = func(job, *gauge) string { runtime.GOMAXPROCS(1); return startEcho() }
	roles["matches crowd"] = func(j job, g *gauge) string { return startPlayers(j, g, joinMatch) }
	roles["bare matches crowd"] = func(j job, g *gauge) string { return startPlayers(j, g, joinBareMatch) }
}

func loopback() net.PacketConn { return bench.Get(net.ListenPacket("udp", "127.0.0.1:0")) }

func runClock(link netclock.Link, g *gauge) {
	clock := bench.Get(netclock.New(bench.Quiet(tickRate)))
	g.watch(clock)
	bench.Must(clock.Start(link))
	go func() { bench.Must(clock.Run(context.Background())) }()
}

// startEcho answers each datagram at once, which needs no timer and saves an acknowledgement.
func startEcho() string {
	listener := listenBare(loopback())
	go func() {
		for conn, err := listener.Accept(context.Background()); err == nil; conn, err = listener.Accept(context.Background()) {
			go receiveAll(conn, func(data []byte) { _ = conn.SendDatagram(data) }) // a failure counts as a lost packet
		}
	}()
	return listener.Addr().String()
}

// startPingers sends synced clients' pings on bare quic-go, and estimates nothing. So both
// hosts get the same load, from a crowd that takes as little of the machine as it can.
func startPingers(j job, g *gauge, protocol string) string {
	var from *quic.Transport
	var host atomic.Uint32 // from its pongs; with it, pings acknowledge the timeline
	conns := make([]*quic.Conn, j.Clients)
	for i := range conns {
		if i%clientsPerSocket == 0 {
			from = &quic.Transport{Conn: loopback()}
		}
		conns[i] = dialBare(from, bench.Get(net.ResolveUDPAddr("udp", j.Server)), protocol)
		go receiveAll(conns[i], func(data []byte) {
			if m, err := wire.Decode(data[1:]); err == nil {
				host.Store(m.Host)
				g.heard.Add(1)
			}
		})
		if protocol == ourProtocol {
			stream := bench.Get(conns[i].OpenStream())
			bench.Get(stream.Write([]byte(emptyHello)))
			bench.Get(stream.Read(make([]byte, 64)))
		}
	}
	debug.SetGCPercent(crowdGCPercent)
	runtime.GC()
	go func() {
		for n, start := 0, time.Now(); !g.isResting.Load(); n++ {
			time.Sleep(time.Until(start.Add(time.Duration(n) * time.Second / pingRate / time.Duration(j.Clients))))
			ping := wire.Message{Kind: wire.KindPing, Status: wire.Status{Rate: tickRate, Synced: true, Host: host.Load(), Version: 1}}
			_ = conns[n%len(conns)].SendDatagram(ping.Append([]byte{byte(netclock.ClockChannel)})) // shows as unanswered
		}
	}()
	return ""
}

func startMatches(g *gauge) string {
	server := bench.Get(matchserver.Listen(fiveWorlds[0].rules(1), func(m *matchserver.Match[field, pad]) error {
		m.Options.MaxPlayers, m.Config.TickRate = playersPerMatch, worldRate
		m.OnStart = func(game *netplay.Game[field, pad]) error { g.watch(game.Clock()); return nil }
		return nil
	}, &matchserver.Options{Listen: "127.0.0.1:0", WebSocket: "127.0.0.1:0", Logger: bench.Quiet(0).Logger}))
	_, rendezvous, _ := strings.Cut(server.JoinString(), ",")
	return rendezvous
}

// startPlayers has them play only once all have joined, so that a machine that is too small shows in the figures and fails no join.
func startPlayers(j job, g *gauge, join func(j job, player int, g *gauge) (play func())) string {
	debug.SetGCPercent(crowdGCPercent)
	plays := make([]func(), j.Clients)
	for i := range plays {
		plays[i] = join(j, i, g)
	}
	for _, play := range plays {
		go play()
		time.Sleep(10 * ms)
	}
	return ""
}

// joinMatch runs a real game with one frame in a tick, and counts the ticks that it hears of.
func joinMatch(j job, player int, g *gauge) (play func()) {
	rules, clock := fiveWorlds[0].rules(1), bench.Get(netclock.New(bench.Quiet(worldRate)))
	conn := bench.Get(roomlink.QuickPlay(rules.Name, &roomlink.Options{Rendezvous: j.Server}))
	game := bench.Get(netplay.New(clock, rules, wander(uint64(player), worldRate/3), nil))
	var last netclock.Tick
	clock.OnAdvance(func() {
		_, tick := game.Confirmed()
		g.heard.Add(int64(tick - last))
		last = tick
	})
	return func() { _, _ = game.Start(conn), clock.Run(context.Background()) } // a failure shows as ticks that are not heard
}

// joinBareMatch sends at its match's moment in each tick, as players on one clock do.
func joinBareMatch(j job, player int, g *gauge) (play func()) {
	const tick = time.Second / worldRate
	conn := dialBare(&quic.Transport{Conn: loopback()}, bench.Get(net.ResolveUDPAddr("udp", j.Server)), bareProtocol)
	phase := time.Unix(0, 0).Add(tick * time.Duration(player-player%playersPerMatch) / time.Duration(j.Clients))
	go receiveAll(conn, func([]byte) { g.heard.Add(1) })
	return func() {
		for input := make([]byte, 30); conn.SendDatagram(input) == nil; {
			time.Sleep(tick - time.Since(phase)%tick)
		}
	}
}
