package main

import (
	"context"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// A tap takes a link's messages as they arrive, and leaves its other events to the clock.
// A clock would hold each message until the next frame, which is no fault of the link.
type tap struct {
	netclock.Conn
	take func(netclock.LinkEvent)
	// takeInputs, if set, is told the size of each datagram of package predict, on the link's goroutine.
	takeInputs func(size int)

	mu     sync.Mutex
	others []netclock.LinkEvent
}

// pollTaps looks for messages every millisecond, until ctx ends.
func pollTaps(ctx context.Context, taps ...*tap) {
	for ctx.Err() == nil {
		time.Sleep(time.Millisecond)
		for _, t := range taps {
			t.mu.Lock()
			t.drain()
			t.mu.Unlock()
		}
	}
}

func (t *tap) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (detach func(), err error) {
	return t.Conn.Attach(func(from netclock.PeerID, channel netclock.Channel, data []byte) {
		if receive(from, channel, data); channel == netclock.PredictChannel && t.takeInputs != nil {
			t.takeInputs(len(data))
		}
	})
}

func (t *tap) drain() {
	for e, ok := t.Conn.Poll(); ok; e, ok = t.Conn.Poll() {
		if e.Kind == netclock.PeerMessage {
			t.take(e)
		} else {
			t.others = append(t.others, e)
		}
	}
}

func (t *tap) Poll() (netclock.LinkEvent, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drain()
	if len(t.others) == 0 {
		return netclock.LinkEvent{}, false
	}
	e := t.others[0]
	t.others = t.others[1:]
	return e, true
}
