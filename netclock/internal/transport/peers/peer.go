package peers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// byeWait is how long a bye, and the messages before it, may take to be confirmed.
	byeWait = 800 * time.Millisecond
	// answerWait is how long the answer to a bye has, before the close confirms it instead.
	answerWait = 400 * time.Millisecond
)

// A peer is one session, from its hello to its end.
type peer struct {
	node    *node
	session Session
	id      netclock.PeerID
	out     outbox
	box     mailbox
	addr    net.Addr
	meter   *meter
	// On a host: whether its address stands for many, and how to give back its place among that address's.
	sharesAddr bool
	freePlace  func()

	incoming         incomingTransfers
	theirMaxTransfer int

	datagramsIn, reliableIn, malformed atomic.Uint64
	// Only the stream's reader uses these two.
	discarded bool   // a message came after our bye
	confirmed uint64 // how many of our messages the other end's bye says were delivered

	delivering sync.Mutex // a datagram

	ending sync.Once
	over   chan struct{} // closed once reason is set; nothing more is delivered
	reason error
	cutOff *time.Timer
	// done is closed after the left event is queued. From then on, undelivered is safe to read.
	done        chan struct{}
	undelivered bool
}

func (n *node) newPeer(session Session) *peer {
	p := &peer{node: n, session: session, over: make(chan struct{}), done: make(chan struct{})}
	p.box.room = make(chan struct{}, 1)
	p.out.init(session, &n.running, &n.bytesOut)
	return p
}

// dismiss ends the session politely: the queued messages and the reason go
// first, and the other end confirms them by closing.
func (p *peer) dismiss(reason Reason) {
	p.ending.Do(func() {
		p.reason = reason
		_ = p.out.frame(frameBye, bye{reason, p.reliableIn.Load()}.encode()) // cannot fail: only a bye or the end shuts the outbox
		p.cutOff = time.AfterFunc(byeWait, func() { p.session.Close(reason) })
		close(p.over)
	})
}

// end notes why the session is over, unless that is known already.
func (p *peer) end(reason error) {
	p.ending.Do(func() {
		p.reason = reason
		close(p.over)
	})
}

// abort ends the session at once. The reason travels with the close.
func (p *peer) abort(reason Reason) {
	p.end(reason)
	p.session.Close(reason)
}

func (p *peer) counters() netclock.PeerCounters {
	c := netclock.PeerCounters{
		ID: p.id, Addr: fmt.Sprint(p.addr),
		DatagramsIn: p.datagramsIn.Load(), ReliableIn: p.reliableIn.Load(), Malformed: p.malformed.Load(),
	}
	p.out.mu.Lock()
	c.DatagramsOut, c.ReliableOut, c.Dropped, c.QueuedOut = p.out.datagramsOut, p.out.reliableOut, p.out.dropped, p.out.queued
	p.out.mu.Unlock()
	p.node.inbox.mu.Lock()
	c.Dropped, c.QueuedIn = c.Dropped+p.box.dropped, p.box.reliableBytes
	p.node.inbox.mu.Unlock()
	return c
}

func (p *peer) isOver() bool {
	select {
	case <-p.over:
		return true
	default:
		return false
	}
}

// read delivers all that the peer sends, until the session is over.
func (p *peer) read() {
	p.node.running.Go(func() { p.end(p.unannounced(p.readDatagrams())) })
	err := p.readStream()
	if err == nil && p.answerBye() {
		p.settle(Reason{Code: CodeFarewell})
	} else {
		p.finish(err)
	}
	p.delivering.Lock() // so that no datagram follows the left event
	defer p.delivering.Unlock()
}

// answerBye is false if our own bye has gone already. The answer goes by the stream, since nobody repeats a close that is lost.
func (p *peer) answerBye() bool {
	farewell := Reason{Code: CodeFarewell}
	if p.out.frame(frameBye, bye{farewell, p.reliableIn.Load()}.encode()) != nil {
		return false
	}
	p.node.running.Go(func() {
		cutOff := time.AfterFunc(answerWait, func() { p.session.Close(farewell) })
		defer cutOff.Stop()
		_, _ = io.CopyN(io.Discard, p.session, 1) // until the other end has read it, and closes
		p.session.Close(farewell)
	})
	return true
}

