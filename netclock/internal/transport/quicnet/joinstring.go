package quicnet

import (
	"net"
	"net/netip"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
)

// JoinString returns the fingerprint with an address that others can dial.
func (l *Listener) JoinString() string {
	local, err := netip.ParseAddrPort(l.Addr().String())
	if err != nil { // a socket of the user's that is not on IP
		return l.Fingerprint + "@" + l.Addr().String()
	}
	ip := local.Addr().Unmap()
	if ip.IsUnspecified() {
		ip = machineAddress()
	}
	return address.Address{Fingerprint: l.Fingerprint, Host: ip.String(), Port: local.Port()}.String()
}

func machineAddress() netip.Addr {
	all, _ := net.InterfaceAddrs() // with none, loopback is all that there is
	for _, a := range all {
		if p, err := netip.ParsePrefix(a.String()); err == nil && p.Addr().Is4() && p.Addr().IsGlobalUnicast() {
			return p.Addr()
		}
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}
