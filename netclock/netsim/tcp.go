package netsim

import (
	"bytes"
	"io"
	"net"
	"sync"
)

const (
	// segmentSize is the most data in a segment, and tcpExtra what its header has beyond UDP's.
	segmentSize, tcpExtra = 1400, 24
	// tcpBuffer is how many bytes may be written and not yet read before a writer waits.
	tcpBuffer = 256 << 10
)

// TCP returns the two ends of a model of a TCP connection over the path, already open. Bytes arrive
// in order, so a lost segment holds up all behind it until it has been repeated. Package tcpsim makes
// a link of it. Any goroutine may use either end. The path's MTU must be 0, or at least 1424.
//
// It has selective acknowledgements, loss detection by time, tail probes, timeouts that double, and Reno's
// window. It leaves out the handshake, TLS, delayed acknowledgements, Nagle's algorithm, pacing and CUBIC or BBR.
func (p *Path) TCP() (client, host io.ReadWriteCloser) {
	changed := sync.NewCond(&sync.Mutex{})
	c, h := newTCPEnd(changed, &p.up), newTCPEnd(changed, &p.down)
	c.other, h.other = h, c
	return c, h
}

// A tcpEnd is one end of a connection. Both ends share one lock.
type tcpEnd struct {
	changed *sync.Cond
	other   *tcpEnd
	out     *lane
	sender  tcpSender

	written, read int
	closed        bool
	next          int              // the number of the segment that is awaited
	early         map[int]*segment // those that wait for it
	readable      bytes.Buffer
	ended         bool // the other end's last segment is in
}

func newTCPEnd(changed *sync.Cond, out *lane) *tcpEnd {
	e := &tcpEnd{changed: changed, out: out, early: map[int]*segment{}}
	e.sender = tcpSender{lock: changed.L, transmit: e.transmit, window: firstTCPWindow}
	return e
}

func (e *tcpEnd) transmit(s *segment) {
	sent := s.sent
	e.out.send(len(s.data)+tcpExtra, func() {
		e.changed.L.Lock()
		defer e.changed.L.Unlock()
		e.other.assemble(s)
		ack := tcpAck{next: e.other.next, segment: s, sent: sent}
		e.other.out.send(tcpExtra, func() {
			e.changed.L.Lock()
			defer e.changed.L.Unlock()
			e.sender.acknowledge(ack)
		})
	})
}

func (e *tcpEnd) assemble(s *segment) {
	s.arrived = true
	if s.number >= e.next {
		e.early[s.number] = s
	}
	for s := e.early[e.next]; s != nil; s = e.early[e.next] {
		delete(e.early, e.next)
		e.next++
		e.ended = s.isLast()
		if !e.closed {
			e.readable.Write(s.data)
		}
	}
	e.changed.Broadcast()
}

func (e *tcpEnd) Write(data []byte) (n int, err error) {
	e.changed.L.Lock()
	defer e.changed.L.Unlock()
	for n < len(data) {
		room := tcpBuffer - (e.written - e.other.read)
		switch {
		case e.closed:
			return n, net.ErrClosed
		case e.ended:
			return n, io.ErrClosedPipe
		case room == 0:
			e.changed.Wait()
			continue
		}
		size := min(room, len(data)-n)
		e.sender.write(data[n : n+size])
		e.written += size
		n += size
	}
	return n, nil
}

func (e *tcpEnd) Read(buffer []byte) (int, error) {
	e.changed.L.Lock()
	defer e.changed.L.Unlock()
	for !e.closed && !e.ended && e.readable.Len() == 0 {
		e.changed.Wait()
	}
	if e.closed {
		return 0, net.ErrClosed
	}
	n, err := e.readable.Read(buffer) // io.EOF once the other end has closed
	e.read += n
	e.changed.Broadcast() // the writer may be waiting for room
	return n, err
}

// Close returns at once. What has been written still goes.
func (e *tcpEnd) Close() error {
	e.changed.L.Lock()
	defer e.changed.L.Unlock()
	if !e.closed {
		e.closed = true
		e.sender.finish()
		e.changed.Broadcast()
	}
	return nil
}
