package link

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// While a host's window is frozen, this many messages, and bytes, wait for its player.
	maxMessages, maxBytes = 1 << 18, 128 << 20
	// Unreliable ones are dropped much sooner.
	maxUnreliable = 1024
	// With more events than this waiting, the window is taken to have stopped.
	maxFlowing = 64
)

type receiver = func(netclock.PeerID, netclock.Channel, []byte)

// A port is one direction of the link between a host and its own player.
type port struct {
	from    netclock.PeerID
	receive atomic.Pointer[receiver]

	mu     sync.Mutex
	events []netclock.LinkEvent
	bytes  int
}

func (p *port) push(e netclock.LinkEvent) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.Kind == netclock.PeerMessage && !e.Reliable && len(p.events) >= maxUnreliable {
		return nil
	}
	if e.Kind == netclock.PeerMessage && (len(p.events) >= maxMessages || p.bytes > maxBytes) {
		return netclock.ErrQueueFull
	}
	p.events = append(p.events, e)
	p.bytes += len(e.Data)
	return nil
}

func (p *port) message(data []byte, reliable bool) error {
	return p.push(netclock.LinkEvent{Kind: netclock.PeerMessage, Peer: p.from, Data: slices.Clone(data), Reliable: reliable})
}

func (p *port) datagram(channel netclock.Channel, data []byte) error {
	if receive := p.receive.Load(); receive != nil {
		(*receive)(p.from, channel, data)
	}
	return nil
}

func (p *port) poll() (e netclock.LinkEvent, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.events) == 0 {
		return e, false
	}
	e = p.events[0]
	p.events[0] = netclock.LinkEvent{}
	p.events = p.events[1:]
	p.bytes -= len(e.Data)
	return e, true
}

func (p *port) flow() netclock.Flow {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.events) > maxFlowing {
		return netclock.Flow{Waiting: p.bytes}
	}
	return netclock.Flow{}
}
