package relay

import (
	"net"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

const (
	// portsPerSide is enough for a browser with eight network interfaces, each over UDP and TCP.
	portsPerSide = 16
	// portQueue is how many packets wait for an end whose TCP is slow.
	portQueue = 64
)

// An end is the holder of one ticket.
type end struct {
	circuit *circuit
	side    int // 0 or 1
	from    netip.Addr
	key     []byte
}

// A circuit joins the allocations of one call's two ends.
type circuit struct {
	ip        netip.Addr
	speed     *rate.Limiter
	meter     *meter
	expiry    time.Time
	roomEnded <-chan struct{}

	mu      sync.Mutex
	ports   [2][portsPerSide]*port
	endedAt time.Time
}

func newCircuit(ip netip.Addr, bytesPerSecond int, m *meter, roomEnded <-chan struct{}) *circuit {
	speed := rate.NewLimiter(rate.Limit(bytesPerSecond), max(bytesPerSecond/4, 16<<10))
	return &circuit{ip: ip, speed: speed, meter: m, expiry: time.Now().Add(ticketLife), roomEnded: roomEnded}
}

// open returns nil if the ticket has expired or is used up.
func (c *circuit) open(e *end, overTCP bool, release func()) *port {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().After(c.expiry) || !c.endedAt.IsZero() {
		return nil
	}
	for slot, taken := range c.ports[e.side] {
		if taken == nil && (slot%2 == 1) == overTCP {
			addr := net.UDPAddrFromAddrPort(netip.AddrPortFrom(c.ip, uint16(signal.FirstRelayPort+e.side*portsPerSide+slot)))
			p := &port{end: e, addr: addr, arrived: make(chan packet, portQueue), closed: make(chan struct{}), usedAt: time.Now()}
			p.close = sync.OnceFunc(func() {
				close(p.closed)
				release()
			})
			c.ports[e.side][slot] = p
			return p
		}
	}
	return nil
}

// sweep closes a side's idle ports, and reports whether its ticket is of no more use.
func (c *circuit) sweep(side int, closeAll bool) (isOver bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	select {
	case <-c.roomEnded:
		if c.endedAt.IsZero() {
			c.endedAt = now
		}
		closeAll = closeAll || now.Sub(c.endedAt) > time.Second
	default:
	}
	isOver = closeAll || now.After(c.expiry)
	for _, p := range c.ports[side] {
		if p != nil && (closeAll || now.Sub(p.usedAt) > idleLife) {
			p.close()
		} else if p != nil {
			isOver = false
		}
	}
	return isOver
}

// find returns the other end's port at an address, or nil.
func (c *circuit) find(from *port, to net.Addr) *port {
	udp, ok := to.(*net.UDPAddr)
	if !ok || udp.AddrPort().Addr().Unmap() != c.ip {
		return nil
	}
	other := 1 - from.end.side
	slot := udp.Port - signal.FirstRelayPort - other*portsPerSide
	if slot < 0 || slot >= portsPerSide {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	from.usedAt = time.Now()
	return c.ports[other][slot]
}

type packet struct {
	data []byte
	from net.Addr
}

// A port is an allocation's net.PacketConn.
type port struct {
	end     *end
	addr    *net.UDPAddr
	arrived chan packet
	closed  chan struct{}
	close   func()
	usedAt  time.Time // under the circuit's lock
}

// WriteTo loses a packet with no error, as UDP does.
func (p *port) WriteTo(data []byte, addr net.Addr) (int, error) {
	c := p.end.circuit
	to := c.find(p, addr)
	if to == nil {
		return len(data), nil
	}
	if len(to.arrived) > portQueue/2 { // on one processor, a burst would be read to its end before any of it is sent on
		runtime.Gosched()
	}
	const headers = 32 // or else empty packets would be free
	if size := len(data) + headers; c.speed.AllowN(time.Now(), size) && c.meter.daily.Spend(p.end.from, size) {
		select {
		case to.arrived <- packet{slices.Clone(data), p.addr}:
			c.meter.packets.Add(1)
			c.meter.bytes.Add(uint64(size))
			return len(data), nil
		default:
		}
	}
	c.meter.dropped.Add(1)
	return len(data), nil
}

func (p *port) ReadFrom(buffer []byte) (int, net.Addr, error) {
	select {
	case next := <-p.arrived:
		return copy(buffer, next.data), next.from, nil
	case <-p.closed:
		return 0, nil, net.ErrClosed
	}
}

func (p *port) Close() error {
	p.close()
	return nil
}

func (p *port) LocalAddr() net.Addr            { return p.addr }
func (*port) SetDeadline(time.Time) error      { return nil }
func (*port) SetReadDeadline(time.Time) error  { return nil }
func (*port) SetWriteDeadline(time.Time) error { return nil }
