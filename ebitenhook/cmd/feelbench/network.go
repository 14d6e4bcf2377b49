package main

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/quicsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/tcpsim"
)

type hostLink interface {
	netclock.Conn
	netclock.FlowReporter
	netclock.Transferrer
}

// A network is a host in memory, and the way to it.
type network struct {
	host    hostLink
	connect func(*netsim.Path) (netclock.Conn, error)
	rest    []io.Closer // which are closed from the last
}

// A transport is what a match is played over.
type transport struct {
	name string
	open func() *network
}

// transports gains rooms in a native build.
var transports = []transport{
	{"quic", func() *network {
		host := bench.Get(quicsim.NewHost(nil))
		return &network{host: host, connect: func(path *netsim.Path) (netclock.Conn, error) { return host.Connect(path, nil) }}
	}},
	{"tcp", func() *network { // the link that WebSocket uses, on a model of TCP
		host := bench.Get(tcpsim.NewHost(nil))
		return &network{host: host, connect: func(path *netsim.Path) (netclock.Conn, error) { return host.Connect(path, nil) }}
	}},
}

// join returns a client that has joined.
func (n *network) join(path *netsim.Path) netclock.Conn {
	client := bench.Get(n.connect(path))
	for deadline := time.Now().Add(warmUp); client.ID() == netclock.NoPeer; time.Sleep(ms) {
		if time.Now().After(deadline) {
			bench.Must(errors.New("a client could not join"))
		}
	}
	n.rest = append(n.rest, client)
	return client
}

func (n *network) close() {
	for _, closer := range slices.Backward(append(n.rest, n.host)) {
		_ = closer.Close() // the match is over
	}
}
