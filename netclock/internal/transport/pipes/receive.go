package pipes

import (
	"io"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// Messages that bring nothing, such as probes and unknown kinds, are not seen by a host's meter. An honest
// peer sends at most twenty a second.
const idleRate, idleBurst = 200, 2000

var (
	errIdleFlood = peers.NewReason(peers.CodeLimit, "too many messages that carry nothing")
	errNoCredit  = peers.NewReason(peers.CodeLimit, "more stream data than was granted")
)

// receive reads a pipe until it fails or brings a close. It never waits for the game, so pongs are not read late.
// After the session's end it reads on, since closing a TCP socket with unread data can destroy our close.
func (s *session) receive(l *lane) error {
	for {
		data, err := l.pipe.Receive()
		if err != nil {
			return err
		}
		m, err := decode(data)
		if err == nil && m.kind == kindClose && l == s.stream {
			s.mu.Lock()
			s.closedByPeer = true
			s.mu.Unlock()
			s.end(m.reason())
			return io.EOF
		}
		if err == nil && s.err() == nil {
			err = s.handle(l, m)
		}
		if err != nil {
			s.end(peers.ReasonFor(err, peers.CodeProtocol))
		}
	}
}

func (s *session) handle(l *lane, m message) error {
	s.mu.Lock()
	if s.heardAt = time.Now(); m.mark != 0 {
		l.ack = m.mark
		l.ready.Signal()
	}
	s.mu.Unlock()
	useful := false
	switch {
	case m.kind == kindDatagram:
		useful = s.takeDatagram(m.payload)
	case m.kind == kindAck:
		useful = s.takeAck(l, m.number())
	case m.kind == kindStream && l == s.stream:
		return s.takePiece(m.payload)
	case m.kind == kindCredit && l == s.stream:
		return s.takeCredit(m.number())
	}
	if !useful && !s.idleMessages.Allow() {
		return errIdleFlood
	}
	return nil
}

func (s *session) takeAck(l *lane, mark uint32) (awaited bool) {
	s.mu.Lock()
	awaited = l.window.acknowledge(time.Now(), mark)
	if awaited && l == s.stream {
		s.silentChecks = 0
		s.writable.Broadcast()
	}
	if l.window.needsMark() {
		l.probe()
	}
	onRoom := s.onRoom
	s.mu.Unlock()
	if awaited {
		onRoom()
	}
	return awaited
}
