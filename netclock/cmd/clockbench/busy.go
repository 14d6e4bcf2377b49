package main

import (
	"context"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

const (
	levelSize = 5 << 20
	// A small reliable message is of noteSize bytes, and goes every noteEvery ticks.
	noteSize, noteEvery = 16, 6
)

// A busyMatch is a match whose game sends what an offer says, beside its clock and its inputs.
type busyMatch struct {
	offer
	length time.Duration // after the warm-up
	notes  bool          // the host sends small reliable messages too
	level  bool          // and one level after another
}

func (m busyMatch) score(r *bench.Run, connect transport) trafficScore {
	return scoreTraffic(onPairs(r, connect, m.link(), m.play), m.length)
}

func (m busyMatch) play(p pair) (o outcome) {
	start, id := time.Now(), p.client.ID()
	hostEnd := &tap{Conn: p.host, take: func(e netclock.LinkEvent) { o.up.take(e.Data, start, m.offer) }}
	clientEnd := &tap{Conn: p.client, take: func(e netclock.LinkEvent) {
		switch {
		case e.Transfer:
		case e.Reliable:
			o.notes.take(e.Data, start, m.offer)
		default:
			o.down.take(e.Data, start, m.offer)
		}
	}}
	both := pair{host: hostEnd, client: clientEnd}.startPrediction(tickRate, nil)
	defer both.host.Stop()
	defer both.client.Stop()
	sendDown := m.sender(downOnly, start, func(message []byte) error { return p.host.Send(id, message) })
	sendUp := m.sender(upOnly, start, func(message []byte) error { return p.client.Send(netclock.HostID, message) })
	both.host.OnTick(func(s netclock.Step) {
		if sendDown(); m.notes && s.Tick%noteEvery == 0 {
			_ = p.host.SendReliable(id, stamped(make([]byte, noteSize), start)) // a failure counts as a lost message
		}
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = both.host.Run(ctx) }) // ends with ctx
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			hostEnd.drain()
			clientEnd.drain()
		}
	})
	if m.level {
		running.Go(func() { o.levels.bytes = sendLevels(ctx, p.host.(netclock.Transferrer), id) })
	}
	clientFrames(p.seed, warmUp+m.length, func(elapsed time.Duration) {
		both.client.Advance()
		if sendUp(); elapsed >= warmUp {
			o.clockErrors.Add(bench.Millis((both.client.TimeIn(0) - elapsed).Abs()))
		}
	})
	cancel()
	running.Wait()
	o.missing = *both.late
	return o
}

// sendLevels keeps a level in transfer from the end of the warm-up until ctx ends, and returns the bytes that arrived.
func sendLevels(ctx context.Context, host netclock.Transferrer, to netclock.PeerID) (bytes float64) {
	time.Sleep(warmUp)
	for level := make([]byte, levelSize); ctx.Err() == nil; {
		transfer := bench.Get(host.Transfer(to, level))
		select {
		case <-transfer.Done():
		case <-ctx.Done():
		}
		arrived, _ := transfer.Progress()
		bytes += float64(arrived)
	}
	return bytes
}

// A tap takes a link's messages as they arrive, and leaves its other events to the clock.
// A clock would hold each message until the next frame, which is no fault of the link.
type tap struct {
	netclock.Conn
	take func(netclock.LinkEvent)

	mu     sync.Mutex
	others []netclock.LinkEvent
}

func (t *tap) drain() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for e, ok := t.Conn.Poll(); ok; e, ok = t.Conn.Poll() {
		if e.Kind == netclock.PeerMessage {
			t.take(e)
		} else {
			t.others = append(t.others, e)
		}
	}
}

func (t *tap) Poll() (e netclock.LinkEvent, ok bool) {
	t.drain()
	t.mu.Lock()
	defer t.mu.Unlock()
	if ok = len(t.others) > 0; ok {
		e, t.others = t.others[0], t.others[1:]
	}
	return e, ok
}
