package netclock

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// Offline returns the link of a host that nobody can join, for playing alone.
func Offline() Conn { return &offline{} }

type offline struct{ attached, closed atomic.Bool }

func (*offline) ID() PeerID               { return HostID }
func (*offline) Poll() (LinkEvent, bool)  { return LinkEvent{}, false }
func (*offline) Disconnect(PeerID, error) {}

func (o *offline) Attach(func(PeerID, Channel, []byte)) (func(), error) {
	if o.closed.Load() {
		return nil, ErrClosed
	}
	if o.attached.Swap(true) {
		return nil, ErrLinkInUse
	}
	return sync.OnceFunc(func() { o.attached.Store(false) }), nil
}

func (o *offline) SendDatagram(to PeerID, _ Channel, data []byte) error { return o.Send(to, data) }
func (o *offline) Send(to PeerID, data []byte) error                    { return o.send(to, data, MaxDatagramSize) }
func (o *offline) SendReliable(to PeerID, data []byte) error {
	return o.send(to, data, MaxReliableSize)
}

// send fails where a real host would, so that a game tried alone holds no surprise online.
func (o *offline) send(to PeerID, data []byte, limit int) error {
	switch {
	case o.closed.Load():
		return ErrClosed
	case len(data) > limit:
		return fmt.Errorf("%w: %d bytes, limit %d", ErrTooLarge, len(data), limit)
	case to != Everyone:
		return ErrNoPeer
	}
	return nil
}

func (*offline) Flow(PeerID) (Flow, error)                 { return Flow{}, ErrNoPeer }
func (*offline) Transfer(PeerID, []byte) (Transfer, error) { return nil, ErrNoPeer }
func (*offline) Incoming(PeerID) (Transfer, bool)          { return nil, false }

func (o *offline) Close() error {
	o.closed.Store(true)
	return nil
}
