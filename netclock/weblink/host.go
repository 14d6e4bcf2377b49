//go:build !js

package weblink

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/webnet"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// HostOptions are a host's settings.
type HostOptions struct {
	// Origins lists the pages that may connect, such as "https://example.com", "https://*.itch.zone"
	// or "capacitor://localhost", or "*" for any. With none, no browser can.
	Origins []string
	// PublicAddr is the "host:port" for the join string, where that is not the address listened on.
	PublicAddr string
	// WebSocketURL is where players reach the Host as an http.Handler, such as "wss://example.com/play".
	// With it the host takes WebSocket there, and its join string says so. With "", it takes none.
	WebSocketURL string
	// Insecure allows WebSocket that is not encrypted beyond loopback. A host behind a proxy
	// that ends TLS does not need it, if the proxy is on loopback or sets X-Forwarded-Proto.
	Insecure bool
	// Link holds the settings that every host has. With Link.TLS, browsers must trust its
	// certificate. Without, they get one of the host's own making, by its hash in the join string.
	Link quiclink.Options
}

// A Host is the host's end of the link for native players and browsers, with all
// the methods of a [netclock.Conn]. Any goroutine may use it.
type Host struct {
	conn
	host *webnet.Host
}

// conn has a name of its own so that embedding it exports no field.
type conn = peers.Conn

// Listen starts to take clients on a UDP address, as quiclink.Listen does.
// With HostOptions.WebSocketURL set, addr may be "" for a host with no UDP port.
func Listen(addr string, options *HostOptions) (*Host, error) { return listen(addr, options, time.Now) }

func listen(addr string, options *HostOptions, now func() time.Time) (*Host, error) {
	host, err := webnet.Listen(addr, webnet.HostOptions(*cmp.Or(options, &HostOptions{})), nil, now)
	if err != nil {
		return nil, fmt.Errorf("weblink: %w", err)
	}
	return &Host{host, host}, nil
}

// JoinString returns all that Connect needs, on either platform. It holds the hashes of this
// week's certificate and of the next two, so it serves browsers for at least 14 days,
// and native players for as long as the host keeps its key.
//
// With HostOptions.WebSocketURL it ends in a comma and that URL. With no UDP port it is the URL alone.
func (h *Host) JoinString() string { return h.host.JoinString() }

// ServeHTTP answers with the current join string, which pages of the allowed origins may read.
// Mount it on an https server, and a page on a static site can pass its URL to Connect.
// The answer names no fallback, because that is the same URL: with HostOptions.WebSocketURL
// set, a request for WebSocket becomes a client.
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.host.ServeHTTP(w, r) }

// Addr returns the UDP address that the host listens on, or with none its WebSocket URL.
func (h *Host) Addr() net.Addr { return h.host.Addr() }

// Counters is as quiclink.Host.Counters.
func (h *Host) Counters() netclock.Counters { return h.host.Counters() }

// CloseWithReason is as quiclink.Host.CloseWithReason.
func (h *Host) CloseWithReason(reason string) error { return h.host.CloseWithReason(reason) }

func otherTransport(conn netclock.Conn) (Transport, bool) {
	if _, ok := conn.(*quiclink.Client); ok {
		return QUIC, true
	}
	return "", false
}

// Send sends a copy of up to 1100 bytes, which may be lost, repeated or overtaken. It never blocks.
func (h *Host) Send(to netclock.PeerID, data []byte) error { return h.host.Send(to, data) }

// SendReliable sends a copy of up to 1 MiB, which arrives in order unless a failure is reported. It never blocks.
func (h *Host) SendReliable(to netclock.PeerID, data []byte) error {
	return h.host.SendReliable(to, data)
}

// Close says goodbye, after up to 800 ms for the reliable messages that are queued.
func (h *Host) Close() error { return h.host.Close() }
