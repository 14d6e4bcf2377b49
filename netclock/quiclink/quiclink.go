// Package quiclink connects a host and its clients over QUIC. The clock's pings
// and the game's own messages share one encrypted connection.
//
// A host needs no certificate: it makes a key, and clients check that by its
// fingerprint, which is part of the host's join string.
package quiclink

import (
	"crypto/tls"
	"net"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
)

// Errors of this package, for [errors.Is]. Package netclock has those that all links share.
var (
	// ErrAddress is a malformed or unknown address, join string or fingerprint.
	ErrAddress = address.ErrInvalid
	// ErrUntrusted is a host with the wrong fingerprint, or with a certificate that does not verify.
	ErrUntrusted = quicnet.ErrUntrusted
	// ErrIdentity is an Options.IdentityFile that cannot be made, read or understood.
	ErrIdentity = quicnet.ErrIdentity
)

// conn gives a Host and a Client the methods of a [netclock.Conn], and exports no field.
type conn struct{ inner }

type inner = peers.Conn

// Send sends a copy of up to 1100 bytes, which may be lost, repeated or overtaken. It never blocks.
func (c conn) Send(to netclock.PeerID, data []byte) error { return c.inner.Send(to, data) }

// SendReliable sends a copy of up to 1 MiB, which arrives in order unless a failure is reported. It never blocks.
func (c conn) SendReliable(to netclock.PeerID, data []byte) error {
	return c.inner.SendReliable(to, data)
}

// Close says goodbye, after up to 800 ms for the reliable messages that are queued.
func (c conn) Close() error { return c.inner.Close() }

// Options are the settings of a host or a client; each ignores the other's,
// but Listen refuses JoinData without Admit. nil means the defaults.
type Options struct {
	// Fingerprint is the host that a client insists on, unless the address is a
	// join string, which names it. With neither, the host's certificate is
	// verified by TLS, or else by the system's roots.
	Fingerprint string
	// TLS gives a host a certificate of your own, or a client its roots. It is copied.
	TLS *tls.Config
	// Insecure makes a client without a fingerprint accept any host, and so anyone in between.
	Insecure bool
	// IdentityFile keeps a host's key, so that its fingerprint survives a restart. The
	// file is made if it is missing, and never overwritten. Keep it secret.
	IdentityFile string

	// JoinData is what a client presents to the host's Admit: at most netclock.MaxJoinDataSize bytes.
	JoinData []byte
	// Admit, if set, decides who joins a host. The text of its error goes to the client, in a
	// netclock.ErrRefused. It runs off the game's goroutine, for several clients at once, and Close waits for it.
	Admit func(netclock.JoinRequest) error
	// Limits protect a host from its clients.
	Limits netclock.Limits

	// Reconnect is how long a client keeps trying to get back to a host that has stopped
	// answering, or after Connect to reach one that has yet to; 0 for not at all. The same host gives it the same ID. Reliable messages
	// that were on their way when the peer's left event came are not sent again.
	Reconnect time.Duration
	// Timeout is how long a connection survives with nothing getting through:
	// 1 s to 24 h, default 10 s. The shorter of the two ends' counts,
	// but neither takes the other's as less than 5 s.
	Timeout time.Duration
	// PacketConn replaces the UDP socket, and the address given to Listen. It serves one
	// link, and the caller closes it after that. Its WriteTo must not block and its
	// SetReadDeadline must work, or else Close hangs.
	PacketConn net.PacketConn
}

func (o *Options) internal() quicnet.Options {
	if o == nil {
		return quicnet.Options{}
	}
	return quicnet.Options(*o)
}
