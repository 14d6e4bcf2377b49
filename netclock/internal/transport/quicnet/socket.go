package quicnet

import (
	"fmt"
	"net"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
)

// A socket is a QUIC transport that knows whether its UDP socket is its own to close.
type socket struct {
	*quic.Transport
	faults *faults
	owned  bool
}

func openSocket(addr string, given net.PacketConn) (socket, error) {
	s := socket{faults: &faults{}, owned: given == nil}
	if s.owned {
		if _, _, err := net.SplitHostPort(addr); err != nil { // "" would listen on every interface
			return socket{}, fmt.Errorf("%w: %q is not host:port", address.ErrInvalid, addr)
		}
		local, err := net.ResolveUDPAddr("udp", addr)
		if err != nil {
			return socket{}, fmt.Errorf("%w: %w", address.ErrInvalid, err)
		}
		given, err = net.ListenUDP("udp", local)
		if err != nil {
			return socket{}, err
		}
	}
	s.Transport = &quic.Transport{Conn: s.faults.wrap(given)}
	return s, nil
}

// close ignores errors: the connections have ended, so no data can be lost.
func (s *socket) close() {
	if s.Transport == nil {
		return
	}
	_ = s.Close()
	if s.owned {
		_ = s.Conn.Close()
	}
}
