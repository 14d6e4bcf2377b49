package netclock

// A FlowReporter is a Conn that says how its unreliable messages fare, so that a game can send less when the
// link is full. Every Conn of this module is one. Any goroutine may use it.
type FlowReporter interface {
	// Flow describes the way to one peer. It fails with ErrNoPeer or ErrClosed.
	Flow(to PeerID) (Flow, error)
}

// A Flow is a snapshot of the game's unreliable messages to one peer.
type Flow struct {
	// Capacity is how many bytes a second the link would carry now, or 0 if it cannot tell.
	// It rises only while a good part of it is used, so send a little more to find out.
	Capacity int
	// Waiting is the bytes that are queued. While it is not 0, the next message will wait too.
	Waiting int
	// Sent and Dropped count the messages that have left, and those that could not go soon enough.
	// Neither says what the network has lost.
	Sent, Dropped uint64
}

// MaxTransferSize is the most bytes in a transfer, and in all that wait to go to one peer.
// A host takes less from its clients: see Limits.MaxTransferSize.
const MaxTransferSize = 64 << 20

// A Transferrer is a Conn with a lane for large data, such as a level. A transfer uses only what messages and
// datagrams leave of the link. Every Conn of this module is one. Any goroutine may use it.
type Transferrer interface {
	// Transfer sends a copy of data to one peer, after the transfers before it. It arrives whole, as a Message
	// with Transfer set, in no order with other messages. It fails with ErrNoPeer, ErrClosed, ErrTooLarge or ErrQueueFull.
	Transfer(to PeerID, data []byte) (Transfer, error)
	// Incoming returns the transfer that is arriving from a peer, if any.
	Incoming(from PeerID) (Transfer, bool)
}

// A Transfer is large data on its way. Any goroutine may use it.
type Transfer interface {
	// Progress returns how many bytes have arrived, of how many.
	Progress() (arrived, total int)
	// Cancel stops it, on both ends. It may be too late: Err tells.
	Cancel()
	// Done is closed once it has arrived or failed.
	Done() <-chan struct{}
	// Err is nil until then, and if it has arrived. Otherwise it is ErrCanceled,
	// or ErrUndelivered if the connection has ended.
	Err() error
}
