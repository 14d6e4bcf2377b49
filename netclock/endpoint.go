package netclock

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/tracker"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// An endpoint is the part of a started clock that lives on the network's goroutines.
type endpoint struct {
	session *session
	link    Link
	host    *hostEnd // one of these two is set
	client  *clientEnd

	detach     func()
	wake, quit chan struct{}
	running    sync.WaitGroup
	// Nothing is published once closed is set, so a datagram still in flight changes nothing.
	publishing sync.Mutex
	closed     bool
	attached   atomic.Bool
}

// attach connects the session to a link, as its host or its client.
func (s *session) attach(link Link) error {
	if isNil(link) {
		return ErrNoLink
	}
	e := &endpoint{session: s, link: link, wake: make(chan struct{}, 1), quit: make(chan struct{})}
	var err error
	if e.detach, err = link.Attach(e.receive); err != nil {
		return err
	}
	var view tracker.View
	if s.end != nil {
		view = s.inherit()
	}
	s.end = e
	var work func() time.Duration
	if link.ID() == HostID {
		e.host = newHostEnd(e, view.Timeline)
		work = e.host.work
	} else {
		e.client = newClientEnd(e, view)
		work = e.client.work
	}
	e.attached.Store(true)
	if _, alone := link.(*offline); !alone {
		e.running.Go(func() { e.repeat(work) })
	}
	return nil
}

// repeat calls work whenever the wait that it returned is over, or on a wakeUp.
func (e *endpoint) repeat(work func() time.Duration) {
	timer := time.NewTimer(work())
	defer timer.Stop()
	for {
		select {
		case <-e.quit:
			return
		case <-e.wake:
		case <-timer.C:
		}
		timer.Reset(work())
	}
}

func (e *endpoint) wakeUp() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

func (e *endpoint) close() {
	e.detach()
	e.publishing.Lock()
	e.closed = true
	e.publishing.Unlock()
	close(e.quit)
	e.running.Wait()
}

func (e *endpoint) publish(view tracker.View) {
	e.publishing.Lock()
	defer e.publishing.Unlock()
	if !e.closed {
		e.session.view.Store(&view)
	}
}

func (e *endpoint) receive(from PeerID, channel Channel, data []byte) {
	if predictor := e.session.clock.predictor.Load(); channel == PredictChannel && predictor != nil {
		(*predictor)(from, data)
	}
	if channel != ClockChannel || !e.attached.Load() {
		return
	}
	now := e.session.clock.now() // first, since all that follows would count as delay
	m, err := wire.Decode(data)
	switch {
	case err != nil:
		e.session.dropped.Add(1)
	case e.host != nil:
		e.host.receive(now, from, &m)
		e.session.clock.alarm.ringIfDue(now) // last, since only the last goroutine woken goes next
	default:
		e.client.receive(now, &m)
	}
}

func (e *endpoint) send(to PeerID, m *wire.Message) {
	// A datagram that cannot be sent is one more lost; the link reports why through Poll.
	_ = e.link.SendDatagram(to, ClockChannel, m.Append(make([]byte, 0, 32)))
}
