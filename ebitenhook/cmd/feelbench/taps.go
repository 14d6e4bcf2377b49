package main

import (
	"bytes"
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
			if tick, ok := c.ticks.take(bundle.Data, true); ok {
				c.log.noteDelivery(int(tick), bundle.at)
			}
		}
		c.bundles = nil
		return netclock.LinkEvent{}, false
	}
	event := c.waiting[0]
	c.waiting = c.waiting[1:]
	if tick, ok := c.ticks.take(event.Data, false); ok {
		c.log.noteDelivery(int(tick), event.at)
	} else if s, ok := decodeSnapshot(event.Data); ok && !event.Reliable {
		c.log.noteDelivery(int(s.Tick), event.at)
	}
	return event.LinkEvent, true
}
