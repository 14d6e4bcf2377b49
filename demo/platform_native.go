//go:build !js

package main

import (
	"errors"
	"net"
	"regexp"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

var loopback = regexp.MustCompile(`(?i)(^|[@\s"'])(127\.\d+\.\d+\.\d+|localhost):\d`)

// dialAddress puts real QUIC behind a simulated link that can be changed in play.
// A game with no such need calls weblink.Connect on every platform.
func (c connection) dialAddress() opened {
	local := ":0"
	if loopback.MatchString(c.join) {
		local = "127.0.0.1:0"
	}
	socket, err := net.ListenPacket("udp", local)
	if err != nil {
		return opened{err: err}
	}
	socket = c.path.Wrap(socket)
	conn, err := quiclink.Connect(c.join, &quiclink.Options{PacketConn: socket, JoinData: []byte(c.password), Reconnect: reconnectFor})
	if err != nil {
		return opened{err: errors.Join(err, socket.Close())}
	}
	return opened{conn: conn, socket: socket}
}

func listen(addr string, s settings) (conn netclock.Conn, join string, err error) {
	host, err := quiclink.Listen(addr, new(s.LinkOptions()))
	if err != nil {
		return nil, "", err
	}
	return host, host.JoinString(), nil
}
