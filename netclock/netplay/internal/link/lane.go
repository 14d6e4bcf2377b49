// Package link is the part of the driver that calls a game's link. It keeps netplay's messages apart from the game's own.
//
// Each of netplay's begins with a mark, which a client draws for its connection and no other client can guess. The
// client tells it to the host after each ping, and the host answers after each pong. That also shows who speaks netplay.
package link

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// markStart opens every mark, so that few of the game's messages must wait until a host knows the mark.
	markStart = "\xe7n"
	// trailerEnd closes what netplay adds to the clock's datagrams. None of those ends so by itself.
	trailerEnd = "\xe7ntp"
	// A peer that sends mostPlain of the clock's datagrams in a row without that is known not to speak netplay.
	// There are that many so that a game may run a plain clock on the link for a few seconds more than its peer.
	mostPlain = 32
	// Up to maxHeld of one peer's messages, and maxHeldBytes, wait for its mark.
	maxHeld, maxHeldBytes = 8192, 8 << 20
	// patience keeps a link that never runs dry from holding up a frame.
	patience = 1 << 14
)

type mark [wire.MarkSize]byte

var markSeed = maphash.MakeSeed()

// markOf is the same for every game on one connection, so that none takes what was sent to the last for its own.
func markOf(conn netclock.Conn) (m mark) {
	var address uintptr
	if v := reflect.ValueOf(conn); v.Kind() == reflect.Pointer {
		address = v.Pointer()
	}
	binary.BigEndian.PutUint64(m[:], maphash.Comparable(markSeed, address))
	copy(m[:], markStart)
	return m
}

// Handlers get what is netplay's.
type Handlers struct {
	// Event gets each peer's joining and leaving before the clock does, and Message each of netplay's messages. Both run inside Poll.
	Event   func(netclock.LinkEvent)
	Message func(from netclock.PeerID, kind wire.Kind, r *wire.Reader)
}

// A Lane is a game's link, as its clock is started on it. Any goroutine may use it, but only one may poll.
type Lane struct {
	netclock.Conn
	game     string
	isHost   bool
	own      mark // a client's mark, or a host's run
	handlers Handlers

	datagrams  atomic.Pointer[DatagramHandler]
	hostRun    atomic.Uint64
	hasNews    atomic.Bool // a peer's mark has come
	hasBacklog atomic.Bool
	released   []netclock.LinkEvent
	bundler    bundler
	unbundled  unbundled
	loading    loading
	lent       func() *timeline.Legacy
	legacy     *timeline.Legacy

	mu    sync.Mutex
	peers map[netclock.PeerID]*peer
}

type peer struct {
	mark      mark // zero until it is known
	plain     int  // of the clock's datagrams in a row
	held      []netclock.LinkEvent
	heldBytes int

	sending  sync.Mutex    // for the rest, so that no ping waits for a large state to be copied
	backlog  []wire.Letter // that the link had no room for
	transfer netclock.Transfer
}

// NewLane returns the lane of a game with that name. A host's conn must be a HostConn. run is the host's if that is known beforehand, or else 0.
func NewLane(conn netclock.Conn, game string, run uint64, handlers Handlers) *Lane {
	l := &Lane{Conn: conn, game: game, isHost: conn.ID() == netclock.HostID, own: markOf(conn), handlers: handlers, peers: map[netclock.PeerID]*peer{}}
	l.bundler = bundler{link: conn, isHost: l.isHost, waiting: map[netclock.PeerID]*bundle{}}
	if l.hostRun.Store(run); l.isHost {
		l.hostRun.Store(cmp.Or(run, rand.Uint64()|1))
		binary.BigEndian.PutUint64(l.own[:], l.hostRun.Load())
	}
	return l
}

// A DatagramHandler gets those of the prediction channel in place of package predict, on the link's goroutines.
type DatagramHandler func(from netclock.PeerID, data []byte)

// TakeDatagrams is for the modes with inputs alone. nil undoes it.
func (l *Lane) TakeDatagrams(handler DatagramHandler) {
	if handler == nil {
		l.datagrams.Store(nil)
	} else {
		l.datagrams.Store(&handler)
	}
}

// HostRun returns the number that the host drew at its Start, or 0 if none has answered.
func (l *Lane) HostRun() uint64 { return l.hostRun.Load() }

// ControlError is for the clock.
func (l *Lane) ControlError() error {
	return fmt.Errorf("%w; in a netplay game, call the Game's Control", netclock.ErrNotHost)
}

// HandoverError is for the clock.
func (l *Lane) HandoverError() error {
	return fmt.Errorf("%w: Handover cannot move a netplay game; call the clock's Stop, and then the Game's Start on the new link", netclock.ErrConfig)
}

// peer needs the lock.
func (l *Lane) peer(id netclock.PeerID) *peer {
	if l.peers[id] == nil {
		l.peers[id] = &peer{}
		if !l.isHost {
			l.peers[id].mark = l.own
		}
	}
	return l.peers[id]
}

// SendDatagram implements netclock.Link.
func (l *Lane) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	if channel == netclock.PredictChannel && l.datagrams.Load() == nil {
		l.bundler.addDatagram(to, data)
		return nil
	}
	if channel == netclock.ClockChannel {
		data = slices.Concat(data, l.own[:], []byte(trailerEnd))
	}
	return l.Conn.SendDatagram(to, channel, data)
}

