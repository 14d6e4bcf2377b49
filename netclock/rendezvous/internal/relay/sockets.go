package relay

import (
	"bufio"
	"encoding/binary"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/pion/stun/v4"

	"github.com/ebitempo/ebitempo/netclock/internal/quota"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

const (
	// An answer is larger than its request, so an address gets requestBurst of them in requestRefill, lest a forger aim them at a victim.
	requestBurst, requestRefill = 1000, 10 * time.Second
	// A TCP connection ends when it has carried nothing for tcpIdle, or takes nothing for tcpStall.
	tcpIdle, tcpStall = idleLife + sweepGap, 10 * time.Second
	maxFrame          = 1600
	// errorPause keeps a socket that always fails from taking a processor.
	errorPause = 10 * time.Millisecond
)

// A socket limits the requests of each address. It also outlasts errors, at the first of which pion would stop serving.
type socket struct {
	net.PacketConn
	requests *quota.Rate
}

func newSocket(conn net.PacketConn) socket {
	return socket{conn, quota.NewRate(requestBurst, 0, requestRefill)}
}

func (s socket) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		n, from, err := s.PacketConn.ReadFrom(buffer)
		switch {
		case errors.Is(err, net.ErrClosed):
			return 0, nil, err
		case err != nil:
			time.Sleep(errorPause)
		case !isRequest(buffer[:n]) || s.requests.Spend(peers.IPOf(from), 1):
			return n, from, nil
		}
	}
}

func isRequest(packet []byte) bool {
	var kind stun.MessageType
	if !stun.IsMessage(packet) {
		return false
	}
	kind.ReadValue(uint16(packet[0])<<8 | uint16(packet[1]))
	return kind.Class == stun.ClassRequest
}

// A listener limits its connections, outlasts errors, and closes its connections with itself.
type listener struct {
	net.Listener
	places *quota.Places

	mu      sync.Mutex
	streams map[net.Conn]bool // nil once closed
}

func newListener(l net.Listener, places *quota.Places) *listener {
	return &listener{Listener: l, places: places, streams: map[net.Conn]bool{}}
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		} else if err != nil {
			time.Sleep(errorPause)
			continue
		}
		if s := l.admit(conn); s != nil {
			return s, nil
		}
		_ = conn.Close() // nothing was sent
	}
}

func (l *listener) admit(conn net.Conn) *stream {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.streams == nil {
		return nil
	}
	release, ok := l.places.Take(peers.IPOf(conn.RemoteAddr()))
	if !ok {
		return nil
	}
	l.streams[conn] = true
	return &stream{conn, bufio.NewReaderSize(conn, maxFrame), func() {
		release()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.streams, conn)
	}}
}

// Close takes one connection at a time, since thousands at once would need memory that a full relay lacks.
func (l *listener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.streams {
		_ = conn.Close() // its reader notices
	}
	l.streams = nil
	return l.Listener.Close()
}

var errLongFrame = errors.New("a frame that is longer than any packet")

// A stream is a TCP connection that cannot be held open for nothing.
type stream struct {
	net.Conn
	frames  *bufio.Reader
	release func()
}

// Read returns one whole frame. pion would gather up to 64 KB, with a deeper call for each byte that trickles in.
func (s *stream) Read(buffer []byte) (int, error) {
	_ = s.SetReadDeadline(time.Now().Add(tcpIdle)) // fails only once Read does
	header, err := s.frames.Peek(4)
	if err != nil {
		return 0, err
	}
	const stunHeader, channelHeader, firstChannel = 20, 4, 0x40
	size := int(binary.BigEndian.Uint16(header[2:]))
	if header[0] < firstChannel {
		size += stunHeader
	} else {
		size = channelHeader + (size+3)&^3
	}
	if size > maxFrame {
		return 0, errLongFrame
	}
	frame, err := s.frames.Peek(size)
	if err != nil {
		return 0, err
	}
	return s.frames.Discard(copy(buffer, frame))
}

func (s *stream) Write(data []byte) (int, error) {
	_ = s.SetWriteDeadline(time.Now().Add(tcpStall)) // fails only once Write does
	n, err := s.Conn.Write(data)
	if err != nil {
		_ = s.Conn.Close() // half a frame may have gone
	}
	return n, err
}

func (s *stream) Close() error {
	s.release()
	return s.Conn.Close()
}
