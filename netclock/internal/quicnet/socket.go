package quicnet

import (
	"fmt"
	"net"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock/internal/address"
)

// A socket is a QUIC transport that knows whether its UDP socket is its own to close.
type socket struct {
	*quic.Transport
	owned bool
}

func openSocket(addr string, given net.PacketConn) (socket, error) {
	if given != nil {
		return socket{Transport: &quic.Transport{Conn: given}}, nil
	}
	if _, _, err := net.SplitHostPort(addr); err != nil { // "" would listen on every interface
		return socket{}, fmt.Errorf("%w: %q is not host:port", address.ErrInvalid, addr)
	}
	local, err := net.ResolveUDPAddr("udp", addr)
	if err != nil {
		return socket{}, fmt.Errorf("%w: %w", address.ErrInvalid, err)
	}
	conn, err := net.ListenUDP("udp", local)
	if err != nil {
		return socket{}, err
	}
	return socket{&quic.Transport{Conn: conn}, true}, nil
}

// close has no error to give: nothing is left to lose once the connections have ended.
func (s socket) close() {
	if s.Transport == nil {
		return
	}
	_ = s.Close()
	if s.owned {
		_ = s.Conn.Close()
	}
}
