package pipes

import (
	"context"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// receiveQueue is how many datagrams wait for a peer to be admitted.
	receiveQueue = 32
	// An unreliable pipe that owes an acknowledgement is probed after two round trips and lossSlack of sending nothing.
	lossSlack = 50 * time.Millisecond
	// mostBacklog is what may wait for an unreliable pipe that blocks, as a browser's does after a loss. The rest waits where it can be dropped.
	mostBacklog = 1300
)

// SendDatagram implements peers.Session. It never blocks.
func (s *session) SendDatagram(data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.err(); err != nil {
		return err
	}
	l := s.datagrams
	if len(data) > 0 && netclock.Channel(data[0]) != netclock.GameChannel {
		l.pushUrgent(encode(kindDatagram, data))
	} else {
		l.push(&l.ordinary, encode(kindDatagram, data))
	}
	return nil
}

// ReceiveDatagram implements peers.Session. Once it has been called, it must be called until it fails.
func (s *session) ReceiveDatagram(ctx context.Context) ([]byte, error) {
	s.hasReader.Store(true)
	select {
	case data := <-s.arrived:
		return data, nil
	case <-s.ctx.Done():
		return nil, s.err()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// takeDatagram waits for the reader, which never blocks, so that a burst arrives whole and a flood is metered.
func (s *session) takeDatagram(data []byte) (taken bool) {
	data = slices.Clone(data)
	select {
	case s.arrived <- data:
		return true
	default:
	}
	if !s.hasReader.Load() {
		return false
	}
	select {
	case s.arrived <- data:
	case <-s.ctx.Done():
	}
	return true
}

// probeLoss frees a window that is filled by lost datagrams, which nothing else would acknowledge.
func (s *session) probeLoss() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.datagrams.window.marks) > 0 {
		s.datagrams.probe()
	}
}

// Room implements peers.Windowed.
func (s *session) Room() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.datagrams == s.stream || s.datagrams.waiting == 0 {
		return s.datagrams.room()
	}
	return min(s.datagrams.room(), mostBacklog-s.datagrams.waiting)
}

// OnRoom implements peers.Windowed.
func (s *session) OnRoom(call func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onRoom = call
}

// Capacity implements peers.Windowed.
func (s *session) Capacity() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.datagrams.window.capacity()
}
