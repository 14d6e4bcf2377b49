//go:build !js

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pion/turn/v5"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// A footprint is of a process, since its start.
type footprint struct {
	CPU   time.Duration
	Bytes float64 // of its heap and stacks
}

func serveReach(j job, cue <-chan struct{}) error {
	start := startRendezvous
	if j.Kind == forwarderKind {
		start = startForwarder
	}
	address, err := start(j.Join)
	if err != nil {
		return err
	}
	fmt.Println(address)
	var measuring time.Duration
	for range cue {
		var memory runtime.MemStats
		before, cpuErr := cpuTime()
		liveHeap()
		runtime.ReadMemStats(&memory)
		after, _ := cpuTime()
		measuring += after - before
		if err := errors.Join(cpuErr, json.NewEncoder(os.Stdout).Encode(footprint{after - measuring, float64(memory.HeapInuse + memory.StackInuse)})); err != nil {
			return err
		}
	}
	return nil
}

// startRendezvous lifts only the limits that one address would meet.
func startRendezvous(string) (string, error) {
	limits := rendezvous.Limits{RoomsPerAddress: 10_000, RelayRate: 1e9}
	server, err := rendezvous.New("127.0.0.1:0", &rendezvous.Options{Limits: limits, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go func() { _ = (&http.Server{Handler: server, ReadHeaderTimeout: time.Minute}).Serve(listener) }() // until the process ends
	return "ws://" + listener.Addr().String(), nil
}

func startForwarder(destination string) (string, error) {
	to, resolveErr := net.ResolveUDPAddr("udp", destination)
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: to.IP})
	if err := errors.Join(resolveErr, err); err != nil {
		return "", err
	}
	go func() {
		buffer := make([]byte, 1500)
		for n, err := socket.Read(buffer); err == nil; n, err = socket.Read(buffer) {
			_, _ = socket.WriteToUDPAddrPort(buffer[:n], to.AddrPort()) // a failure counts as a lost packet
		}
	}()
	return socket.LocalAddr().String(), socket.SetReadBuffer(4 << 20)
}

// growth returns what a child has used while do ran.
func (c child) growth(do func() error) (footprint, error) {
	var before, after footprint
	read := func(f *footprint) error {
		fmt.Fprintln(c.in)
		line, err := c.out.ReadBytes('\n')
		return errors.Join(err, json.Unmarshal(line, f))
	}
	err := errors.Join(read(&before), do(), read(&after))
	return footprint{after.CPU - before.CPU, after.Bytes - before.Bytes}, err
}

// serverTable is on loopback, in real time, with each server in a process of its own.
func (r *reachRun) serverTable() ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	server, url, err := startChild(ctx, job{Kind: rendezvousKind})
	if err != nil {
		return nil, err
	}
	defer server.stop()
	url = strings.TrimSpace(url)
	window := (r.length - warmUp) / 6
	relayed, relayErr := measureRelay(ctx, server, url, window)
	forwarded, forwarderErr := measureForwarder(ctx, window)
	var hosts []func() error
	defer func() { closeAll(hosts...) }()
	opened, openErr := server.growth(func() error {
		for range r.rooms {
			host, err := roomlink.Host("reach", &roomlink.Options{Rendezvous: url})
			if err != nil {
				return err
			}
			hosts = append(hosts, host.Close)
		}
		return nil
	})
	idle, idleErr := server.growth(func() error { time.Sleep(window); return nil })
	return []string{
		"idle rooms\tkB each\t% of a core\trelayed packets/s for a core\ta bare forwarder's\tshare",
		fmt.Sprintf("%d\t%.1f\t%.1f\t%.0f\t%.0f\t%.2f", len(hosts), (opened.Bytes+idle.Bytes)/1000/float64(r.rooms), 100*idle.CPU.Seconds()/window.Seconds(), relayed, forwarded, relayed/forwarded),
	}, errors.Join(relayErr, forwarderErr, openErr, idleErr)
}

// packetsForACore sends 20,000 packets of 200 bytes a second through a server.
func packetsForACore(server child, from net.PacketConn, via net.Addr, to net.PacketConn, window time.Duration) (float64, error) {
	var arrived atomic.Int64
	go func() {
		buffer := make([]byte, 1500)
		for _, _, err := to.ReadFrom(buffer); err == nil; _, _, err = to.ReadFrom(buffer) {
			arrived.Add(1)
		}
	}()
	used, err := server.growth(func() error {
		packet := make([]byte, 200)
		for start, sent := time.Now(), 0; time.Since(start) < window; time.Sleep(time.Millisecond) {
			for ; float64(sent) < 20_000*time.Since(start).Seconds() && time.Since(start) < window; sent++ {
				if _, err := from.WriteTo(packet, via); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil && arrived.Load() == 0 {
		err = errors.New("no packet has got through")
	}
	return float64(arrived.Load()) / used.CPU.Seconds(), err
}

func measureForwarder(ctx context.Context, window time.Duration) (float64, error) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer closeAll(socket.Close)
	server, address, err := startChild(ctx, job{Kind: forwarderKind, Join: socket.LocalAddr().String()})
	if err != nil {
		return 0, err
	}
	defer server.stop()
	via, err := net.ResolveUDPAddr("udp", strings.TrimSpace(address))
	if err != nil {
		return 0, err
	}
	return packetsForACore(server, socket, via, socket, window)
}

func measureRelay(ctx context.Context, server child, url string, window time.Duration) (float64, error) {
	host, hostErr := traverse.Dial(ctx, nil, url)
	caller, callerErr := traverse.Dial(ctx, nil, url)
	if err := errors.Join(hostErr, callerErr); err != nil {
		return 0, err
	}
	defer host.Close()
	defer caller.Close()
	host.Send(signal.Message{Kind: signal.Open, Version: signal.Version})
	opened, err := host.Receive(ctx)
	if err != nil {
		return 0, err
	}
	caller.Send(signal.Message{Kind: signal.Join, Version: signal.Version, Code: opened.Token.Code()})
	var ends [2]net.PacketConn
	for i, line := range []*traverse.Line{host, caller} {
		call, callErr := line.Receive(ctx)
		socket, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err := errors.Join(callErr, err); err != nil {
			return 0, err
		}
		defer closeAll(socket.Close)
		if ends[i], err = allocate(socket, call.Ticket); err != nil {
			return 0, err
		}
		defer closeAll(ends[i].Close)
	}
	if _, err := ends[1].WriteTo([]byte{0}, ends[0].LocalAddr()); err != nil { // which lets the other's packets in
		return 0, err
	}
	return packetsForACore(server, ends[0], ends[1].LocalAddr(), ends[1], window)
}

func allocate(socket net.PacketConn, t signal.Ticket) (net.PacketConn, error) {
	client, err := turn.NewClient(&turn.ClientConfig{Conn: socket, TURNServerAddr: t.Relay, Username: t.User, Password: t.Password})
	if err != nil {
		return nil, err
	}
	if err := client.Listen(); err != nil {
		return nil, err
	}
	return client.Allocate()
}
