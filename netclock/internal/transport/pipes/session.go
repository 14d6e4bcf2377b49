package pipes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

const (
	// linger is how long the pipes stay open for the other end to read why the session is over.
	// With closeSlack and the wait for a bye, it keeps a Conn's Close under a second.
	linger, closeSlack = 140 * time.Millisecond, 20 * time.Millisecond
	// A session checks for silence checksPerTimeout times in a timeout, and often enough for any proxy.
	checksPerTimeout, longestCheck = 8, 5 * time.Second
)

// A session is a peers.Session and a peers.Windowed on one or two pipes. Any goroutine may use it.
type session struct {
	ctx    context.Context // its cause is the Reason why the session ended
	cancel context.CancelCauseFunc
	gone   chan struct{} // closed once the pipes are, and their goroutines have returned

	arrived      chan []byte // datagrams
	hasReader    atomic.Bool // of datagrams
	idleMessages *rate.Limiter

	mu sync.Mutex
	// With one pipe, both are the same lane.
	stream, datagrams *lane
	onRoom            func()
	lossTimer         *time.Timer // nil with one pipe
	silentChecks      int         // since the last acknowledgement on the reliable pipe
	closedByPeer      bool
	heardAt, askedAt  time.Time

	readable, writable sync.Cond
	unread             bytes.Buffer
	ungranted          int // read, and not yet granted again
	mayReceive         int
	maySend            int
	pieceWaits         bool // in the stream's lane
}

// NewSession starts a session, which owns the pipes. unreliable may be nil, and a timeout of 0 means the default.
func NewSession(reliable, unreliable Pipe, timeout time.Duration) peers.Watched {
	return newSession(reliable, unreliable, timeout)
}

func newSession(reliable, unreliable Pipe, timeout time.Duration) *session {
	s := &session{
		gone: make(chan struct{}), arrived: make(chan []byte, receiveQueue), idleMessages: rate.NewLimiter(idleRate, idleBurst),
		onRoom: func() {}, mayReceive: streamCredit, maySend: streamCredit, heardAt: time.Now(),
	}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.readable.L = &s.mu
	s.writable.L = &s.mu
	s.stream = newLane(reliable, &s.mu)
	s.datagrams = s.stream
	if unreliable != nil {
		s.datagrams = newLane(unreliable, &s.mu)
		s.lossTimer = time.AfterFunc(lossSlack, s.probeLoss)
	}
	go s.run(cmp.Or(timeout, defaultTimeout))
	return s
}

// run is the session's life, from starting its goroutines to closing its pipes.
func (s *session) run(timeout time.Duration) {
	defer close(s.gone)
	var running sync.WaitGroup
	sent, received := make(chan struct{}), make(chan struct{})
	running.Go(func() {
		defer close(sent)
		s.send(s.stream)
		s.sendClose()
	})
	running.Go(func() {
		err := s.receive(s.stream)
		s.end(lost(err))
		if !errors.Is(err, netclock.ErrLimit) { // a pipe that refused a message can still carry the reason
			close(received)
		}
	})
	if s.datagrams != s.stream {
		running.Go(func() { s.send(s.datagrams) })
		running.Go(func() { s.endSoon(s.receive(s.datagrams)) })
	}
	s.watch(timeout)

	lingering, cancel := context.WithTimeout(context.Background(), linger)
	defer cancel()
	for _, done := range []chan struct{}{sent, received} {
		select {
		case <-done:
		case <-lingering.Done():
		}
	}
	// Nothing is left to do about an error from Close.
	if s.datagrams != s.stream {
		s.lossTimer.Stop()
		running.Go(func() { _ = s.datagrams.pipe.Close() })
	}
	_ = s.stream.pipe.Close()
	running.Wait()
}

// watch keeps a quiet session alive and ends a dead one, and returns when it has ended. It waits for
// acknowledgements and not for just any message, so a peer that talks and never reads is dead too.
// It counts checks and not time, since a hidden browser tab runs them late.
func (s *session) watch(timeout time.Duration) {
	interval := min(timeout/checksPerTimeout, longestCheck)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
		}
		s.mu.Lock()
		s.silentChecks++
		silence := time.Duration(s.silentChecks-1) * interval
		if silence > 0 {
			s.stream.probe()
		}
		s.mu.Unlock()
		if silence >= timeout {
			s.end(peers.NewReason(peers.CodeTimeout, "no answer from the other end"))
		}
	}
}

// Gone implements peers.Watched.
func (s *session) Gone() <-chan struct{} { return s.gone }

// Silence implements peers.Watched.
func (s *session) Silence() time.Duration {
	const askAfter = 400 * time.Millisecond
	s.mu.Lock()
	defer s.mu.Unlock()
	silence := time.Since(s.heardAt)
	if silence > askAfter && time.Since(s.askedAt) > askAfter/2 {
		s.askedAt = time.Now()
		s.datagrams.probe()
	}
	return silence
}

// send feeds a pipe until the session ends.
func (s *session) send(l *lane) {
	for data := s.awaitNext(l); data != nil; data = s.awaitNext(l) {
		if err := l.pipe.Send(data); err != nil {
			s.endSoon(err)
		}
		if l != s.stream {
			s.mu.Lock()
			onRoom := s.onRoom
			s.mu.Unlock()
			onRoom()
		}
	}
}

func (s *session) awaitNext(l *lane) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err() == nil {
		data := l.next(time.Now())
		if data == nil {
			l.ready.Wait()
			continue
		}
		if kind(data[0]) == kindStream {
			s.pieceWaits = false
			s.writable.Broadcast()
		}
		if l != s.stream && kind(data[0]) != kindAck {
			s.lossTimer.Reset(2*max(l.window.trip, s.stream.window.trip) + lossSlack)
		}
		return data
	}
	return nil
}

func (s *session) sendClose() {
	s.mu.Lock()
	closedByPeer := s.closedByPeer
	s.mu.Unlock()
	if !closedByPeer {
		reason, _ := errors.AsType[peers.Reason](s.err())
		_ = s.stream.pipe.Send(encodeClose(reason)) // if it fails, the other end sees the pipe break
	}
}

func (s *session) err() error { return context.Cause(s.ctx) }

// lost explains a pipe's error. Most count as a timeout, after which a client may reconnect.
func lost(err error) peers.Reason {
	reason := peers.ReasonFor(err, peers.CodeTimeout)
	if reason.Code == peers.CodeTimeout {
		return peers.NewReason(peers.CodeTimeout, "the connection was lost: "+reason.Detail)
	}
	return reason
}

// endSoon ends the session for a pipe's error, unless the other end's reason is about to arrive on the reliable pipe.
func (s *session) endSoon(err error) {
	select {
	case <-s.ctx.Done():
	case <-time.After(linger):
		s.end(lost(err))
	}
}

// end wakes all that wait. Only the first call counts.
func (s *session) end(reason peers.Reason) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel(reason)
	s.readable.Broadcast()
	s.writable.Broadcast()
	s.stream.ready.Signal()
	s.datagrams.ready.Signal()
}

// Close implements peers.Session. It waits briefly for the pipes to close, so that a program may exit after it.
func (s *session) Close(reason peers.Reason) {
	s.end(reason)
	select {
	case <-s.gone:
	case <-time.After(linger + closeSlack):
	}
}
