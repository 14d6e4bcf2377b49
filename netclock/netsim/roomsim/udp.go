//go:build !js

package roomsim

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/packetio"
)

// sockets is the part of pion's transport.Net that ICE and TURN use.
type sockets struct {
	transport.Net
	machine *machine
}

func (s sockets) Interfaces() ([]*transport.Interface, error) {
	s.machine.mu.Lock()
	defer s.machine.mu.Unlock()
	only := transport.NewInterface(net.Interface{Index: 1, Name: "eth0", Flags: net.FlagUp})
	only.AddAddress(&net.IPNet{IP: s.machine.inside.AsSlice(), Mask: net.CIDRMask(24, 32)})
	return []*transport.Interface{only}, nil
}

func (s sockets) ListenUDP(string, *net.UDPAddr) (transport.UDPConn, error) {
	return s.machine.listenUDP(0), nil
}

func (s sockets) ListenPacket(string, string) (net.PacketConn, error) {
	return s.machine.listenUDP(0), nil
}

func (sockets) ResolveUDPAddr(network, address string) (*net.UDPAddr, error) {
	to, err := netip.ParseAddrPort(address)
	if err == nil && network == "udp6" {
		err = net.UnknownNetworkError(network)
	}
	return net.UDPAddrFromAddrPort(to), err
}

// A socket has the methods of a net.PacketConn, of all that a transport.UDPConn names.
type socket struct {
	transport.UDPConn
	// arrived has the room of a real socket, since a burst arrives in no time at all.
	arrived  *packetio.Buffer
	machine  *machine
	addr     netip.AddrPort
	isClosed atomic.Bool
}

// senderKey marks a packet's address among its attributes.
type senderKey struct{}

func (m *machine) listenUDP(port uint16) *socket {
	m.mu.Lock()
	defer m.mu.Unlock()
	if port == 0 {
		port = m.newPort()
	}
	m.sockets[port] = &socket{arrived: packetio.NewBuffer(), machine: m, addr: netip.AddrPortFrom(m.inside, port)}
	return m.sockets[port]
}

func (s *socket) take(from netip.AddrPort, data []byte) {
	var sender packetio.Attributes
	sender.Set(senderKey{}, net.UDPAddrFromAddrPort(from))
	_, _ = s.arrived.Write(data, sender) // lost if the socket is full or closed
}

func (s *socket) ReadFrom(buffer []byte) (int, net.Addr, error) {
	n, sender, err := s.arrived.Read(buffer, nil)
	if errors.Is(err, io.EOF) {
		err = net.ErrClosed
	}
	from, _ := sender.Get(senderKey{}).(net.Addr)
	return n, from, err
}

func (s *socket) WriteTo(data []byte, addr net.Addr) (int, error) {
	to, err := netip.ParseAddrPort(addr.String())
	if s.isClosed.Load() {
		return 0, net.ErrClosed
	}
	s.machine.send(s.addr, to, slices.Clone(data))
	return len(data), err
}

func (s *socket) LocalAddr() net.Addr               { return net.UDPAddrFromAddrPort(s.addr) }
func (s *socket) SetDeadline(t time.Time) error     { return s.arrived.SetReadDeadline(t) }
func (s *socket) SetReadDeadline(t time.Time) error { return s.arrived.SetReadDeadline(t) }
func (*socket) SetWriteDeadline(time.Time) error    { return nil }

func (s *socket) Close() error {
	s.machine.mu.Lock()
	defer s.machine.mu.Unlock()
	if s.machine.sockets[s.addr.Port()] == s {
		delete(s.machine.sockets, s.addr.Port())
	}
	s.isClosed.Store(true)
	return s.arrived.Close()
}

// RemoteAddr is nil, as for any socket that is not connected.
func (*socket) RemoteAddr() net.Addr { return nil }
