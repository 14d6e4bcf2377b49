package main

import (
	"errors"
	"os"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/quicsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/tcpsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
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

// newRoom has its host beside the rendezvous, so that a path has the same delays by relay as direct.
func newRoom(isWebRTC bool) (network, error) {
	internet := roomsim.New()
	_, err := internet.Start(nil, nil)
	home := internet.NewHome(roomsim.Easy, nil)
	home.IsBrowser = isWebRTC
	host, hostErr := roomlink.Host("feel", home.Options(nil))
	var clients []*roomlink.Conn
	connect := func(path *netsim.Path) (netclock.Conn, error) {
		client, err := roomlink.Join("feel", host.Code(), internet.NewHome(roomsim.Easy, path).Options(nil))
		if err == nil {
			clients = append(clients, client)
		}
		return client, err
	}
	return network{host, connect, func() {
		for _, client := range clients {
			_ = client.Close() // the match is over
		}
		internet.Close()
	}}, errors.Join(err, hostErr)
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
