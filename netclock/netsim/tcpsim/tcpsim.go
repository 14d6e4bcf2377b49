// Package tcpsim runs a link over a model of TCP on netsim's paths, as a game on WebSocket has it: a lost
// packet holds up all that is behind it, pings included. Inside testing/synctest it runs in virtual time.
//
// [netsim.Path.TCP] says what the model leaves out.
package tcpsim

import (
	"context"
	"sync"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// host has a name of its own so that embedding it exports no field.
type host = pipelink.Host

// A Host is a [pipelink.Host] that makes its own clients, with all its methods. Any goroutine may use it.
type Host struct {
	*host

	mu      sync.Mutex
	closed  bool
	clients []*pipelink.Client
}

// NewHost returns a host with no clients. It fails only on a bad option.
func NewHost(options *pipelink.Options) (*Host, error) {
	serving, err := pipelink.NewHost(options)
	if err != nil {
		return nil, err
	}
	return &Host{host: serving}, nil
}

// Connect returns a new client's end at once. It joins over path in the background.
// A nil path is a perfect one. It fails on a bad option, and after Close.
func (h *Host) Connect(path *netsim.Path, options *pipelink.Options) (*pipelink.Client, error) {
	if path == nil {
		path = netsim.NewPath(netsim.Profile{}, 0)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, netclock.ErrClosed
	}
	client, err := pipelink.Connect(func(context.Context) (pipelink.Pipes, error) {
		clientEnd, hostEnd := path.TCP()
		h.Serve(pipelink.Pipes{Reliable: pipelink.Frame(hostEnd)})
		return pipelink.Pipes{Reliable: pipelink.Frame(clientEnd)}, nil
	}, options)
	if err != nil {
		return nil, err
	}
	h.clients = append(h.clients, client)
	return client, nil
}

// Close closes the host and then every client, and returns the host's error.
// To see how the clients take the host's leaving, call CloseWithReason first: that closes the host alone.
func (h *Host) Close() error {
	err := h.host.Close()
	h.mu.Lock()
	h.closed = true
	clients := h.clients
	h.clients = nil
	h.mu.Unlock()
	for _, client := range clients {
		_ = client.Close() // a caller who wants its error closes it first
	}
	return err
}
