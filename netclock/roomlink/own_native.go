//go:build !js

package roomlink

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
)

// An ownRendezvous is the one that a host runs when none is named. nil is none.
type ownRendezvous struct {
	address string // "" for loopback

	mu   sync.Mutex
	stop func() // nil unless it runs
}

func newOwnRendezvous(o Options) (*ownRendezvous, error) {
	switch {
	case o.Rendezvous == "":
		return &ownRendezvous{address: o.OwnAddress}, nil
	case o.OwnAddress != "":
		return nil, fmt.Errorf("%w: OwnAddress is for a host that names no Rendezvous", netclock.ErrConfig)
	}
	return nil, nil //nolint:nilnil // its methods take nil
}

// spareRendezvous is for a player at the one on this machine, which ends with its host.
func spareRendezvous(o Options, v *traverse.Venue) *ownRendezvous {
	if o.Rendezvous == "" && siteOf(v) == localSite+signal.Path {
		return &ownRendezvous{}
	}
	return nil
}

// ensure starts it. On loopback, another game's will do for as long as that runs.
func (r *ownRendezvous) ensure() error {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stop != nil {
		return nil
	}
	local := ""
	if r.address == "" {
		local = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(local, signal.LocalPort))
	if err != nil && r.address == "" {
		return nil
	} else if err != nil {
		return fmt.Errorf("roomlink: the host's own rendezvous: %w", err)
	}
	meeting, err := rendezvous.New(cmp.Or(r.address, "127.0.0.1:0"), &rendezvous.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		_ = listener.Close() // it has taken no connection
		return err
	}
	server := &http.Server{Handler: meeting, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: 5 * time.Second}
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	r.stop = func() {
		_, _, _ = server.Close(), meeting.Close(), <-served // nothing is left to lose
	}
	return nil
}

// page returns its URL, if it is open to other machines.
func (r *ownRendezvous) page() string {
	if r == nil || r.address == "" {
		return ""
	}
	host, _, err := net.SplitHostPort(r.address)
	if err != nil {
		host = r.address
	}
	return "http://" + net.JoinHostPort(host, signal.LocalPort) + signal.Path
}

func (r *ownRendezvous) close() {
	if r != nil && r.stop != nil {
		r.stop()
	}
}

func deviceOf(network *Network) device {
	switch {
	case runtime.GOOS == "android" || runtime.GOOS == "ios":
		return phone
	case traverse.IsBrowser(network):
		return browser
	}
	return native
}

func pageURL() string { return "" }

func keepAwake() (stop func()) { return func() {} }

func recallRoom(string) string { return "" }

func rememberRoom(string, *Conn) (forget func()) { return func() {} }
