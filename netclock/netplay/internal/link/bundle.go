package link

import (
	"slices"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// bundled opens each message in a datagram of the prediction channel. None of package predict's begins so.
	bundled = 0xe7
	// What has found nothing to share a packet with in longestWait goes alone.
	longestWait = 40 * time.Millisecond
	// Up to maxUnbundled of one peer's messages wait for a frame. Each makes the older ones needless, or nearly.
	maxUnbundled = 256
)

// A bundler makes one packet of a tick's small messages and package predict's datagram. On a
// client the acknowledgements wait for the inputs, and on a host the reports wait for the snapshot.
type bundler struct {
	link   netclock.Link
	isHost bool

	mu      sync.Mutex
	waiting map[netclock.PeerID]*bundle
	spare   []*bundle
}

type bundle struct {
	messages, datagram []byte
	since              time.Time // zero until a Flush has seen it
}

// open needs the lock. It sends what has waited, unless size more bytes fit.
func (b *bundler) open(to netclock.PeerID, size int) *bundle {
	if open := b.waiting[to]; open != nil && len(open.messages)+len(open.datagram)+size <= netclock.MaxDatagramSize {
		return open
	}
	b.close(to)
	if last := len(b.spare) - 1; last >= 0 {
		b.waiting[to], b.spare = b.spare[last], b.spare[:last]
	} else {
		b.waiting[to] = &bundle{}
	}
	return b.waiting[to]
}

// close needs the lock.
func (b *bundler) close(to netclock.PeerID) {
	open := b.waiting[to]
	if open == nil {
		return
	}
	whole := append(open.messages, open.datagram...)            //nolint:gocritic // it is that buffer
	_ = b.link.SendDatagram(to, netclock.PredictChannel, whole) // the clock reports a peer that has left
	*open = bundle{messages: whole[:0], datagram: open.datagram[:0]}
	b.spare = append(b.spare, open)
	delete(b.waiting, to)
}

func (b *bundler) addMessage(to netclock.PeerID, message []byte, closes bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	open := b.open(to, 3+len(message))
	if open.messages = wire.AppendBytes(append(open.messages, bundled), message); closes {
		b.close(to)
	}
}

func (b *bundler) addDatagram(to netclock.PeerID, datagram []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if open := b.waiting[to]; open != nil && len(open.datagram) > 0 {
		b.close(to)
	}
	open := b.open(to, len(datagram))
	if open.datagram = append(open.datagram, datagram...); !b.isHost {
		b.close(to)
	}
}

func (b *bundler) send(to netclock.PeerID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.close(to)
}

// Flush ends a frame.
func (l *Lane) Flush(now time.Time) {
	b := &l.bundler
	b.mu.Lock()
	defer b.mu.Unlock()
	for to, open := range b.waiting {
		if open.since.IsZero() {
			open.since = now
		} else if now.Sub(open.since) >= longestWait {
			b.close(to)
		}
	}
}

// unbundled has the messages that have come in bundles.
type unbundled struct {
	mu       sync.Mutex
	messages []netclock.LinkEvent
	counts   map[netclock.PeerID]int
}

// take keeps a datagram's messages, and returns what is package predict's.
func (u *unbundled) take(from netclock.PeerID, datagram []byte) (rest []byte) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.counts == nil {
		u.counts = map[netclock.PeerID]int{}
	}
	r := wire.Reader{Rest: datagram}
	for len(r.Rest) > 0 && r.Rest[0] == bundled {
		r.Byte()
		if message := r.Bytes(wire.SmallSize); len(message) > 0 && u.counts[from] < maxUnbundled {
			u.counts[from]++
			u.messages = append(u.messages, netclock.LinkEvent{Peer: from, Data: slices.Clone(message)})
		}
	}
	return r.Rest
}

func (u *unbundled) drain(deliver func(netclock.PeerID, []byte)) {
	u.mu.Lock()
	messages := u.messages
	u.messages = nil
	clear(u.counts)
	u.mu.Unlock()
	for _, m := range messages {
		deliver(m.Peer, m.Data)
	}
}
