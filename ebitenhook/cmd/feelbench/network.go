package main

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/tcpsim"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func init() {
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true") // sockets in memory have no such buffer
}

// A network joins clients to a host, in memory.
type network interface {
	listen() (netclock.Conn, error)
	// dial returns a client that has joined. It calls afterPacket once the link has dealt with each packet.
	dial(path *netsim.Path, afterPacket func()) (netclock.Conn, error)
	close()
}

type closers []io.Closer

func (all *closers) close() {
	for _, closer := range slices.Backward(*all) {
		_ = closer.Close() // the match is over
	}
	time.Sleep(time.Minute) // lets the packets in flight land
}

// A quicNetwork is real QUIC.
type quicNetwork struct {
	closers
	router  simnet.PerfectRouter
	sockets int
	host    *quiclink.Host
}

func (n *quicNetwork) socket() net.PacketConn {
	n.sockets++
	addr := &net.UDPAddr{IP: net.IP{127, 0, 0, 1}, Port: 1000 + n.sockets}
	return simnet.NewBlockingSimConn(addr, &n.router)
}

func (n *quicNetwork) listen() (netclock.Conn, error) {
	socket := n.socket()
	n.closers = append(n.closers, socket)
	host, err := quiclink.Listen("", &quiclink.Options{PacketConn: socket})
	if err != nil {
		return nil, err
	}
	n.closers = append(n.closers, host)
	n.host = host
	return host, nil
}

func (n *quicNetwork) dial(path *netsim.Path, afterPacket func()) (netclock.Conn, error) {
	socket := tappedSocket{path.Wrap(n.socket()), afterPacket}
	n.closers = append(n.closers, socket)
	client, err := quiclink.Dial(context.Background(), n.host.JoinString(), &quiclink.Options{PacketConn: socket})
	if err != nil {
		return nil, err
	}
	n.closers = append(n.closers, client)
	return client, nil
}

// A tcpNetwork is the link that WebSocket uses, over a model of TCP.
type tcpNetwork struct {
	closers
	host *pipelink.Host
}

func (n *tcpNetwork) listen() (netclock.Conn, error) {
	host, err := pipelink.NewHost(nil)
	if err != nil {
		return nil, err
	}
	n.closers = append(n.closers, host)
	n.host = host
	return host, nil
}

func (n *tcpNetwork) dial(path *netsim.Path, afterPacket func()) (netclock.Conn, error) {
	client, err := pipelink.Connect(func(context.Context) (pipelink.Pipes, error) {
		clientEnd, hostEnd := tcpsim.Pipes(path)
		n.host.Serve(pipelink.Pipes{Reliable: hostEnd})
		return pipelink.Pipes{Reliable: tappedPipe{clientEnd, afterPacket}}, nil
	}, nil)
	if err != nil {
		return nil, err
	}
	n.closers = append(n.closers, client)
	for deadline := time.Now().Add(warmUp); client.ID() == 0; time.Sleep(ms) {
		if time.Now().After(deadline) {
			return nil, errors.New("a client could not join over TCP")
		}
	}
	return client, nil
}
