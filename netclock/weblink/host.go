//go:build !js

package weblink

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/web"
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
	peers      *peers.Host
	listener   *quicnet.Listener // nil with no UDP port
	sockets    *socketServer     // nil with no WebSocket
	guest      *guest
	publicAddr string
}

// Listen starts to take clients on a UDP address, as quiclink.Listen does.
// With HostOptions.WebSocketURL set, addr may be "" for a host with no UDP port.
func Listen(addr string, options *HostOptions) (*Host, error) { return listen(addr, options, time.Now) }

func listen(addr string, options *HostOptions, now func() time.Time) (*Host, error) {
	options = cmp.Or(options, &HostOptions{})
	origins, err := web.ParseOrigins(options.Origins)
	if err != nil {
		return nil, err
	}
	g := &guest{origins: origins, now: now}
	h := &Host{guest: g}
	if options.PublicAddr != "" {
		public, err := address.Parse(options.PublicAddr, "")
		if err != nil {
			return nil, fmt.Errorf("weblink: PublicAddr: %w", err)
		}
		h.publicAddr = public.HostPort()
	}
	if options.WebSocketURL != "" {
		h.sockets, err = newSocketServer(options, g.allows)
		if err != nil {
			return nil, fmt.Errorf("weblink: %w", err)
		}
	}
	if addr == "" && h.sockets != nil && options.Link.PacketConn == nil {
		err = h.openWithoutUDP(options.Link)
	} else {
		err = h.openUDP(addr, options.Link)
	}
	if err != nil {
		return nil, fmt.Errorf("weblink: %w", err)
	}
	return h, nil
}

func (h *Host) openUDP(addr string, options quiclink.Options) (err error) {
	h.listener, err = quicnet.Listen(addr, quicnet.Options(options), h.guest)
	if err != nil {
		return err
	}
	h.conn, h.peers = h.listener, h.listener.Host
	return nil
}

func (h *Host) openWithoutUDP(options quiclink.Options) (err error) {
	if err := peers.CheckHostJoinData(options.JoinData, options.Admit); err != nil {
		return err
	}
	h.peers, err = peers.NewHost(options.Limits, options.Admit)
	h.conn = h.peers
	return err
}

func (g *guest) allows(r *http.Request) bool { return g.origins.Allow(r.Header.Get("Origin")) }

// JoinString returns all that Connect needs, on either platform. It holds the hashes of this
// week's certificate and of the next two, so it serves browsers for at least 14 days,
// and native players for as long as the host keeps its key.
//
// With HostOptions.WebSocketURL it ends in a comma and that URL. With no UDP port it is the URL alone.
func (h *Host) JoinString() string {
	if h.listener != nil && h.sockets != nil {
		return h.firstChoice() + "," + string(h.sockets.url)
	}
	return h.firstChoice()
}

// firstChoice returns the join string without its fallback.
func (h *Host) firstChoice() string {
	if h.listener == nil {
		return string(h.sockets.url)
	}
	join := h.listener.JoinString()
	fingerprint, hostPort, found := strings.Cut(join, "@")
	if h.publicAddr != "" && found {
		join = fingerprint + "@" + h.publicAddr
	}
	if h.guest.certificates == nil { // the name in the user's certificate is what both platforms check
		return cmp.Or(h.publicAddr, hostPort, join)
	}
	return join + "/" + address.JoinHashes(h.guest.certificates.hashes())
}

// ServeHTTP answers with the current join string, which pages of the allowed origins may read.
// Mount it on an https server, and a page on a static site can pass its URL to Connect.
// The answer names no fallback, because that is the same URL: with HostOptions.WebSocketURL
// set, a request for WebSocket becomes a client.
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.sockets != nil && strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		h.sockets.serve(w, r, h.peers, h.fingerprint())
		return
	}
	if h.guest.allows(r) {
		w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	}
	w.Header().Set("Vary", "Origin")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, h.firstChoice()) // the reader has left
}

func (h *Host) fingerprint() string {
	if h.listener == nil {
		return ""
	}
	return h.listener.Fingerprint
}

// Addr returns the UDP address that the host listens on, or with none its WebSocket URL.
func (h *Host) Addr() net.Addr {
	if h.listener == nil {
		return web.SocketAddr(h.sockets.url)
	}
	return h.listener.Addr()
}

// Counters is as quiclink.Host.Counters.
func (h *Host) Counters() netclock.Counters { return h.peers.Counters() }

// CloseWithReason is as quiclink.Host.CloseWithReason.
func (h *Host) CloseWithReason(reason string) error {
	if h.listener == nil {
		return h.peers.CloseWithReason(reason)
	}
	return h.listener.CloseWithReason(reason)
}
