// Package spool is the part of the driver that writes a recording, so that a slow disk holds up no match.
package spool

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// maxWaiting writes, and maxWaitingBytes of them, may wait for a slow disk.
	maxWaiting, maxWaitingBytes = 1024, 128 << 20
	// Close waits for at most closePatience.
	closePatience = 10 * time.Second
)

var errSlow = fmt.Errorf("%w: the disk is too slow for the recording", netclock.ErrQueueFull)

// A Spool is a replay.Tape that writes on a goroutine of its own, so that no call but Close waits. Any goroutine may use it.
type Spool struct {
	queue   chan []byte
	done    chan struct{}
	onError func(error)

	mu         sync.Mutex
	ended      bool
	err        error
	unsent     int
	held       []byte
	encodeHeld func([]byte) []byte
}

// New starts one. onError gets the error that ends it, on any goroutine.
func New(write func([]byte) error, onError func(error)) *Spool {
	s := &Spool{queue: make(chan []byte, maxWaiting), done: make(chan struct{}), onError: onError}
	go s.run(write)
	return s
}

func (s *Spool) run(write func([]byte) error) {
	defer close(s.done)
	for data := range s.queue {
		err := write(data)
		s.mu.Lock()
		s.unsent -= len(data)
		s.mu.Unlock()
		if err != nil {
			s.End(err)
			return
		}
	}
}

// Write implements replay.Tape.
func (s *Spool) Write(data []byte) {
	s.mu.Lock()
	s.held = nil
	err := s.enqueue(data)
	s.mu.Unlock()
	if err != nil {
		s.End(err)
	}
}

func (s *Spool) enqueue(data []byte) error {
	switch {
	case s.ended:
	case len(s.queue) == maxWaiting || s.unsent+len(data) > maxWaitingBytes:
		return errSlow
	default:
		s.unsent += len(data)
		s.queue <- data
	}
	return nil
}

// Hold implements replay.Tape.
func (s *Spool) Hold(data []byte, encode func([]byte) []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held, s.encodeHeld = data, encode
}

// End ends the file after what it holds. err may be nil.
func (s *Spool) End(err error) {
	s.mu.Lock()
	if s.held != nil {
		err, s.held = cmp.Or(err, s.enqueue(s.encodeHeld(s.held))), nil
	}
	if !s.ended {
		s.ended = true
		close(s.queue)
	}
	isFirst := err != nil && s.err == nil
	s.err = cmp.Or(s.err, err)
	s.mu.Unlock()
	if isFirst {
		s.onError(err)
	}
}

// Ended reports whether it takes no more, and why.
func (s *Spool) Ended() (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended, s.err
}

// Close ends the file, and waits until it is written.
func (s *Spool) Close() error {
	s.End(nil)
	var late error
	select {
	case <-s.done:
	case <-time.After(closePatience):
		late = errSlow
	}
	_, err := s.Ended()
	return cmp.Or(err, late)
}
