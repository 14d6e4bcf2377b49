// Package relay is STUN and TURN for the calls of a rendezvous.
//
// Its relayed addresses are no sockets. A packet goes from one end's allocation to the other end's, within the process, or
// nowhere. So it cannot be turned against a third party or its own network, and a firewall needs one port open.
package relay

import (
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/logging"
	"github.com/pion/turn/v5"

	"github.com/ebitempo/ebitempo/netclock/internal/quota"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

const (
	realm = "ebitempo"
	// A ticket makes allocations for ticketLife. One that carries nothing for idleLife ends, as the spare ones of every call do.
	ticketLife, idleLife = 30 * time.Second, 30 * time.Second
	sweepGap             = 5 * time.Second
	// Each permission and channel takes memory, so an address gets permissionBurst in their lifetime.
	permissionBurst, permissionLife = 4000, 10 * time.Minute
)

// Config has no defaults.
type Config struct {
	Public string     // host:port, for tickets
	IP     netip.Addr // of the relayed addresses
	UDP    net.PacketConn
	TCP    net.Listener

	Allocations, AllocationsPerAddress int
	BytesPerSecond                     int // of one call, both ways together
	BytesPerDay, BytesPerAddressAndDay int64
}

// Stats count from the start, but for Allocations.
type Stats struct {
	Allocations                      int
	Packets, Bytes, Dropped, Refused uint64
}

// A Relay serves until Close. Any goroutine may use it.
type Relay struct {
	config Config
	server *turn.Server
	meter  *meter
	places *quota.Places
	tcp    *listener
	closed chan struct{}

	mu   sync.Mutex
	ends map[string]*end // by user name
}

// A meter is what all circuits share.
type meter struct {
	daily                            *quota.Rate
	packets, bytes, dropped, refused atomic.Uint64
}

// New takes over the sockets.
func New(c Config) (*Relay, error) {
	r := &Relay{config: c, places: quota.NewPlaces(c.Allocations, c.AllocationsPerAddress), ends: map[string]*end{}, closed: make(chan struct{})}
	r.meter = &meter{daily: quota.NewRate(c.BytesPerAddressAndDay, c.BytesPerDay, 24*time.Hour)}
	r.tcp = newListener(c.TCP, quota.NewPlaces(c.Allocations, c.AllocationsPerAddress))
	permissions := quota.NewRate(permissionBurst, 0, permissionLife)
	// A permission for any other address is harmless here, and pion's client would ask again for each packet if it were refused.
	permit := func(client net.Addr, _ net.IP) bool { return permissions.Spend(peers.IPOf(client), 1) }
	var err error
	r.server, err = turn.NewServer(turn.ServerConfig{
		Realm: realm, AuthHandler: r.authenticate, StrictAddressFamily: true,
		LoggerFactory:     &logging.DefaultLoggerFactory{Writer: io.Discard}, // its lines have user names, and strangers can cause them
		PacketConnConfigs: []turn.PacketConnConfig{{PacketConn: newSocket(c.UDP), RelayAddressGenerator: allocator{r.allocate, false}, PermissionHandler: permit}},
		ListenerConfigs:   []turn.ListenerConfig{{Listener: r.tcp, RelayAddressGenerator: allocator{r.allocate, true}, PermissionHandler: permit}},
	})
	if err != nil {
		return nil, err
	}
	go r.sweep()
	return r, nil
}

// Connect returns the tickets of a new call. They work until hasEnded is closed, and a little longer for the goodbyes.
func (r *Relay) Connect(host, caller netip.Addr, hasEnded <-chan struct{}) (forHost, forCaller signal.Ticket) {
	c := newCircuit(r.config.IP, r.config.BytesPerSecond, r.meter, hasEnded)
	r.mu.Lock()
	defer r.mu.Unlock()
	ticket := func(side int, from netip.Addr) signal.Ticket {
		t := signal.Ticket{Relay: r.config.Public, User: rand.Text(), Password: rand.Text()}
		if len(r.ends) < 8*r.config.Allocations { // past that, the call can still go direct
			r.ends[t.User] = &end{circuit: c, side: side, from: from, key: turn.GenerateAuthKey(t.User, realm, t.Password)}
		}
		return t
	}
	return ticket(0, host), ticket(1, caller)
}

func (r *Relay) endOf(user string) *end {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ends[user]
}

func (r *Relay) authenticate(request *turn.RequestAttributes) (user string, key []byte, ok bool) {
	if e := r.endOf(request.Username); e != nil {
		return request.Username, e.key, true
	}
	return "", nil, false
}

var errRefused = errors.New("no allocation for this request")

func (r *Relay) allocate(request turn.AllocateListenerConfig, overTCP bool) (*port, error) {
	e := r.endOf(request.UserID)
	if e == nil || request.Network != "udp4" {
		return nil, errRefused
	}
	release, ok := r.places.Take(e.from)
	if !ok {
		r.meter.refused.Add(1)
		return nil, errRefused
	}
	p := e.circuit.open(e, overTCP, release)
	if p == nil {
		release()
		return nil, errRefused
	}
	return p, nil
}

func (r *Relay) sweep() {
	for isClosed := false; !isClosed; {
		select {
		case <-time.After(sweepGap):
		case <-r.closed:
			isClosed = true
		}
		r.mu.Lock()
		for user, e := range r.ends {
			if e.circuit.sweep(e.side, isClosed) {
				delete(r.ends, user)
			}
		}
		r.mu.Unlock()
	}
}

// Stats returns a snapshot.
func (r *Relay) Stats() Stats {
	return Stats{r.places.Held(), r.meter.packets.Load(), r.meter.bytes.Load(), r.meter.dropped.Load(), r.meter.refused.Load()}
}

// Close ends every allocation, and closes the sockets. Call it once.
func (r *Relay) Close() error {
	close(r.closed)
	return r.server.Close()
}

// An allocator is a turn.RelayAddressGenerator that relays only datagrams.
type allocator struct {
	allocate func(turn.AllocateListenerConfig, bool) (*port, error)
	overTCP  bool
}

func (allocator) Validate() error { return nil }

func (a allocator) AllocatePacketConn(request turn.AllocateListenerConfig) (net.PacketConn, net.Addr, error) {
	p, err := a.allocate(request, a.overTCP)
	if err != nil {
		return nil, nil, err
	}
	return p, p.addr, nil
}

func (allocator) AllocateListener(turn.AllocateListenerConfig) (net.Listener, net.Addr, error) {
	return nil, nil, errRefused
}

func (allocator) AllocateConn(turn.AllocateConnConfig) (net.Conn, error) { return nil, errRefused }
