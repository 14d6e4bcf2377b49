//go:build !js

package webnet

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/web"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// HostOptions are weblink's.
type HostOptions struct {
	Origins                  []string
	PublicAddr, WebSocketURL string
	Insecure                 bool
	Link                     quiclink.Options
}

// A Host is a peers.Host that takes native players and browsers on a UDP port, over WebSocket, or both.
type Host struct {
	*peers.Host
	listener   *quicnet.Listener // nil with no UDP port
	sockets    *socketServer     // nil with no WebSocket
	guest      *guest
	publicAddr string
}

// Listen is weblink's. router may be nil, and now dates the certificates.
func Listen(addr string, options HostOptions, router peers.Router, now func() time.Time) (*Host, error) {
	origins, err := web.ParseOrigins(options.Origins)
	if err != nil {
		return nil, err
	}
	h := &Host{guest: &guest{origins: origins, now: now}}
	if options.PublicAddr != "" {
		public, err := address.Parse(options.PublicAddr, "")
		if err != nil {
			return nil, fmt.Errorf("PublicAddr: %w", err)
		}
		h.publicAddr = public.HostPort()
	}
	if options.WebSocketURL != "" {
		if h.sockets, err = newSocketServer(&options, h.Allows); err != nil {
			return nil, err
		}
	}
	if addr == "" && h.sockets != nil && options.Link.PacketConn == nil {
		err = h.openWithoutUDP(options.Link, router)
	} else if h.listener, err = quicnet.Listen(addr, quicnet.Options(options.Link), h.guest, router); err == nil {
		h.Host = h.listener.Host
	}
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (h *Host) openWithoutUDP(options quiclink.Options, router peers.Router) (err error) {
	h.Host, err = peers.NewHost(options.Limits, options.Admit)
	h.Router = router
	return cmp.Or(peers.CheckHostJoinData(options.JoinData, options.Admit), err)
}

func (g *guest) allows(r *http.Request) bool { return g.origins.Allow(r.Header.Get("Origin")) }

// Allows reports whether a request is from one of the origins.
func (h *Host) Allows(r *http.Request) bool { return h.guest.allows(r) }

// JoinString is weblink's, as are the methods below.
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

// ServeHTTP takes a WebSocket, or answers with the join string.
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.sockets != nil && strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		h.sockets.serve(w, r, h.Host, h.fingerprint())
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

// Close implements netclock.Conn.
func (h *Host) Close() error { return h.CloseWithReason("") }

// CloseWithReason is Close with a text for the clients.
func (h *Host) CloseWithReason(reason string) error {
	if h.listener == nil {
		return h.Host.CloseWithReason(reason)
	}
	return h.listener.CloseWithReason(reason)
}
