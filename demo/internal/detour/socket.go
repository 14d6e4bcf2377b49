package detour

import (
	"net"
	"sync"

	"github.com/ebitempo/ebitempo/netclock"
)

// A socket shows a Conn to a netsim.Path, which calls only these three of a PacketConn's methods.
type socket struct {
	net.PacketConn
	conn    netclock.Conn
	arrived chan packet
	closed  chan struct{}
	closing sync.Once
}

func newSocket(conn netclock.Conn) *socket {
	return &socket{conn: conn, arrived: make(chan packet, mostWaiting), closed: make(chan struct{})}
}

func (s *socket) ReadFrom(buffer []byte) (int, net.Addr, error) {
	select {
	case p := <-s.arrived:
		return copy(buffer, p.data), p.kind, nil
	case <-s.closed:
		return 0, nil, net.ErrClosed
	}
}

func (s *socket) WriteTo(data []byte, to net.Addr) (int, error) {
	k, _ := to.(kind)
	if k.isMessage {
		return len(data), s.conn.Send(netclock.HostID, data)
	}
	return len(data), s.conn.SendDatagram(netclock.HostID, k.channel, data)
}

func (s *socket) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return s.conn.Close()
}
