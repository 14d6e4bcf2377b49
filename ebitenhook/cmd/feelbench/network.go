package main

import (
	"context"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func init() {
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true") // sockets in memory have no such buffer
}

// A network is real QUIC over sockets in memory.
type network struct {
	router  simnet.PerfectRouter
	sockets int
	host    *tappedHost
	closers []io.Closer
}

func (n *network) socket() net.PacketConn {
	n.sockets++
	addr := &net.UDPAddr{IP: net.IP{127, 0, 0, 1}, Port: 1000 + n.sockets}
	return simnet.NewBlockingSimConn(addr, &n.router)
}

func (n *network) listen(watch stopwatch) error {
	socket := n.socket()
	n.closers = append(n.closers, socket)
	host, err := quiclink.Listen("", &quiclink.Options{PacketConn: socket})
	if err != nil {
		return err
	}
	n.closers = append(n.closers, host)
	n.host = &tappedHost{Host: host, stopwatch: watch, arrivals: map[inputID]time.Duration{}}
	return nil
}

func (n *network) dial(path *netsim.Path, log *clientLog) (*tappedClient, error) {
	tapped := &tappedClient{log: log}
	socket := tappedSocket{path.Wrap(n.socket()), tapped.collect}
	n.closers = append(n.closers, socket)
	client, err := quiclink.Dial(context.Background(), n.host.JoinString(), &quiclink.Options{PacketConn: socket})
	if err != nil {
		return nil, err
	}
	n.closers = append(n.closers, client)
	tapped.Client = client
	return tapped, nil
}

func (n *network) close() {
	for _, closer := range slices.Backward(n.closers) {
		_ = closer.Close() // the match is over
	}
	time.Sleep(time.Minute) // lets the packets in flight land
}
