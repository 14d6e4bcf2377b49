//go:build !js

package roomlink_test

import (
	"cmp"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/conformance"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// refused is a Conn whose Join has failed, which the suite expects as an event.
type refused struct {
	netclock.Conn
	err error
}

func (r refused) Poll() (netclock.LinkEvent, bool) {
	return netclock.LinkEvent{Kind: netclock.PeerLeft, Peer: netclock.HostID, Err: r.err}, true
}

func (refused) Close() error { return nil }

type placing = func(*roomlink.Options) *roomlink.Options

func network(t *testing.T, o conformance.Options, atHost, atPlayer placing) conformance.Network {
	host, err := roomlink.Host(game, atHost(&roomlink.Options{Admit: o.Admit, Limits: o.Limits, Timeout: o.Timeout}))
	linktest.Must(t, err)
	return conformance.Network{Host: host, Connect: func(o conformance.Options) (netclock.Conn, error) {
		player, err := roomlink.Join(game, host.Code(), atPlayer(&roomlink.Options{JoinData: o.JoinData, Reconnect: cmp.Or(o.Reconnect, -1), Timeout: o.Timeout}))
		if err != nil {
			return refused{err: err}, nil //nolint:nilerr // it comes as an event
		}
		return player, nil
	}}
}

func TestConformanceOnRealSockets(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Transport{Listen: func(t *testing.T, o conformance.Options) conformance.Network {
		server, err := rendezvous.New("127.0.0.1:0", nil)
		linktest.Must(t, err)
		site := httptest.NewServer(linktest.CloseLater(t, server))
		t.Cleanup(site.Close)
		here := func(o *roomlink.Options) *roomlink.Options {
			o.Rendezvous = site.URL
			return o
		}
		return network(t, o, here, here)
	}})
}

func TestConformanceBehindRouters(t *testing.T) {
	for name, route := range map[string]struct {
		router    roomsim.Router
		isBrowser bool
	}{"QUIC by relay": {roomsim.Hard, false}, "WebRTC direct": {roomsim.Easy, true}, "WebRTC over TCP": {roomsim.NoUDP, true}} {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, conformance.Transport{InVirtualTime: true, Listen: func(t *testing.T, o conformance.Options) conformance.Network {
				internet := roomsim.New()
				t.Cleanup(func() {
					internet.Close()
					time.Sleep(2 * time.Hour) // lets the last packets land
				})
				_, err := internet.Start(&rendezvous.Options{Limits: rendezvous.Limits{RelayRate: 1e9}}, nil)
				linktest.Must(t, err)
				hosts, players := internet.NewHome(roomsim.Easy, nil), internet.NewHome(route.router, netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: time.Millisecond}), 1))
				hosts.IsBrowser = route.isBrowser
				n := network(t, o, hosts.Options, players.Options)
				n.SetDown = func(down bool) { players.Cut(map[bool]time.Duration{true: time.Hour}[down]) }
				return n
			}})
		})
	}
}