// Attach implements netclock.Link.
func (l *Lane) Attach(receive receiver) (detach func(), err error) {
	return l.Conn.Attach(func(from netclock.PeerID, channel netclock.Channel, data []byte) {
		if take := l.datagrams.Load(); channel == netclock.PredictChannel && take != nil {
			(*take)(from, data)
			return
		}
		if channel == netclock.PredictChannel {
			if data = l.unbundled.take(from, data); len(data) == 0 {
				return
			}
		}
		if channel != netclock.ClockChannel || len(data) != len(l.own)+len(trailerEnd) {
			receive(from, channel, data) // first, since the clock stamps it. It ignores the trailer.
		}
		if channel == netclock.ClockChannel {
			l.readTrailer(from, data)
		}
	})
}

func (l *Lane) readTrailer(from netclock.PeerID, data []byte) {
	data, hasTrailer := bytes.CutSuffix(data, []byte(trailerEnd))
	hasTrailer = hasTrailer && len(data) >= wire.MarkSize
	l.mu.Lock()
	p := l.peer(from)
	p.plain++
	if hasTrailer {
		p.plain = 0
		if theirs := mark(data[len(data)-wire.MarkSize:]); !l.isHost {
			l.hostRun.Store(binary.BigEndian.Uint64(theirs[:]))
		} else if theirs != p.mark {
			p.mark = theirs
			l.hasNews.Store(true)
		}
	}
	isPlain := p.plain == mostPlain
	l.mu.Unlock()
	if isPlain {
		here, there := "client", "host"
		if l.isHost {
			here, there = there, here
		}
		l.Disconnect(from, fmt.Errorf("%w: the %s plays %q, and the %s runs a clock without netplay", netclock.ErrVersion, here, l.game, there))
	}
}

// Poll implements netclock.Link. It gives the clock all but netplay's messages.
func (l *Lane) Poll() (netclock.LinkEvent, bool) {
	for range patience {
		e, ok := l.next()
		if !ok {
			l.unbundled.drain(l.deliver) // last, since a welcome or an effect that came with them must be known
			break
		}
		if e.Kind != netclock.PeerMessage {
			l.loading = loading{}
			l.handlers.Event(e)
			return e, true
		}
		switch isOurs, isHeld := l.sort(e); {
		case isOurs:
			l.loading.take(e.Data)
			l.deliver(e.Peer, e.Data[wire.MarkSize:])
		case !isHeld:
			return e, true
		}
	}
	return netclock.LinkEvent{}, false
}

func (l *Lane) deliver(from netclock.PeerID, message []byte) {
	l.handlers.Message(from, wire.Kind(message[0]), &wire.Reader{Rest: message[1:]})
}

func (l *Lane) next() (e netclock.LinkEvent, ok bool) {
	if l.hasNews.Swap(false) {
		l.release()
	}
	if len(l.released) == 0 {
		if e, ok = l.Conn.Poll(); e.Kind != netclock.PeerLeft {
			return e, ok
		}
		l.released = append(l.forget(e.Peer), e)
	}
	e, l.released = l.released[0], l.released[1:]
	return e, true
}

// sort reports whether a message is netplay's, or must wait until that is known. Those after it then wait too.
func (l *Lane) sort(e netclock.LinkEvent) (isOurs, isHeld bool) {
	if !l.isHost {
		return e.Peer == netclock.HostID && isMarked(e.Data, l.own), false
	}
	l.mu.Lock()
	p := l.peers[e.Peer]
	if p == nil && bytes.HasPrefix(e.Data, []byte(markStart)) {
		p = l.peer(e.Peer)
	}
	isHeld = p != nil && (len(p.held) > 0 || (p.mark == mark{} && bytes.HasPrefix(e.Data, []byte(markStart))))
	isOver := isHeld && (len(p.held) == maxHeld || p.heldBytes > maxHeldBytes)
	if isHeld && !isOver {
		p.held, p.heldBytes = append(p.held, e), p.heldBytes+len(e.Data)
	}
	isOurs = !isHeld && p != nil && p.mark != mark{} && isMarked(e.Data, p.mark)
	l.mu.Unlock()
	if isOver {
		l.Disconnect(e.Peer, fmt.Errorf("%w: too many messages before its first ping", netclock.ErrLimit))
	}
	return isOurs, isHeld
}

func isMarked(data []byte, m mark) bool { return len(data) > len(m) && mark(data) == m }

// release passes on the messages whose senders' marks have come.
func (l *Lane) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.peers {
		if p.mark != (mark{}) {
			l.released = append(l.released, p.held...)
			p.held, p.heldBytes = nil, 0
		}
	}
}

// forget follows the end of a connection. It returns the held messages that are surely the game's.
func (l *Lane) forget(id netclock.PeerID) (held []netclock.LinkEvent) {
	isBack := false
	if host, ok := l.Conn.(HostConn); ok && l.isHost {
		_, err := host.Flow(id)
		isBack = err == nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.peer(id)
	delete(l.peers, id)
	if isBack { // it may have told its mark again already
		l.peer(id).mark = p.mark
	}
	return slices.DeleteFunc(p.held, func(e netclock.LinkEvent) bool { return bytes.HasPrefix(e.Data, []byte(markStart)) })
}
