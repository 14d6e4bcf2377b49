// Package detour puts a client's Conn behind a simulated path, where there is no socket to wrap, as in a browser.
//
// Only unreliable traffic takes the detour, which is all that a running match needs. Reliable messages and the
// transport's own signs of life go straight, so a cut never ends the connection.
package detour

import (
	"net"
	"slices"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// mostWaiting packets may wait in each queue; more are lost.
const mostWaiting = 1024

// A kind says what a packet is. It travels as the packet's address.
type kind struct {
	channel   netclock.Channel
	isMessage bool
}

func (kind) Network() string { return "detour" }
func (kind) String() string  { return "host" }

type packet struct {
	kind kind
	data []byte
}

type receiver func(netclock.PeerID, netclock.Channel, []byte)

type conn struct {
	netclock.Conn
	host     *socket
	path     net.PacketConn // host, behind the path
	receive  atomic.Pointer[receiver]
	messages chan []byte // that have come down the path
}

// Destination is the inner link's, if it has one.
func (c *conn) Destination() string {
	if inner, ok := c.Conn.(interface{ Destination() string }); ok {
		return inner.Destination()
	}
	return ""
}

// Wrap returns a Conn that closes inner when it is closed.
func Wrap(inner netclock.Conn, path *netsim.Path) netclock.Conn {
	c := &conn{Conn: inner, messages: make(chan []byte, mostWaiting)}
	c.host = newSocket(inner)
	c.path = path.Wrap(c.host)
	go c.deliver()
	return c
}

func (c *conn) deliver() {
	buffer := make([]byte, 1<<16)
	for {
		size, from, err := c.path.ReadFrom(buffer)
		if err != nil {
			return
		}
		k, _ := from.(kind)
		if k.isMessage {
			offer(c.messages, slices.Clone(buffer[:size]))
		} else if receive := c.receive.Load(); receive != nil {
			(*receive)(netclock.HostID, k.channel, buffer[:size])
		}
	}
}

func offer[T any](queue chan<- T, value T) {
	select {
	case queue <- value:
	default:
	}
}

func (c *conn) SendDatagram(_ netclock.PeerID, channel netclock.Channel, data []byte) error {
	_, err := c.path.WriteTo(data, kind{channel: channel})
	return err
}

func (c *conn) Send(_ netclock.PeerID, data []byte) error {
	_, err := c.path.WriteTo(data, kind{isMessage: true})
	return err
}

func (c *conn) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (detach func(), err error) {
	detach, err = c.Conn.Attach(func(_ netclock.PeerID, channel netclock.Channel, data []byte) {
		offer(c.host.arrived, packet{kind{channel: channel}, slices.Clone(data)})
	})
	if err == nil {
		c.receive.Store(new(receiver(receive)))
	}
	return detach, err
}

func (c *conn) Poll() (netclock.LinkEvent, bool) {
	for {
		event, ok := c.Conn.Poll()
		if !ok {
			break
		}
		if event.Kind != netclock.PeerMessage || event.Reliable {
			return event, true
		}
		offer(c.host.arrived, packet{kind{isMessage: true}, event.Data})
	}
	select {
	case data := <-c.messages:
		return netclock.LinkEvent{Kind: netclock.PeerMessage, Peer: netclock.HostID, Data: data}, true
	default:
		return netclock.LinkEvent{}, false
	}
}

func (c *conn) Close() error { return c.path.Close() }
