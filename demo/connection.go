package main

import (
	"errors"
	"math/rand/v2"
	"net"
	"regexp"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// A connection is real QUIC to the host, behind a simulated link that can be changed in play.
type connection struct {
	join string
	link netsim.Profile
	path *netsim.Path

	conn   netclock.Conn
	socket net.PacketConn
}

var loopback = regexp.MustCompile(`(?i)(^|[@\s"'])(127\.\d+\.\d+\.\d+|localhost):\d+\W*$`)

func (c *connection) open() error {
	local := ":0"
	if loopback.MatchString(c.join) {
		local = "127.0.0.1:0"
	}
	socket, err := net.ListenPacket("udp", local)
	if err != nil {
		return err
	}
	c.path = netsim.NewPath(c.link, rand.Uint64())
	socket = c.path.Wrap(socket)
	conn, err := quiclink.Connect(c.join, &quiclink.Options{PacketConn: socket})
	if err != nil {
		return errors.Join(err, socket.Close())
	}
	c.conn, c.socket = conn, socket
	return nil
}

// close takes a copy, so that it can run beside the next open.
func (c connection) close() {
	if c.conn != nil {
		_, _ = c.conn.Close(), c.socket.Close() // the host times out a player whose goodbye is lost
	}
}

func (c *connection) setLink(link netsim.Profile) {
	c.link = link
	c.path.Set(link)
}

func listen(addr string) (conn netclock.Conn, join string, err error) {
	host, err := quiclink.Listen(addr, nil)
	if err != nil {
		return nil, "", err
	}
	return host, host.JoinString(), nil
}
