package netclock

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

// A PeerID names one end of a match. The host assigns each and never gives it to another peer.
type PeerID uint32

const (
	// NoPeer is the ID of a client that has not yet been admitted.
	NoPeer PeerID = 0
	// HostID is the ID of the host.
	HostID PeerID = 1
	// Everyone as a destination is every peer that this end is connected to:
	// all clients on a host, the host on a client.
	Everyone PeerID = math.MaxUint32
)

// A Channel keeps the datagrams of the clock, of prediction and of the game apart.
type Channel uint8

// The channels, most urgent first.
const (
	ClockChannel Channel = iota
	PredictChannel
	GameChannel
)

const (
	// MaxDatagramSize is the most bytes in a datagram or an unreliable message.
	MaxDatagramSize = 1100
	// MaxReliableSize is the most bytes in a reliable message.
	MaxReliableSize = 1 << 20
)

// A Link carries a Clock's datagrams between a host and its clients. Implement
// it to put the clock on a transport of your own.
//
// No method may block, and any goroutine may call them.
type Link interface {
	// ID returns this end's ID: HostID on a host, NoPeer on a client that is still connecting.
	ID() PeerID

	// SendDatagram sends data unreliably, and does not keep the slice.
	SendDatagram(to PeerID, channel Channel, data []byte) error

	// Attach has the link call receive for each datagram, as soon as it arrives:
	// any wait counts as network delay. receive does not block or keep the slice.
	// Those of GameChannel go to Poll instead. A second Attach before detach fails
	// with ErrLinkInUse. After an Attach, Poll announces the connected peers anew.
	Attach(receive func(from PeerID, channel Channel, data []byte)) (detach func(), err error)

	// Poll returns the oldest event that has not been polled. A started Clock
	// does the polling and hands each event to its handlers.
	Poll() (LinkEvent, bool)

	// Disconnect ends the connection to a peer, and tells it the reason if it can.
	// A PeerLeft event follows.
	Disconnect(peer PeerID, reason error)
}

// A Conn is a Link that also carries the game's messages. They arrive through
// [Clock.OnMessage], or through Poll while no clock is started.
//
// Any goroutine may call its methods, and only Close blocks.
type Conn interface {
	Link

	// Send sends a copy of data, which may be lost, repeated or overtaken.
	// What cannot go soon is dropped, oldest first: see [FlowReporter].
	Send(to PeerID, data []byte) error

	// SendReliable sends a copy of data, in order with the other reliable
	// messages. It arrives, unless this returns an error, the peer leaves or
	// Close returns ErrUndelivered. To Everyone, the error names the peers that
	// were left out; the others get the message.
	SendReliable(to PeerID, data []byte) error

	// Close delivers the reliable messages still queued, ends every connection
	// and returns within a second. It is safe twice.
	Close() error
}

// An ownedLink is one that netplay has started the clock on. It says what to call in place of what cannot work there.
type ownedLink interface {
	ControlError() error
	HandoverError() error
	// Lend is given a way to read what the clock knows of its host. Legacy returns what a host is to carry on with, or nil.
	Lend(func() *timeline.Legacy)
	Legacy() *timeline.Legacy
}

// A LinkEvent is something that happened on a Link. A peer's messages come
// after its PeerJoined and before its PeerLeft. A client that fails to connect
// reports one PeerLeft for the host, and nothing else; if it keeps trying, a PeerJoined or a second PeerLeft follows.
type LinkEvent struct {
	Kind     LinkEventKind
	Peer     PeerID
	Data     []byte // of a PeerMessage; the receiver may keep it
	Reliable bool   // of a PeerMessage
	Transfer bool   // of a PeerMessage: it came through a Transferrer
	Err      error  // of a PeerLeft: why
	Final    bool   // of a client's PeerLeft: the link will not try again
}

// A LinkEventKind says what a LinkEvent reports.
type LinkEventKind int

// The kinds of LinkEvent.
const (
	PeerJoined LinkEventKind = iota + 1
	PeerMessage
	PeerLeft
)
