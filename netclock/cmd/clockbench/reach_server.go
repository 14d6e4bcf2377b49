//go:build !js

package main

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pion/turn/v5"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

func init() {
	roles["rendezvous"] = func(job, *gauge) string {
		limits := rendezvous.Limits{RoomsPerAddress: 10_000, RelayRate: 1e9} // only those that one address would meet
		server := bench.Get(rendezvous.New("127.0.0.1:0", &rendezvous.Options{Limits: limits, Logger: bench.Quiet(0).Logger}))
		return strings.Replace(httptest.NewServer(server).URL, "http", "ws", 1)
	}
	roles["forwarder"] = func(j job, _ *gauge) string {
		to, socket := bench.Get(net.ResolveUDPAddr("udp", j.Server)), loopback().(*net.UDPConn)
		bench.Must(socket.SetReadBuffer(4 << 20))
		go func() {
			buffer := make([]byte, 1500)
			for n, err := socket.Read(buffer); err == nil; n, err = socket.Read(buffer) {
				_, _ = socket.WriteToUDPAddrPort(buffer[:n], to.AddrPort()) // a failure counts as a lost packet
			}
		}()
		return socket.LocalAddr().String()
	}
}

func rendezvousTable(r *bench.Run) {
	window, socket := r.Length/6, loopback()
	server, forwarder := startChild(job{Role: "rendezvous"}), startChild(job{Role: "forwarder", Server: socket.LocalAddr().String()})
	defer closeAll(socket)
	defer server.stop()
	defer forwarder.stop()
	relayed := measureRelay(server, window)
	forwarded := packetsForACore(forwarder, socket, bench.Get(net.ResolveUDPAddr("udp", forwarder.address)), socket, window)

	r.Head("idle rooms|kB each|% of a core|relayed packets/s for a core|a bare forwarder's")
	rooms, empty := 0, server.ask(readMemory)
	for _, count := range r.Numbers("rooms", 10_000) {
		for ; rooms < count; rooms++ {
			defer closeAll(bench.Get(roomlink.Host("reach", &roomlink.Options{Rendezvous: server.address})))
		}
		before := server.ask(readTime)
		time.Sleep(window)
		after := server.ask(readMemory)
		r.Row(fmt.Sprint(rooms), "%.1f|%.1f|%.0f|%.0f", (after.KB-empty.KB)/float64(rooms), 100*(after.Seconds-before.Seconds)/window.Seconds(), relayed, forwarded)
		r.Some("packets that got through", int(min(relayed, forwarded)))
	}
}

// packetsForACore sends 20,000 packets of 200 bytes a second through a server.
func packetsForACore(server child, from net.PacketConn, via net.Addr, to net.PacketConn, window time.Duration) float64 {
	var arrived atomic.Int64
	go func() {
		buffer := make([]byte, 1500)
		for _, _, err := to.ReadFrom(buffer); err == nil; _, _, err = to.ReadFrom(buffer) {
			arrived.Add(1)
		}
	}()
	before, packet := server.ask(readTime), make([]byte, 200)
	for start, sent := time.Now(), 0; time.Since(start) < window; time.Sleep(ms) {
		for ; float64(sent) < 20_000*time.Since(start).Seconds() && time.Since(start) < window; sent++ {
			bench.Get(from.WriteTo(packet, via))
		}
	}
	return float64(arrived.Load()) / (server.ask(readTime).Seconds - before.Seconds)
}

func measureRelay(server child, window time.Duration) float64 {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute+window)
	defer cancel()
	host, caller := bench.Get(traverse.Dial(ctx, nil, server.address)), bench.Get(traverse.Dial(ctx, nil, server.address))
	defer host.Close()
	defer caller.Close()
	host.Send(signal.Message{Kind: signal.Open, Version: signal.Version})
	caller.Send(signal.Message{Kind: signal.Join, Version: signal.Version, Code: bench.Get(host.Receive(ctx)).Token.Code()})
	var ends [2]net.PacketConn
	for i, line := range []*traverse.Line{host, caller} {
		ticket, socket := bench.Get(line.Receive(ctx)).Ticket, loopback()
		client := bench.Get(turn.NewClient(&turn.ClientConfig{Conn: socket, TURNServerAddr: ticket.Relay, Username: ticket.User, Password: ticket.Password}))
		bench.Must(client.Listen())
		ends[i] = bench.Get(client.Allocate())
		defer closeAll(ends[i], socket)
	}
	bench.Get(ends[1].WriteTo([]byte{0}, ends[0].LocalAddr())) // which lets the other's packets in
	return packetsForACore(server, ends[0], ends[1].LocalAddr(), ends[1], window)
}