var errNoBye = NewReason(CodeProtocol, "the stream ended without a bye")

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// unannounced returns the reason for a session that has ended with no bye. A page that is reloaded ends its own so, and its player has not left.
func (p *peer) unannounced(err error) error {
	switch mayReturn := p.node.ID() == netclock.HostID || (p.node.outlasts != nil && p.node.outlasts()); {
	case mayReturn && (isEnd(err) || errors.Is(err, netclock.ErrClosed)):
		return NewReason(CodeTimeout, "it has gone without a goodbye")
	case isEnd(err):
		return errNoBye
	}
	return err
}

// finish closes a session whose stream ended with err, or with nil at the other end's bye.
func (p *peer) finish(err error) {
	closing := Reason{Code: CodeFarewell}
	if err != nil {
		p.end(p.unannounced(err))
		if isEnd(err) {
			err = errNoBye
		}
		closing = ReasonFor(err, CodeProtocol)
	} else if p.discarded { // both ends said bye at once, and CodeFarewell would claim that every message was delivered
		closing = ReasonFor(p.reason, CodeClosed)
	}
	p.session.Close(closing)
	if p.cutOff != nil {
		p.cutOff.Stop()
	}
	p.settle(err)
}

// settle fails what was still on its way.
func (p *peer) settle(err error) {
	p.incoming.abandon(netclock.ErrUndelivered)
	reason, _ := errors.AsType[Reason](err)
	p.undelivered = p.out.close() > p.confirmed && reason.Code != CodeFarewell
}

func (p *peer) readStream() error {
	for {
		if !p.isOver() {
			p.meter.frame()
		}
		kind, payload, err := readFrame(p.session, netclock.MaxReliableSize)
		switch p.node.bytesIn.Add(uint64(len(payload))); {
		case err != nil:
			return err
		case kind == frameBye:
			theirs := decodeBye(payload)
			p.confirmed = theirs.taken
			p.end(theirs.reason)
			return nil
		case kind == frameMessage:
			p.deliver(payload, false)
		case kind == frameNote && p.node.onNote != nil && !p.isOver():
			p.node.onNote(p.id, payload)
		case kind == frameChunk && !p.isOver():
			if err := p.receiveChunk(payload); err != nil {
				return err
			}
		case kind == frameReceipt:
			if r, ok := decodeReceipt(payload); ok {
				p.out.receive(r)
			}
		}
	}
}

// deliver may wait for room. The stream then goes unread, and flow control pushes back on the sender.
func (p *peer) deliver(message []byte, isTransfer bool) (delivered bool) {
	for !p.isOver() {
		if p.node.inbox.reliable(p.id, &p.box, message, isTransfer) {
			if !isTransfer {
				p.reliableIn.Add(1)
			}
			return true
		}
		select {
		case <-p.box.room:
		case <-p.over:
		}
	}
	p.discarded = p.discarded || !isTransfer
	return false
}

func (p *peer) readDatagrams() error {
	for {
		data, err := p.session.ReceiveDatagram(context.Background())
		if err != nil {
			return err
		}
		if err := p.meter.datagram(data); err != nil {
			p.dismiss(ReasonFor(err, CodeLimit))
		}
		p.datagramsIn.Add(1)
		p.node.bytesIn.Add(uint64(len(data)))
		p.deliverDatagram(data)
	}
}

func (p *peer) deliverDatagram(data []byte) {
	p.delivering.Lock()
	defer p.delivering.Unlock()
	switch {
	case p.isOver():
	case len(data) == 0 || len(data) > 1+netclock.MaxDatagramSize || int(data[0]) >= channels:
		p.malformed.Add(1)
	case netclock.Channel(data[0]) == netclock.GameChannel:
		p.node.inbox.unreliable(p.id, &p.box, data[1:])
	default:
		if receive := p.node.receiver.Load(); receive != nil {
			(*receive)(p.id, netclock.Channel(data[0]), data[1:])
		}
	}
}
