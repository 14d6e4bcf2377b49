//go:build !js

package webnet

import (
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
)

// isExposed reports whether a request for url may have crossed the network in plain text.
// It believes a proxy's headers, since a client that forges them exposes only itself.
func isExposed(r *http.Request, url address.WebSocket) bool {
	switch forwardedProtocol(r.Header) {
	case "https", "wss":
		return false
	case "":
		return r.TLS == nil && !isLocal(r)
	}
	return url.IsEncrypted() || !isLocal(r)
}

// forwardedProtocol returns how the client reached the first proxy, or "".
func forwardedProtocol(header http.Header) string {
	if list := header.Get("X-Forwarded-Proto"); list != "" {
		first, _, _ := strings.Cut(list, ",")
		return strings.ToLower(strings.TrimSpace(first))
	}
	first, _, _ := strings.Cut(strings.ToLower(header.Get("Forwarded")), ",")
	for pair := range strings.SplitSeq(first, ";") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(pair), "proto="); ok {
			return strings.Trim(value, `"`)
		}
	}
	return ""
}

func isLocal(r *http.Request) bool {
	if _, ok := r.Context().Value(http.LocalAddrContextKey).(*net.UnixAddr); ok {
		return true
	}
	from, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && from.Addr().IsLoopback()
}
