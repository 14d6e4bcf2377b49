package netsim

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

const (
	chunkSize = 1100
	// window is how many unread bytes a stream holds before its writer waits.
	window = 256 << 10
	// receiveQueue is how many unread datagrams a session holds, as in quic-go.
	receiveQueue = 128
	// Close sends its reason closeCopies times, since any copy may be lost.
	closeCopies = 4
)

// A session is one end of an in-memory connection. Both ends share one lock.
type session struct {
	changed   *sync.Cond
	other     *session
	out, in   *lane
	timeout   time.Duration
	datagrams chan []byte
	closed    chan struct{}

	err                 error
	lastHeard, lastSent time.Time
	watchdog            *time.Timer
	written, assembled  int            // stream offsets, outgoing and incoming
	early               map[int][]byte // chunks waiting for an earlier one, by offset
	readable            bytes.Buffer
}

func newSessions(path *Path, timeout time.Duration) (client, host *session) {
	changed := sync.NewCond(&sync.Mutex{})
	changed.L.Lock()
	defer changed.L.Unlock()
	end := func(out, in *lane) *session {
		s := &session{
			changed: changed, out: out, in: in, timeout: timeout, lastHeard: time.Now(), early: map[int][]byte{},
			datagrams: make(chan []byte, receiveQueue), closed: make(chan struct{}),
		}
		s.watchdog = time.AfterFunc(timeout/20, s.watch)
		return s
	}
	client, host = end(&path.up, &path.down), end(&path.down, &path.up)
	client.other, host.other = host, client
	return client, host
}

// transmit runs arrive under the lock once the packet reaches the other end.
func (s *session) transmit(size int, arrive func(to *session)) bool {
	s.lastSent = time.Now()
	return s.out.send(size, func() {
		s.changed.L.Lock()
		defer s.changed.L.Unlock()
		s.other.lastHeard = time.Now()
		arrive(s.other)
	})
}

// watch keeps a quiet connection alive, and ends a dead one.
func (s *session) watch() {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	if s.err != nil {
		return
	}
	if time.Since(s.lastHeard) >= s.timeout {
		s.fail(peers.Reason{Code: peers.CodeTimeout})
		return
	}
	if time.Since(s.lastSent) >= s.timeout/10 {
		s.transmit(0, func(*session) {})
	}
	s.watchdog.Reset(s.timeout / 20)
}

func (s *session) fail(err error) {
	if s.err == nil {
		s.err = err
		s.watchdog.Stop()
		close(s.closed)
		s.changed.Broadcast()
	}
}

func (s *session) Close(reason peers.Reason) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	for i := 0; i < closeCopies && s.err == nil; i++ {
		s.transmit(len(reason.Detail), func(to *session) { to.fail(reason) })
	}
	s.fail(reason)
}

func (s *session) SendDatagram(data []byte) error {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	if s.err == nil {
		data = slices.Clone(data)
		s.transmit(len(data), func(to *session) {
			select {
			case to.datagrams <- slices.Clone(data): // a duplicate must not share its bytes
			default:
			}
		})
	}
	return s.err
}

func (s *session) ReceiveDatagram(ctx context.Context) ([]byte, error) {
	select {
	case data := <-s.datagrams:
		return data, nil
	case <-s.closed:
		return nil, s.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *session) Write(data []byte) (n int, err error) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	for chunk := range slices.Chunk(data, chunkSize) {
		for s.err == nil && s.written-(s.other.assembled-s.other.readable.Len()) >= window {
			s.changed.Wait()
		}
		if s.err != nil {
			return n, s.err
		}
		s.sendChunk(s.written, slices.Clone(chunk))
		s.written += len(chunk)
		n += len(chunk)
	}
	return n, nil
}

// sendChunk repeats a lost chunk after a round trip, as a protocol with acknowledgements would.
func (s *session) sendChunk(offset int, chunk []byte) {
	if s.err != nil || s.transmit(len(chunk), func(to *session) { to.assemble(offset, chunk) }) {
		return
	}
	time.AfterFunc(s.out.typicalDelay()+s.in.typicalDelay()+25*time.Millisecond, func() {
		s.changed.L.Lock()
		defer s.changed.L.Unlock()
		s.sendChunk(offset, chunk)
	})
}

func (s *session) assemble(offset int, chunk []byte) {
	if offset >= s.assembled {
		s.early[offset] = chunk
	}
	for next := s.early[s.assembled]; next != nil; next = s.early[s.assembled] {
		delete(s.early, s.assembled)
		s.assembled += len(next)
		s.readable.Write(next)
	}
	s.changed.Broadcast()
}

func (s *session) Read(buffer []byte) (int, error) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	for s.err == nil && s.readable.Len() == 0 {
		s.changed.Wait()
	}
	if s.err != nil {
		return 0, s.err
	}
	s.changed.Broadcast() // the writer may be waiting for room
	return s.readable.Read(buffer)
}
