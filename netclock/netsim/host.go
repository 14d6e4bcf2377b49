package netsim

import (
	"cmp"
	"context"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

type conn = peers.Conn

// A Host is the host's end of an in-memory link, with all the methods of a [netclock.Conn]. It has the
// queues and limits of a real one, and no encryption or congestion control. Any goroutine may use it.
type Host struct {
	conn
	// Timeout is how long a connection survives with nothing getting through;
	// 0 means 10 s. Set it before Connect.
	Timeout time.Duration

	peers *peers.Host
}

// NewHost returns a host with no clients.
func NewHost() *Host {
	host, _ := peers.NewHost(netclock.Limits{}, nil) // the defaults are in range
	return &Host{conn: host, peers: host}
}

// Connect returns a new client's end at once. It joins over path in the
// background, which takes a round trip. A nil path is a perfect one.
func (h *Host) Connect(path *Path) netclock.Conn {
	if path == nil {
		path = NewPath(Profile{}, 0)
	}
	timeout := cmp.Or(h.Timeout, 10*time.Second)
	return peers.Connect(func(context.Context) (peers.Session, error) {
		client, host := newSessions(path, timeout)
		h.peers.Serve(context.Background(), host, nil, func() {})
		return client, nil
	}, peers.ClientOptions{})
}
