// Package quicsim runs real QUIC over netsim's paths, on sockets that exist only in memory.
// Inside testing/synctest it runs in virtual time.
//
// Unlike [netsim.Host] it has congestion control, so it shows a game that sends more than a link carries.
package quicsim

import (
	"errors"
	"net"
	"slices"
	"sync"

	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// These have names of their own so that embedding them exports no field.
type (
	host   = quiclink.Host
	client = quiclink.Client
)

// A Host is a [quiclink.Host] on a network of its own, with all its methods. Any goroutine may use it.
type Host struct {
	*host
	router simnet.PerfectRouter
	socket net.PacketConn

	mu          sync.Mutex
	closed      bool
	clients     []*Client
	socketsMade int
}

// A Client is a [quiclink.Client] with a socket of its own, and has all its methods. Any goroutine may use it.
type Client struct {
	*client
	host   *Host
	socket net.PacketConn
}

// Close also closes the client's socket.
func (c *Client) Close() error {
	err := c.client.Close()
	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	if i := slices.Index(c.host.clients, c); i >= 0 {
		c.host.clients = slices.Delete(c.host.clients, i, i+1)
		c.host.closeSocket(c.socket)
	}
	return err
}

// NewHost returns a host with no clients. It fails only on a bad option, and ignores Options.PacketConn.
// Under synctest, call it inside the bubble.
func NewHost(options *quiclink.Options) (*Host, error) {
	h := &Host{}
	socket := h.newSocket()
	listening, err := quiclink.Listen("", on(socket, options))
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	h.host, h.socket = listening, socket
	return h, nil
}

// Connect returns a new client's end at once, as [quiclink.Connect] does. It joins over path in the background,
// from an address of its own. A nil path is a perfect one. It fails on a bad option, and after Close.
func (h *Host) Connect(path *netsim.Path, options *quiclink.Options) (*Client, error) {
	if path == nil {
		path = netsim.NewPath(netsim.Profile{}, 0)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, netclock.ErrClosed
	}
	socket := path.Wrap(h.newSocket())
	connecting, err := quiclink.Connect(h.JoinString(), on(socket, options))
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	c := &Client{connecting, h, socket}
	h.clients = append(h.clients, c)
	return c, nil
}

// Close closes the host, then every client and every socket, and returns the host's error.
// To see how the clients take the host's leaving, call CloseWithReason first: that closes the host alone.
func (h *Host) Close() error {
	err := h.host.Close()
	h.mu.Lock()
	h.closed = true
	clients := slices.Clone(h.clients)
	h.mu.Unlock()
	for _, c := range clients {
		_ = c.Close() // a caller who wants its error closes it first
	}
	h.closeSocket(h.socket)
	return err
}

func (h *Host) closeSocket(socket net.PacketConn) {
	_ = socket.Close() // never fails
	h.router.RemoveNode(socket.LocalAddr())
}

func (h *Host) newSocket() net.PacketConn {
	h.socketsMade++
	n := h.socketsMade
	addr := &net.UDPAddr{IP: net.IP{127, byte(n >> 16), byte(n >> 8), byte(n)}, Port: 4433}
	return simnet.NewBlockingSimConn(addr, &h.router)
}

// on returns a copy of the options that uses socket.
func on(socket net.PacketConn, options *quiclink.Options) *quiclink.Options {
	var copied quiclink.Options
	if options != nil {
		copied = *options
	}
	copied.PacketConn = socket
	return &copied
}
