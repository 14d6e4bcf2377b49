package link

import (
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
)

// OwnPeer is the ID of a first host's own player, who is one more client, on a link with no delay.
const OwnPeer = succession.Founder

// A HostConn is what netplay needs of a host's link.
type HostConn = succession.Conn

// A Hub is a host's link with that client added. Any goroutine may use it.
type Hub struct {
	HostConn
	// Own is that client's ID.
	Own              netclock.PeerID
	toHost, toPlayer port
}

// NewHub returns a hub whose player has just connected.
func NewHub(link HostConn, own netclock.PeerID) *Hub {
	h := &Hub{HostConn: link, Own: own, toHost: port{from: own}, toPlayer: port{from: netclock.HostID}}
	h.toHost.events = []netclock.LinkEvent{{Kind: netclock.PeerJoined, Peer: own}}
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
	return h.HostConn.Attach(receive)
}

// Poll implements netclock.Link.
func (h *Hub) Poll() (netclock.LinkEvent, bool) {
	if e, ok := h.toHost.poll(); ok {
		return e, true
	}
	return h.HostConn.Poll()
}

// SendDatagram implements netclock.Link.
func (h *Hub) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	if to == h.Own {
		return h.toPlayer.datagram(channel, data)
	}
	return h.HostConn.SendDatagram(to, channel, data)
}

// Send implements netclock.Conn.
func (h *Hub) Send(to netclock.PeerID, data []byte) error {
	if to == h.Own {
		return h.toPlayer.message(data, false)
	}
	return h.HostConn.Send(to, data)
}

// SendReliable implements netclock.Conn.
func (h *Hub) SendReliable(to netclock.PeerID, data []byte) error {
	if to == h.Own {
		return h.toPlayer.message(data, true)
	}
	return h.HostConn.SendReliable(to, data)
}

// Transfer implements netclock.Transferrer. One to the player has arrived at once, and is nil.
func (h *Hub) Transfer(to netclock.PeerID, data []byte) (netclock.Transfer, error) {
	if to == h.Own {
		return nil, h.toPlayer.message(data, true)
	}
	return h.HostConn.Transfer(to, data)
}

// Flow implements netclock.FlowReporter.
func (h *Hub) Flow(to netclock.PeerID) (netclock.Flow, error) {
	if to == h.Own {
		return h.toPlayer.flow(), nil
	}
	return h.HostConn.Flow(to)
}

// Disconnect implements netclock.Link.
func (h *Hub) Disconnect(peer netclock.PeerID, reason error) {
	if peer != h.Own {
		h.HostConn.Disconnect(peer, reason)
	}
	if peer == h.Own || peer == netclock.Everyone { // only a message can fail to be pushed
		_ = h.toPlayer.push(netclock.LinkEvent{Kind: netclock.PeerLeft, Peer: netclock.HostID, Err: reason, Final: true})
		_ = h.toHost.push(netclock.LinkEvent{Kind: netclock.PeerLeft, Peer: h.Own, Err: reason})
	}
}

type playerEnd struct{ hub *Hub }

func (p playerEnd) ID() netclock.PeerID              { return p.hub.Own }
func (playerEnd) Close() error                       { return nil }
func (p playerEnd) Poll() (netclock.LinkEvent, bool) { return p.hub.toPlayer.poll() }

// Disconnect removes another client, so that the link of a playing host's clock does what a server's does.
func (p playerEnd) Disconnect(peer netclock.PeerID, reason error) {
	if peer != netclock.HostID {
		p.hub.HostConn.Disconnect(peer, reason)
	}
}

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
