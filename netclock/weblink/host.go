//go:build !js

package weblink

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// HostOptions are a host's settings.
type HostOptions struct {
	// Origins lists the pages that may connect, such as "https://example.com", or "*" for any.
	// With none, no browser can.
	Origins []string
	// PublicAddr is the "host:port" for the join string, where that is not the address listened on.
	PublicAddr string
	// Link holds the settings that every host has. With Link.TLS, browsers must trust its
	// certificate. Without, they get one of the host's own making, by its hash in the join string.
	Link quiclink.Options
}

type conn = peers.Conn

// A Host is the host's end of the link for native players and browsers, with all
// the methods of a [netclock.Conn]. Any goroutine may use it.
type Host struct {
	conn
	listener   *quicnet.Listener
	guest      *guest
	publicAddr string
}

// Listen starts to take clients on a UDP address, as quiclink.Listen does.
func Listen(addr string, options *HostOptions) (*Host, error) { return listen(addr, options, time.Now) }

func listen(addr string, options *HostOptions, now func() time.Time) (*Host, error) {
	options = cmp.Or(options, &HostOptions{})
	g := &guest{now: now}
	for _, origin := range options.Origins {
		normal, err := normalOrigin(origin)
		if err != nil {
			return nil, err
		}
		g.origins = append(g.origins, normal)
	}
	h := &Host{guest: g}
	if options.PublicAddr != "" {
		public, err := address.Parse(options.PublicAddr, "")
		if err != nil {
			return nil, fmt.Errorf("weblink: PublicAddr: %w", err)
		}
		h.publicAddr = public.HostPort()
	}
	var err error
	h.listener, err = quicnet.Listen(addr, quicnet.Options(options.Link), g)
	if err != nil {
		return nil, fmt.Errorf("weblink: %w", err)
	}
	h.conn = h.listener
	return h, nil
}

// normalOrigin returns an origin as a browser would send it.
func normalOrigin(origin string) (string, error) {
	if origin == "*" {
		return origin, nil
	}
	u, err := url.Parse(strings.ToLower(strings.TrimSpace(origin)))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || strings.Contains(u.Host, "*") || len(u.Path) > 1 {
		return "", fmt.Errorf("%w: the origin %.80q is not of the form https://example.com", netclock.ErrConfig, origin)
	}
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme]), nil
}

func (g *guest) allows(r *http.Request) bool {
	return slices.Contains(g.origins, "*") || slices.Contains(g.origins, r.Header.Get("Origin"))
}

// JoinString returns all that Connect needs, on either platform. It holds the hashes of this
// week's certificate and of the next two, so it serves browsers for at least 14 days,
// and native players for as long as the host keeps its key.
func (h *Host) JoinString() string {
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
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.guest.allows(r) {
		w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	}
	w.Header().Set("Vary", "Origin")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, h.JoinString()) // the reader has left
}

// Addr returns the address that the host listens on.
func (h *Host) Addr() net.Addr { return h.listener.Addr() }

// Counters is as quiclink.Host.Counters.
func (h *Host) Counters() netclock.Counters { return h.listener.Counters() }

// CloseWithReason is as quiclink.Host.CloseWithReason.
func (h *Host) CloseWithReason(reason string) error { return h.listener.CloseWithReason(reason) }
