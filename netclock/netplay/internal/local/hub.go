// Package local makes a host's own player one more client, on a link with no delay.
package local

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// Peer is the ID of that client.
const Peer netclock.PeerID = math.MaxUint32 - 1

// A Hub is a host's link with that client added. Any goroutine may use it.
type Hub struct {
	wire.Link
	toHost, toPlayer port
}

// NewHub returns a hub whose player has just connected.
func NewHub(link wire.Link) *Hub {
	h := &Hub{Link: link, toHost: port{from: Peer}, toPlayer: port{from: netclock.HostID}}
	h.toHost.events = []netclock.LinkEvent{{Kind: netclock.PeerJoined, Peer: Peer}}
	h.toPlayer.events = []netclock.LinkEvent{{Kind: netclock.PeerJoined, Peer: netclock.HostID}}
	return h
}

// Player returns the player's end.
func (h *Hub) Player() netclock.Conn { return playerEnd{h} }

// Forward gives the player another client's message.
func (h *Hub) Forward(m netclock.Message) error {
	return h.toPlayer.push(netclock.LinkEvent{Kind: netclock.PeerMessage, Peer: m.From, Data: m.Data, Reliable: m.Reliable, Transfer: m.Transfer})
}

// Attach implements netclock.Link.
func (h *Hub) Attach(receive receiver) (detach func(), err error) {
	h.toHost.receive.Store(&receive)
	return h.Link.Attach(receive)
}

// Poll implements netclock.Link.
func (h *Hub) Poll() (netclock.LinkEvent, bool) {
	if e, ok := h.toHost.poll(); ok {
		return e, true
	}
	return h.Link.Poll()
}

// SendDatagram implements netclock.Link.
func (h *Hub) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	if to == Peer {
		return h.toPlayer.datagram(channel, data)
	}
	return h.Link.SendDatagram(to, channel, data)
}

// Send implements netclock.Conn.
func (h *Hub) Send(to netclock.PeerID, data []byte) error {
	if to == Peer {
		return h.toPlayer.message(data, false)
	}
	return h.Link.Send(to, data)
}

// SendReliable implements netclock.Conn.
func (h *Hub) SendReliable(to netclock.PeerID, data []byte) error {
	if to == Peer {
		return h.toPlayer.message(data, true)
	}
	return h.Link.SendReliable(to, data)
}

// Transfer implements netclock.Transferrer. One to the player has arrived at once, and is nil.
func (h *Hub) Transfer(to netclock.PeerID, data []byte) (netclock.Transfer, error) {
	if to == Peer {
		return nil, h.toPlayer.message(data, true)
	}
	return h.Link.Transfer(to, data)
}

// Flow implements netclock.FlowReporter.
func (h *Hub) Flow(to netclock.PeerID) (netclock.Flow, error) {
	if to == Peer {
		return h.toPlayer.flow(), nil
	}
	return h.Link.Flow(to)
}

// Disconnect implements netclock.Link.
func (h *Hub) Disconnect(peer netclock.PeerID, reason error) {
	if peer != Peer {
		h.Link.Disconnect(peer, reason)
	}
	if peer == Peer || peer == netclock.Everyone { // only a message can fail to be pushed
		_ = h.toPlayer.push(netclock.LinkEvent{Kind: netclock.PeerLeft, Peer: netclock.HostID, Err: reason})
		_ = h.toHost.push(netclock.LinkEvent{Kind: netclock.PeerLeft, Peer: Peer, Err: reason})
	}
}

type playerEnd struct{ hub *Hub }

func (playerEnd) ID() netclock.PeerID                { return Peer }
func (playerEnd) Disconnect(netclock.PeerID, error)  {}
func (playerEnd) Close() error                       { return nil }
func (p playerEnd) Poll() (netclock.LinkEvent, bool) { return p.hub.toPlayer.poll() }

func (p playerEnd) Attach(receive receiver) (detach func(), err error) {
	p.hub.toPlayer.receive.Store(&receive)
	return func() { p.hub.toPlayer.receive.Store(nil) }, nil
}

func (p playerEnd) SendDatagram(_ netclock.PeerID, channel netclock.Channel, data []byte) error {
	return p.hub.toHost.datagram(channel, data)
}

func (p playerEnd) Send(_ netclock.PeerID, data []byte) error {
	return p.hub.toHost.message(data, false)
}

func (p playerEnd) SendReliable(_ netclock.PeerID, data []byte) error {
	return p.hub.toHost.message(data, true)
}
