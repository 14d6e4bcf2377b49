package peers

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// A brimmingSession takes each datagram at once. Like quic-go with a queue that is
// neither full nor empty, it moves its stream only after a time with no datagram.
type brimmingSession struct {
	Session
	quiet time.Duration

	lastDatagram, written, datagrams atomic.Int64
}

func (s *brimmingSession) SendDatagram([]byte) error {
	s.lastDatagram.Store(time.Now().UnixNano())
	s.datagrams.Add(1)
	return nil
}

func (s *brimmingSession) Write(data []byte) (int, error) {
	time.Sleep(30 * time.Millisecond)
	for time.Since(time.Unix(0, s.lastDatagram.Load())) < s.quiet {
		time.Sleep(time.Millisecond)
	}
	s.written.Add(int64(len(data)))
	return len(data), nil
}

// play sends a reliable byte and a large datagram every 10 ms, and calls sent after each.
func (s *brimmingSession) play(t *testing.T, frames int64, sent func(frame int64)) {
	var running sync.WaitGroup
	var o outbox
	o.init(s, &running)
	for frame := range frames {
		if err := errors.Join(o.frame(frameMessage, []byte{0}), o.datagram(netclock.GameChannel, make([]byte, 1100))); err != nil {
			t.Error(err)
		}
		synctest.Wait()
		sent(frame + 1)
		time.Sleep(10 * time.Millisecond)
	}
	running.Wait()
}

func TestAStreamMovesThoughNoDatagramEverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, written := &brimmingSession{quiet: 100 * time.Millisecond}, int64(0)
		s.play(t, 1000, func(frame int64) {
			if frame%200 != 0 {
				return
			}
			if s.written.Load() == written {
				t.Errorf("nothing was written in the two seconds before frame %d", frame)
			}
			written = s.written.Load()
		})
	})
}

func TestOnASoundLinkChecksDelayNothingAndCostLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, late := &brimmingSession{}, 0
		s.play(t, 1000, func(frame int64) {
			if s.datagrams.Load() != frame {
				late++
			}
		})
		if padding := s.written.Load() - 1000*(frameHeader+1); late > 0 || padding > 10*(frameHeader+streamTurn) {
			t.Errorf("in ten seconds, %d datagrams waited and %d bytes were padding", late, padding)
		}
	})
}
