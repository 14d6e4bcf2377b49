package peers

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

type receiver = func(netclock.PeerID, netclock.Channel, []byte)

// A NoteHandler gets what a transport has sent itself beside the game's messages. It runs on the session's reader, after
// the reliable messages before the note have been queued.
type NoteHandler func(from netclock.PeerID, note []byte)

// A node is the part of a netclock.Conn that a host and a client have in common.
type node struct {
	id                atomic.Uint32
	receiver          atomic.Pointer[receiver]
	inbox             inbox
	running           sync.WaitGroup
	overLimit         atomic.Uint64
	bytesIn, bytesOut atomic.Uint64
	maxTransfer       int           // that it takes
	onNote            NoteHandler   // may be nil
	reconnect         time.Duration // on a client
	outlasts          func() bool   // the same

	mu       sync.RWMutex
	closed   bool
	farewell Reason // once it has closed
	peers    map[netclock.PeerID]*peer
	greeting map[*peer]bool // sessions not yet admitted
}

func (n *node) init() {
	n.peers, n.greeting, n.inbox.announced = map[netclock.PeerID]*peer{}, map[*peer]bool{}, map[netclock.PeerID]bool{}
}

// givesUpAt reports whether this is a client that will not try again after a loss.
func (n *node) givesUpAt(reason error) bool {
	return n.ID() != netclock.HostID && (n.reconnect == 0 || !IsTemporary(reason))
}

// ID implements netclock.Link.
func (n *node) ID() netclock.PeerID { return netclock.PeerID(n.id.Load()) }

// Poll implements netclock.Link.
func (n *node) Poll() (netclock.LinkEvent, bool) {
	if n.inbox.waiting.Load() == 0 { // as in most frames, which then take no lock
		return netclock.LinkEvent{}, false
	}
	return n.inbox.poll()
}

// Attach implements netclock.Link.
func (n *node) Attach(receive receiver) (detach func(), err error) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	if n.closed {
		return nil, netclock.ErrClosed
	}
	if !n.receiver.CompareAndSwap(nil, &receive) {
		return nil, netclock.ErrLinkInUse
	}
	n.inbox.reannounce()
	return func() { n.receiver.CompareAndSwap(&receive, nil) }, nil
}

// Disconnect implements netclock.Link.
func (n *node) Disconnect(id netclock.PeerID, reason error) {
	code := CodeClosed
	if n.ID() == netclock.HostID {
		code = CodeRemoved
	}
	_ = n.each(id, func(p *peer) error { // one that is gone already needs nothing
		p.dismiss(ReasonFor(reason, code))
		return nil
	})
}

// SendDatagram implements netclock.Link.
func (n *node) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	if int(channel) >= channels {
		panic(fmt.Sprintf("netclock: no channel %d", channel))
	}
	if len(data) > netclock.MaxDatagramSize {
		return tooLarge(len(data), netclock.MaxDatagramSize)
	}
	return n.each(to, func(p *peer) error { return p.out.datagram(channel, data) })
}

// Send implements netclock.Conn.
func (n *node) Send(to netclock.PeerID, data []byte) error {
	return n.SendDatagram(to, netclock.GameChannel, data)
}

// SendReliable implements netclock.Conn.
func (n *node) SendReliable(to netclock.PeerID, data []byte) error {
	if len(data) > netclock.MaxReliableSize {
		return tooLarge(len(data), netclock.MaxReliableSize)
	}
	return n.each(to, func(p *peer) error { return p.out.frame(frameMessage, data) })
}

// SendNote fails as SendReliable does.
func (n *node) SendNote(to netclock.PeerID, note []byte) error {
	return n.each(to, func(p *peer) error { return p.out.frame(frameNote, note) })
}

// Tidy forgets the comings and goings before the first message, for a link that waits for its game. Attach announces who is left.
func (n *node) Tidy() {
	for n.inbox.isNextNoMessage() {
		n.inbox.poll()
	}
}

