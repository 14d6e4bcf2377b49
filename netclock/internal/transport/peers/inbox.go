package peers

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
)

// messageOverhead is charged for each queued message, so that empty ones fill a queue too.
const messageOverhead = 128

// A mailbox is one peer's share of the inbox, under the inbox's lock.
type mailbox struct {
	unreliable    queue[[]byte]
	reliableBytes int
	hasTransfer   bool
	room          chan struct{} // signalled when either falls
	dropped       uint64
}

type entry struct {
	event netclock.LinkEvent
	box   *mailbox // set for a message. Unreliable data waits in the box, where newer data can push it out.
}

// An inbox holds every peer's events in order of arrival, so that polling costs
// nothing for an idle peer. Each peer has its own limits and cannot crowd out another.
type inbox struct {
	waiting atomic.Int64 // lets an empty poll skip the lock

	mu        sync.Mutex
	entries   queue[entry]
	announced map[netclock.PeerID]bool // polled as joined, and not yet as left
	replay    []netclock.PeerID
	departed  int // left events not yet polled
}

func (in *inbox) push(e entry) {
	in.entries.Push(e)
	in.waiting.Add(1)
}

func (in *inbox) joined(peer netclock.PeerID) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.push(entry{event: netclock.LinkEvent{Kind: netclock.PeerJoined, Peer: peer}})
}

func (in *inbox) left(peer netclock.PeerID, reason error, isFinal bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.departed++
	in.push(entry{event: netclock.LinkEvent{Kind: netclock.PeerLeft, Peer: peer, Err: reason, Final: isFinal}})
}

func (in *inbox) departures() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.departed
}

func (in *inbox) unreliable(from netclock.PeerID, box *mailbox, data []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if box.unreliable.Len() == maxQueuedDatagrams {
		box.unreliable.Pop()
		box.dropped++
	} else {
		in.push(entry{netclock.LinkEvent{Kind: netclock.PeerMessage, Peer: from}, box})
	}
	box.unreliable.Push(data)
}

// reliable reports false, and queues nothing, if the peer's share is full. One transfer fits whatever its size.
func (in *inbox) reliable(from netclock.PeerID, box *mailbox, data []byte, isTransfer bool) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch size := len(data) + messageOverhead; {
	case isTransfer && !box.hasTransfer:
		box.hasTransfer = true
	case isTransfer || box.reliableBytes+size > maxQueuedBytes:
		return false
	default:
		box.reliableBytes += size
	}
	in.push(entry{netclock.LinkEvent{Kind: netclock.PeerMessage, Peer: from, Data: data, Reliable: true, Transfer: isTransfer}, box})
	return true
}

// reannounce repeats the joined events that were polled before, for a clock that has just started.
func (in *inbox) reannounce() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.replay = slices.Sorted(maps.Keys(in.announced))
	in.waiting.Store(int64(in.entries.Len() + len(in.replay)))
}

func (in *inbox) isNextNoMessage() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.entries.Len() > 0 && in.entries.At(0).box == nil
}

func (in *inbox) poll() (netclock.LinkEvent, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.waiting.Load() == 0 {
		return netclock.LinkEvent{}, false
	}
	in.waiting.Add(-1)
	if len(in.replay) > 0 {
		peer := in.replay[0]
		in.replay = in.replay[1:]
		return netclock.LinkEvent{Kind: netclock.PeerJoined, Peer: peer}, true
	}
	e := in.entries.Pop()
	switch {
	case e.event.Kind == netclock.PeerJoined:
		in.announced[e.event.Peer] = true
	case e.event.Kind == netclock.PeerLeft:
		delete(in.announced, e.event.Peer)
		in.departed--
	case e.event.Reliable:
		if e.event.Transfer {
			e.box.hasTransfer = false
		} else {
			e.box.reliableBytes -= len(e.event.Data) + messageOverhead
		}
		select {
		case e.box.room <- struct{}{}:
		default:
		}
	default:
		e.event.Data = e.box.unreliable.Pop()
	}
	return e.event, true
}
