//go:build !js

package traverse

import (
	"context"
	"crypto/x509"
	"io"
	"net"

	"github.com/pion/logging"
	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"
)

// silent is for pion, whose lines have addresses, and which a stranger can cause.
var silent = &logging.DefaultLoggerFactory{Writer: io.Discard}

// A Dialer opens TCP connections.
type Dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// A Network is where an end's sockets are. nil is the machine's own.
type Network struct {
	udp       transport.Net
	dial      Dialer
	roots     *x509.CertPool
	isBrowser bool
}

// NewNetwork returns a simulated one. With isBrowser, its ends speak WebRTC.
func NewNetwork(udp transport.Net, dial Dialer, roots *x509.CertPool, isBrowser bool) *Network {
	return &Network{udp, dial, roots, isBrowser}
}

// IsBrowser reports whether an end on a network can speak only WebRTC.
func IsBrowser(n *Network) bool { return n != nil && n.isBrowser }

func (n *Network) dialer() Dialer {
	if n == nil {
		return new(net.Dialer).DialContext
	}
	return n.dial
}

// sockets looks at the machine's interfaces anew, since they change with the network.
func (n *Network) sockets() (transport.Net, error) {
	if n == nil {
		return stdnet.NewNet()
	}
	return n.udp, nil
}

// A relayDialer gives up when its end is closed. pion's own would hold up Close for minutes.
type relayDialer struct {
	open   context.Context
	cancel context.CancelFunc
	dial   Dialer
}

func newRelayDialer(n *Network) relayDialer {
	open, cancel := context.WithCancel(context.Background())
	return relayDialer{open, cancel, n.dialer()}
}

func (d relayDialer) Dial(network, address string) (net.Conn, error) {
	return d.dial(d.open, network, address)
}
