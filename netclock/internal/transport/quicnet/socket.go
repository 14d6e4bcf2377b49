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
		if given, err = net.ListenUDP("udp", local); err != nil {
			return socket{}, err
		}
	}
	s.Transport = &quic.Transport{Conn: s.faults.forgive(given)}
	return s, nil
}

// close has no error to give: nothing is left to lose once the connections have ended.
func (s *socket) close() {
	if s.Transport == nil {
		return
	}
	_ = s.Close()
	if s.owned {
		_ = s.Conn.Close()
	}
}
