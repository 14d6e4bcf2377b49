package web

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// ClientAddr returns who has made a request. Each proxy adds the address that it has heard from
// to X-Forwarded-For, so that is read from the end, for as long as the proxies are the operator's.
func ClientAddr(r *http.Request, isProxy func(netip.Addr) bool) net.Addr {
	from, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return SocketAddr(r.RemoteAddr)
	}
	forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	addr := net.TCPAddrFromAddrPort(from)
	if ip := peers.IPOf(addr); forwarded != "" && ip.IsPrivate() && !isProxy(ip) { // most likely a proxy that the operator has yet to list
		return peers.SharedAddr{Addr: addr}
	}
	for _, hop := range slices.Backward(strings.Split(forwarded, ",")) {
		next, err := netip.ParseAddrPort(strings.TrimSpace(hop))
		if ip, ipErr := netip.ParseAddr(strings.TrimSpace(hop)); ipErr == nil {
			next, err = netip.AddrPortFrom(ip, 0), nil
		}
		if err != nil || !isProxy(peers.IPOf(addr)) {
			break
		}
		addr = net.TCPAddrFromAddrPort(next)
	}
	return addr
}

// A SocketAddr is an end of a WebSocket that has no IP address and port.
type SocketAddr string

// Network implements net.Addr.
func (SocketAddr) Network() string  { return "websocket" }
func (a SocketAddr) String() string { return string(a) }
