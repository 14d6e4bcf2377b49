//go:build !js

package roomsim

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A world carries packets between machines.
type world struct {
	open    context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	machines int
	at       map[netip.Addr]*machine // by public address
}

func newWorld() *world {
	w := &world{at: map[netip.Addr]*machine{}}
	w.open, w.cancel = context.WithCancel(context.Background())
	return w
}

func (w *world) add(router Router, path *netsim.Path) *machine {
	if path == nil {
		path = netsim.NewPath(netsim.Profile{}, 0)
	}
	m := &machine{world: w, path: path, sockets: map[uint16]*socket{}, listeners: map[uint16]*listener{}, lastPort: 10_000}
	w.mu.Lock()
	w.machines++
	m.age = w.machines
	w.mu.Unlock()
	m.move(router)

	// A path knows only sockets, so both directions pass through one whose addresses say where each packet is bound.
	m.far = simnet.NewBlockingSimConn(&net.UDPAddr{}, arrivals{})
	m.near = path.Wrap(m.far)
	context.AfterFunc(w.open, func() { _ = m.near.Close() }) // never fails
	w.running.Go(func() {
		buffer := make([]byte, 1<<16)
		for n, f, err := m.near.ReadFrom(buffer); err == nil; n, f, err = m.near.ReadFrom(buffer) {
			arrive(f, slices.Clone(buffer[:n]))
		}
	})
	return m
}

// claim returns a new public address.
func (w *world) claim(m *machine) netip.Addr {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := len(w.at) + 1
	ip := netip.AddrFrom4([4]byte{198, 18, byte(n >> 8), byte(n)})
	w.at[ip] = m
	return ip
}

func (w *world) find(ip netip.Addr) *machine {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.at[ip]
}

func (w *world) close() {
	w.cancel()
	w.running.Wait()
}

// A flow is a packet's way, as a net.Addr.
type flow struct {
	from, to netip.AddrPort
	receiver *machine
}

func (flow) Network() string  { return "udp" }
func (f flow) String() string { return f.to.String() }

func arrive(way net.Addr, data []byte) {
	if f, ok := way.(flow); ok {
		f.receiver.receive(f, data)
	}
}

// arrivals is the simnet.Router at the far end of a path.
type arrivals struct{}

func (arrivals) AddNode(net.Addr, simnet.PacketReceiver) {}

func (arrivals) SendPacket(p simnet.Packet) error {
	arrive(p.To, p.Data)
	return nil
}

// A mapping is what a router knows a packet by.
type mapping struct {
	port   uint16
	remote netip.AddrPort
}

// A machine is a computer and its router.
type machine struct {
	world *world
	age   int
	path  *netsim.Path
	near  net.PacketConn
	far   *simnet.SimConn

	mu              sync.Mutex
	router          Router
	outside, inside netip.Addr
	lastPort        uint16
	sockets         map[uint16]*socket
	listeners       map[uint16]*listener
	outward, inward map[mapping]uint16 // to the outside port, and to the inside one
}

func (m *machine) address() netip.Addr {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.outside
}

func (m *machine) move(router Router) {
	outside := m.world.claim(m)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.router, m.outside, m.inside = router, outside, outside
	if router != public {
		m.inside = netip.AddrFrom4([4]byte{10, outside.As4()[2], outside.As4()[3], 2})
	}
	m.outward, m.inward = map[mapping]uint16{}, map[mapping]uint16{}
}

func (m *machine) newPort() uint16 {
	m.lastPort = max(m.lastPort+1, 10_000)
	return m.lastPort
}

func (m *machine) send(from, to netip.AddrPort, data []byte) {
	outside, local := m.translate(from, to)
	receiver := m.world.find(to.Addr())
	switch f := (flow{outside, to, receiver}); {
	case local != nil:
		local.take(from, data)
	case !outside.IsValid() || receiver == nil || receiver == m: // few routers turn a packet back
	case m.age >= receiver.age:
		_, _ = m.near.WriteTo(data, f) // fails only once the world has closed
	default:
		receiver.far.RecvPacket(simnet.Packet{From: f, Data: data})
	}
}

// translate returns a packet's sender as others see it, or the socket on this machine that it is for, or neither.
func (m *machine) translate(from, to netip.AddrPort) (netip.AddrPort, *socket) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case from.Addr() != m.inside:
		return netip.AddrPort{}, nil
	case to.Addr() == m.inside:
		return netip.AddrPort{}, m.sockets[to.Port()]
	case m.router == NoUDP || m.path.IsCut():
		return netip.AddrPort{}, nil
	}
	key := mapping{from.Port(), to}
	if m.outward[key] == 0 {
		if m.outward[key] = from.Port(); m.router == Hard {
			m.outward[key] = m.newPort()
		}
		m.inward[mapping{m.outward[key], to}] = from.Port()
	}
	return netip.AddrPortFrom(m.outside, m.outward[key]), nil
}

func (m *machine) receive(f flow, data []byte) {
	m.mu.Lock()
	port := m.inward[mapping{f.to.Port(), f.from}]
	if m.router == Open || m.router == public {
		port = f.to.Port()
	}
	s := m.sockets[port]
	isLost := s == nil || f.to.Addr() != m.outside || m.path.IsCut()
	m.mu.Unlock()
	if !isLost {
		s.take(f.from, data)
	}
}
