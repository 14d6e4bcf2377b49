//go:build !js

package roomsim

import (
	"net"
	"net/netip"
	"runtime"

	"github.com/pion/transport/v5"
	"github.com/quic-go/quic-go/testutils/simnet"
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
	net.PacketConn
	unused
	queue   *simnet.SimConn
	machine *machine
	port    uint16
}

type unused struct{ transport.UDPConn }

func (m *machine) listenUDP(port uint16) *socket {
	m.mu.Lock()
	defer m.mu.Unlock()
	if port == 0 {
		port = m.newPort()
	}
	s := &socket{machine: m, port: port}
	s.queue = simnet.NewSimConn(net.UDPAddrFromAddrPort(netip.AddrPortFrom(m.inside, port)), s)
	s.PacketConn = s.queue
	m.sockets[port] = s
	return s
}

func (*socket) AddNode(net.Addr, simnet.PacketReceiver) {}

func (s *socket) SendPacket(p simnet.Packet) error {
	from, _ := netip.ParseAddrPort(p.From.String())
	to, err := netip.ParseAddrPort(p.To.String())
	s.machine.send(from, to, p.Data)
	return err
}

func (s *socket) take(from netip.AddrPort, data []byte) {
	s.queue.RecvPacket(simnet.Packet{From: net.UDPAddrFromAddrPort(from), Data: data})
	runtime.Gosched() // its queue is short, and a burst arrives in no time at all
}

func (s *socket) Close() error {
	s.machine.mu.Lock()
	defer s.machine.mu.Unlock()
	if s.machine.sockets[s.port] == s {
		delete(s.machine.sockets, s.port)
	}
	return s.queue.Close()
}

// RemoteAddr is nil, as for any socket that is not connected.
func (*socket) RemoteAddr() net.Addr { return nil }
