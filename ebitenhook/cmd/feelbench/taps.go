package main

import (
	"bytes"
	"encoding/binary"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// An inputID names one reading of one client.
type inputID struct {
	peer   netclock.PeerID
	serial uint32
}

// A tappedHost notes when each input first arrives.
type tappedHost struct {
	hostLink
	stopwatch

	mu       sync.Mutex
	arrivals map[inputID]time.Duration
}

func (h *tappedHost) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (detach func(), err error) {
	return h.hostLink.Attach(func(from netclock.PeerID, channel netclock.Channel, data []byte) {
		if channel == netclock.PredictChannel {
			h.noteInputs(from, data)
		}
		receive(from, channel, data)
	})
}

func (h *tappedHost) noteInputs(from netclock.PeerID, data []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for {
		i := bytes.Index(data, []byte(inputMark))
		var in input
		if i < 0 || len(data) < i+inputSize || in.UnmarshalBinary(data[i:i+inputSize]) != nil {
			return
		}
		id := inputID{from, in.Serial}
		if _, seen := h.arrivals[id]; !seen {
			h.arrivals[id] = h.now()
		}
		data = data[i+inputSize:]
	}
}

// A tappedClient notes when each snapshot arrives, and when the game gets it.
// Messages carry no stamp, so it polls its link after every packet.
type tappedClient struct {
	netclock.Conn
	log *clientLog

	mu       sync.Mutex
	attached bool
	waiting  []stampedEvent
	bundles  []stampedEvent // of the prediction channel
	ticks    snapshotTicks
}

type stampedEvent struct {
	netclock.LinkEvent
	at time.Duration
}

func (c *tappedClient) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (detach func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attached, c.ticks = true, snapshotTicks{}
	return c.Conn.Attach(func(from netclock.PeerID, channel netclock.Channel, data []byte) {
		if receive(from, channel, data); channel == netclock.PredictChannel {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.bundles = append(c.bundles, stampedEvent{netclock.LinkEvent{Data: bytes.Clone(data)}, c.log.now()})
		}
	})
}

// afterPacket collects once the link has dealt with a packet: virtual time moves on only when all work is done.
func (c *tappedClient) afterPacket() { time.AfterFunc(time.Nanosecond, c.collect) }

func (c *tappedClient) collect() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.attached {
		event, ok := c.Conn.Poll()
		if !ok {
			return
		}
		c.waiting = append(c.waiting, stampedEvent{event, c.log.now()})
	}
}

func (c *tappedClient) Poll() (netclock.LinkEvent, bool) {
	c.collect()
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.waiting) == 0 {
		for _, bundle := range c.bundles {
			for rest := bundle.Data; bytes.HasPrefix(rest, []byte(netplayMark)); {
				length, size := binary.Uvarint(rest[1:])
				if tick, ok := c.ticks.take(rest[1+size:]); ok {
					c.log.noteDelivery(int(tick), bundle.at)
				}
				rest = rest[1+size+int(length):]
			}
		}
		c.bundles = nil
		return netclock.LinkEvent{}, false
	}
	event := c.waiting[0]
	c.waiting = c.waiting[1:]
	if bytes.HasPrefix(event.Data, []byte(netplayMark)) {
		if tick, ok := c.ticks.take(event.Data[markSize:]); ok {
			c.log.noteDelivery(int(tick), event.at)
		}
	} else if s, ok := decodeSnapshot(event.Data); ok && !event.Reliable {
		c.log.noteDelivery(int(s.Tick), event.at)
	}
	return event.LinkEvent, true
}

// snapshotTicks reads the ticks off netplay's snapshots, as docs/protocol.md lays them out. It has each one's by its number.
type snapshotTicks map[uint64]netclock.Tick

// netplayMark opens each of netplay's messages: one that goes alone has markSize bytes of it, and one in a datagram then has its length.
const netplayMark, markSize = "\xe7", 8

// take is given a message, from its kind on.
func (known snapshotTicks) take(data []byte) (tick netclock.Tick, ok bool) {
	const snapshotKind, matchSize = 7, 8
	r := bytes.NewBuffer(data)
	next := func() uint64 {
		n, _ := binary.ReadUvarint(r)
		return n
	}
	if next() != snapshotKind {
		return 0, false
	}
	number := next()
	tick = known[number-next()]
	r.Next(1) // the count of its pieces, which is 1
	if flags, _ := r.ReadByte(); flags&1 != 0 {
		tick = 0
		r.Next(matchSize)
	}
	known[number] = tick + netclock.Tick(next())
	return known[number], true
}
