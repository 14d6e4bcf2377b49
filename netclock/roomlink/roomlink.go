// Package roomlink joins players by a short code, such as KD4M-7TWP, from any home network or a browser.
//
// [Host] opens a room at a rendezvous, and [Join] takes its code. Both work natively and in a browser, in any pairing.
// [NewMatch] and [QuickPlay] ask a dedicated server for one. The link goes direct where it can, and by the rendezvous's relay where it cannot. Package rendezvous is the server.
package roomlink

import (
	"sync"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
)

// A Conn is the host's or a player's end of a room, with the methods of a [netclock.Conn], a [netclock.FlowReporter]
// and a [netclock.Transferrer]. Any goroutine may use it.
type Conn struct {
	end
	closing          sync.Once
	letSleep, forget func()
}

// An end is a member of a player's room, or a client of a dedicated server.
type end interface {
	peers.Conn
	succession.Holder
	invitation() (_ signal.Invitation, isLink bool)
	counters() netclock.Counters
	route(to netclock.PeerID) (Route, bool)
	close(reason string) error
}

func newConn(e end) *Conn { return &Conn{end: e, letSleep: keepAwake(), forget: func() {}} }

// Code returns the room's, as in KD4M-7TWP.
func (c *Conn) Code() string {
	i, _ := c.invitation()
	return string(i.Code)
}

// Link returns a URL that Join also takes. Beside the code it has a secret, by which both ends know each other without
// trusting the rendezvous. It is "" for a player who has typed the code, until they host. On a dedicated server it has no secret.
func (c *Conn) Link() string {
	if i, isLink := c.invitation(); isLink {
		return i.Link()
	}
	return ""
}

// Destination is for netplay, which keeps a seat for each room.
func (c *Conn) Destination() string { return c.Code() }

// Counters returns a snapshot of a host's. A player's are empty.
func (c *Conn) Counters() netclock.Counters { return c.counters() }

// CloseWithReason on a host ends the room for everyone, with a text that they get. Call it before the game stops, which hands over.
// With no text, and on a player, it is Close.
func (c *Conn) CloseWithReason(reason string) (err error) {
	c.closing.Do(func() {
		err = c.close(reason)
		c.letSleep()
		c.forget()
	})
	return err
}

// Close implements netclock.Conn. The host of a netplay game first hands it to another player, which takes a round trip to the
// rendezvous, and for a large world its transfer. Any other host's code ends.
func (c *Conn) Close() error { return c.CloseWithReason("") }

// A Route is the way to a peer.
type Route struct {
	// WebRTC is for where one end is a browser. Otherwise it is QUIC.
	WebRTC bool
	// Relayed is through the rendezvous. With OverTCP, one end's network blocks UDP, so a lost packet holds up those behind it.
	Relayed, OverTCP bool
	// Server is how a dedicated server is reached: "QUIC", "WebTransport", or "WebSocket", which is also OverTCP. Otherwise it is "".
	Server string
}

// String returns a text such as "QUIC, direct".
func (r Route) String() string {
	if r.Server != "" {
		return r.Server + ", to a server"
	}
	protocol, way := "QUIC", "direct"
	if r.WebRTC {
		protocol = "WebRTC"
	}
	if r.OverTCP {
		way = "by relay over TCP"
	} else if r.Relayed {
		way = "by relay"
	}
	return protocol + ", " + way
}

// Route is false unless the peer is connected. A player asks for netclock.HostID.
func (c *Conn) Route(to netclock.PeerID) (Route, bool) { return c.route(to) }

// Send sends a copy of up to 1100 bytes, which may be lost, repeated or overtaken. It never blocks.
func (c *Conn) Send(to netclock.PeerID, data []byte) error { return c.end.Send(to, data) }

// SendReliable sends a copy of up to 1 MiB, which arrives in order unless a failure is reported. It never blocks.
func (c *Conn) SendReliable(to netclock.PeerID, data []byte) error {
	return c.end.SendReliable(to, data)
}
