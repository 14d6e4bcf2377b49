package pipelink

import (
	"errors"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

// A Host is the host's end of the link, with the methods of a [netclock.Conn], a [netclock.FlowReporter]
// and a [netclock.Transferrer]. Any goroutine may use it.
type Host struct {
	conn
	host    *peers.Host
	timeout time.Duration
}

// NewHost returns a host with no clients, or a netclock.ErrConfig. It listens on nothing: pass each connection to Serve.
func NewHost(options *Options) (*Host, error) {
	o := options.orDefaults()
	host, err := peers.NewHost(o.Limits, o.Admit)
	if err := errors.Join(err, peers.CheckHostJoinData(o.JoinData, o.Admit), pipes.CheckTimeout(o.Timeout)); err != nil {
		return nil, fmt.Errorf("pipelink: %w", err)
	}
	return &Host{conn{host}, host, o.Timeout}, nil
}

// Serve takes over a client's connection, and returns at once. The pipes are closed when the client is
// refused or leaves, or if the host is closed. It panics if there is no reliable pipe.
func (h *Host) Serve(p Pipes) { pipes.Serve(h.host, p.internal(), h.timeout) }

// Counters returns a snapshot of the host's counters, and of each client's.
func (h *Host) Counters() netclock.Counters { return h.host.Counters() }

// CloseWithReason is Close with a text, of at most 256 bytes, that each client gets in its netclock.ErrClosed.
func (h *Host) CloseWithReason(reason string) error { return h.host.CloseWithReason(reason) }
