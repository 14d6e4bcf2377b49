package quiclink

import (
	"fmt"
	"net"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
)

// A Host is the host's end of the link, with Send, Close and the other methods of a
// [netclock.Conn]. Any goroutine may use it.
type Host struct {
	conn
	listener *quicnet.Listener
}

// Listen starts to take clients on a UDP address: "127.0.0.1:0" for this
// machine alone and any free port, ":4433" for the network.
func Listen(addr string, options *Options) (*Host, error) {
	listener, err := quicnet.Listen(addr, options.internal(), nil, nil)
	if err != nil {
		return nil, fmt.Errorf("quiclink: %w", err)
	}
	return &Host{conn{listener}, listener}, nil
}

// Counters returns a snapshot of the host's counters, and of each client's.
func (h *Host) Counters() netclock.Counters { return h.listener.Counters() }

// CloseWithReason is Close with a text, of at most 256 bytes, that each client gets in its netclock.ErrClosed.
func (h *Host) CloseWithReason(reason string) error { return h.listener.CloseWithReason(reason) }

// Addr returns the address that the host listens on.
func (h *Host) Addr() net.Addr { return h.listener.Addr() }

// Fingerprint returns the hash of the host's public key, which a renewed
// certificate keeps. It is "" if Options.TLS chooses among certificates.
func (h *Host) Fingerprint() string { return h.listener.Fingerprint }

// JoinString returns "fingerprint@host:port", which is all that Dial needs. For
// a host on every interface it names this machine's first IPv4 address; behind
// NAT, put the public one after the @.
func (h *Host) JoinString() string { return h.listener.JoinString() }
