package quicnet

import (
	"context"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

func TestEveryAddressOfANameIsTried(t *testing.T) {
	silent, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IP{127, 0, 0, 1}})
	linktest.Must(t, err)
	linktest.CloseLater(t, silent)
	port := netip.MustParseAddrPort(silent.LocalAddr().String()).Port()
	for _, second := range []netip.Addr{netip.IPv6Loopback(), netip.MustParseAddr("127.0.0.2")} {
		t.Run(second.String(), func(t *testing.T) {
			host, err := Listen(netip.AddrPortFrom(second, port).String(), Options{}, nil, nil)
			if err != nil {
				t.Skip("this machine has no such address:", err)
			}
			linktest.CloseLater(t, host)
			dialer, err := NewDialer(address.Address{Fingerprint: host.Fingerprint, Host: "game.example", Port: port}, Options{})
			linktest.Must(t, err)
			defer dialer.Close()
			dialer.lookUp = func(context.Context, string, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("127.0.0.1"), second}, nil
			}
			ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second) // before the first address times out
			defer cancel()
			session, err := dialer.Dial(ctx)
			linktest.Must(t, err)
			session.Close(peers.Reason{})
		})
	}
}