func tooLarge(size, limit int) error {
	return fmt.Errorf("%w: %d bytes, limit %d", netclock.ErrTooLarge, size, limit)
}

// Flow implements netclock.FlowReporter.
func (n *node) Flow(to netclock.PeerID) (flow netclock.Flow, err error) {
	err = n.one(to, func(p *peer) error {
		flow = p.out.flow()
		return nil
	})
	return flow, err
}

// SessionOf returns nil unless the peer is connected.
func (n *node) SessionOf(id netclock.PeerID) (session Session) {
	_ = n.one(id, func(p *peer) error {
		session = p.session
		return nil
	})
	return session
}

// one is each for what needs a single peer.
func (n *node) one(id netclock.PeerID, do func(*peer) error) error {
	if id == netclock.Everyone && n.ID() == netclock.HostID {
		return fmt.Errorf("%w: name one peer, not Everyone", netclock.ErrNoPeer)
	}
	return n.each(id, do)
}

func (n *node) each(to netclock.PeerID, do func(*peer) error) (err error) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	if n.closed {
		return netclock.ErrClosed
	}
	if to == netclock.Everyone && n.ID() != netclock.HostID {
		to = netclock.HostID
	}
	if to != netclock.Everyone {
		if p := n.peers[to]; p != nil {
			return do(p)
		}
		return netclock.ErrNoPeer
	}
	for id, p := range n.peers {
		// A peer that is leaving does not make a broadcast fail.
		if failure := do(p); failure != nil && !errors.Is(failure, netclock.ErrNoPeer) {
			err = errors.Join(err, fmt.Errorf("peer %d: %w", id, failure))
		}
	}
	return err
}

// greet registers a session that Close must end; false if Close has been called.
func (n *node) greet(p *peer) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.closed {
		n.greeting[p] = true
		n.running.Add(1)
	}
	return !n.closed
}

// admit announces a greeted peer, unless Close has been called or prepare, which runs under the lock, fails.
func (n *node) admit(p *peer, prepare func() error) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return n.farewell
	}
	if err := prepare(); err != nil {
		return err
	}
	delete(n.greeting, p)
	n.peers[p.id] = p
	n.inbox.joined(p.id)
	return nil
}

// release forgets a peer, and queues its left event if it was admitted. Call it once for each that greet registered.
func (n *node) release(p *peer) {
	n.mu.Lock()
	delete(n.greeting, p)
	if n.peers[p.id] == p {
		delete(n.peers, p.id)
		n.inbox.left(p.id, p.reason, n.givesUpAt(p.reason))
		if errors.Is(p.reason, netclock.ErrLimit) {
			n.overLimit.Add(1)
		}
	}
	n.mu.Unlock()
	if p.freePlace != nil {
		p.freePlace()
	}
	close(p.done)
	n.running.Done()
}

// ShutDown ends every session and waits for all of the node's goroutines.
func (n *node) ShutDown(reason Reason) error {
	n.mu.Lock()
	var leaving, unadmitted []*peer
	if !n.closed {
		n.farewell = reason
		for _, p := range n.peers {
			if !p.isOver() { // otherwise its left event reports what went wrong
				leaving = append(leaving, p)
			}
			p.dismiss(reason)
		}
		for p := range n.greeting {
			unadmitted = append(unadmitted, p)
		}
	}
	n.closed = true
	n.mu.Unlock()
	for _, p := range unadmitted {
		n.running.Go(func() { p.session.Close(reason) }) // in parallel, since each may wait
	}
	n.running.Wait()
	var unconfirmed []netclock.PeerID
	for _, p := range leaving {
		if p.undelivered {
			unconfirmed = append(unconfirmed, p.id)
		}
	}
	if unconfirmed != nil {
		return fmt.Errorf("%w: no word from peers %v within %v", netclock.ErrUndelivered, unconfirmed, byeWait)
	}
	return nil
}
