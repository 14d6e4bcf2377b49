package web

import (
	"net/http"
	"net/netip"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

func TestAForwardedAddressIsBelievedOnlyFromTheOperatorsProxies(t *testing.T) {
	isProxy := netip.MustParsePrefix("10.1.0.0/16").Contains
	for _, c := range []struct {
		from, forwarded, want string
		isShared              bool
	}{
		{"192.0.2.1:5", "198.51.100.1", "192.0.2.1", false},
		{"10.1.0.1:5", "203.0.113.1, 198.51.100.1 ,10.1.0.2", "198.51.100.1", false},
		{"10.1.0.1:5", "[2001:db8::1]:443", "2001:db8::1", false},
		{"10.1.0.1:5", "unknown", "10.1.0.1", false},
		{"10.2.0.1:5", "198.51.100.1", "10.2.0.1", true},
		{"10.2.0.1:5", "", "10.2.0.1", false},
	} {
		addr := ClientAddr(&http.Request{RemoteAddr: c.from, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}, isProxy)
		if _, isShared := addr.(peers.SharedAddr); peers.IPOf(addr).String() != c.want || isShared != c.isShared {
			t.Errorf("%+v: got %v, shared %t", c, addr, isShared)
		}
	}
}
