package pipelink_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// knock starts a client in memory, which the host takes to be from an address.
func knock(t *testing.T, host *pipelink.Host, from, password string) *pipelink.Client {
	t.Helper()
	client, err := pipelink.Connect(func(context.Context) (pipelink.Pipes, error) {
		near, far := net.Pipe()
		host.Serve(pipelink.Pipes{Reliable: pipelink.Frame(far), Addr: net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(from), 1))})
		return pipelink.Pipes{Reliable: pipelink.Frame(near)}, nil
	}, &pipelink.Options{JoinData: []byte(password), Reconnect: time.Minute})
	linktest.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// outcome waits for a time, and returns nil for a client that has joined.
func outcome(client *pipelink.Client, wait time.Duration) (err error) {
	time.Sleep(wait)
	for range 2 {
		if e, ok := client.Poll(); ok && e.Kind == netclock.PeerLeft {
			err = e.Err
		}
	}
	if err == nil && client.ID() == netclock.NoPeer {
		return netclock.ErrTimeout
	}
	return err
}

func hostWith(t *testing.T, options pipelink.Options) *pipelink.Host {
	host, err := pipelink.NewHost(&options)
	linktest.Must(t, err)
	t.Cleanup(func() { _ = host.Close() })
	return host
}

func TestOneAddressHoldsOnlySoManyPlaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := hostWith(t, pipelink.Options{Limits: netclock.Limits{MaxPerAddress: 2, Proxies: " 198.51.100.0/24, 203.0.113.9"}})
		for _, c := range []struct {
			three  [3]string
			isFull bool
		}{
			{[3]string{"192.0.2.1", "::ffff:192.0.2.1", "192.0.2.1"}, true},
			{[3]string{"2001:db8::1", "2001:db8::2", "2001:db8::ffff:3"}, true},
			{[3]string{"2001:db8:1::1", "2001:db8:1::1", "2001:db8:2::1"}, false},
			{[3]string{"127.0.0.1", "127.0.0.1", "127.0.0.1"}, false},
			{[3]string{"198.51.100.7", "198.51.100.7", "198.51.100.7"}, false},
			{[3]string{"203.0.113.9", "203.0.113.9", "203.0.113.9"}, false},
		} {
			first := knock(t, host, c.three[0], "")
			linktest.Must(t, errors.Join(outcome(first, time.Second), outcome(knock(t, host, c.three[1], ""), time.Second)))
			if err := outcome(knock(t, host, c.three[2], ""), time.Second); errors.Is(err, netclock.ErrFull) != c.isFull {
				t.Errorf("%v: %v", c.three, err)
			}
			linktest.Must(t, first.Close())
			time.Sleep(time.Second)
			linktest.Must(t, outcome(knock(t, host, c.three[0], ""), time.Second))
		}
	})
	if _, err := pipelink.NewHost(&pipelink.Options{Limits: netclock.Limits{Proxies: "proxy.example"}}); !errors.Is(err, netclock.ErrConfig) {
		t.Errorf("a name for a proxy: %v", err)
	}
}

func TestGuessingIsSlowedForItsAddressAlone(t *testing.T) {
	for _, guesser := range []string{"192.0.2.1", "127.0.0.1"} {
		synctest.Test(t, func(t *testing.T) {
			var guesses atomic.Int64
			host := hostWith(t, pipelink.Options{Admit: func(r netclock.JoinRequest) error {
				if string(r.Data) == "sesame" {
					return nil
				}
				guesses.Add(1)
				return netclock.ErrPassword
			}})
			if err := outcome(knock(t, host, guesser, "barley"), time.Second); !errors.Is(err, netclock.ErrPassword) || fmt.Sprint(err) != "wrong password" {
				t.Errorf("a slip gives %q", err)
			}
			for range 50 { // a LAN party, after that slip
				knock(t, host, guesser, "sesame")
			}
			if time.Sleep(time.Second); len(host.Counters().Peers) != 50 {
				t.Errorf("%d have joined", len(host.Counters().Peers))
			}
			for range 300 {
				knock(t, host, guesser, "barley")
				time.Sleep(100 * time.Millisecond)
			}
			if err := outcome(knock(t, host, "192.0.2.2", "sesame"), 10*time.Millisecond); err != nil || guesses.Load() > 55 {
				t.Errorf("%d guesses were answered in 30 s, and another address got %v", guesses.Load(), err)
			}
			time.Sleep(30 * time.Second)
			linktest.Must(t, outcome(knock(t, host, guesser, "sesame"), 10*time.Millisecond))
		})
	}
}
