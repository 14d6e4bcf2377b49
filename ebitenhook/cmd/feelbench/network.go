package main

import (
	"errors"
	"os"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/quicsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/tcpsim"
)

func init() {
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true") // sockets in memory have no such buffer
}

type hostLink interface {
	netclock.Conn
	netclock.FlowReporter
	netclock.Transferrer
}

// A network is a host in memory, and the way to it.
type network struct {
	host      hostLink
	connect   func(*netsim.Path) (netclock.Conn, error)
	closeRest func()
}

// A transport is what a match is played over.
type transport string

const (
	overQUIC       transport = "quic"
	overTCP        transport = "tcp" // the link that WebSocket uses, on a model of TCP
	overRoom       transport = "room"
	overWebRTCRoom transport = "webrtc"
)

func newNetwork(over transport) (network, error) {
	switch over {
	case overTCP:
		host, err := tcpsim.NewHost(nil)
		return network{host, func(path *netsim.Path) (netclock.Conn, error) { return host.Connect(path, nil) }, func() {}}, err
	case overRoom, overWebRTCRoom:
		return newRoom(over == overWebRTCRoom)
	default:
		host, err := quicsim.NewHost(nil)
		return network{host, func(path *netsim.Path) (netclock.Conn, error) { return host.Connect(path, nil) }, func() {}}, err
	}
}

// join returns a client that has joined.
func (n network) join(path *netsim.Path) (netclock.Conn, error) {
	client, err := n.connect(path)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(warmUp); client.ID() == netclock.NoPeer; time.Sleep(ms) {
		if time.Now().After(deadline) {
			return nil, errors.New("a client could not join")
		}
	}
	return client, nil
}

func (n network) close() {
	_ = n.host.Close() // the match is over
	n.closeRest()
	time.Sleep(time.Minute) // lets the packets in flight land
}
