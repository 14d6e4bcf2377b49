package rendezvous

import (
	"context"
	"net/netip"
	"time"

	"github.com/coder/websocket"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// sendWait is how long a message may wait for an end that does not read. A whole call fits into a socket's buffer, so there are no queues.
const sendWait = time.Second

// A line is one end's WebSocket. Any goroutine may send on it or close it.
type line struct {
	open   context.Context
	socket *websocket.Conn
	from   netip.Addr
	// These are set before any other goroutine knows of the line: the first two for a host, and reign for a caller.
	isBrowser, isRelayOnly bool
	reign                  signal.Reign
}

func newLine(open context.Context, socket *websocket.Conn, from netip.Addr) *line {
	socket.SetReadLimit(signal.MaxSize)
	return &line{open: open, socket: socket, from: from}
}

func (l *line) receive(wait time.Duration) (signal.Message, error) {
	ctx, cancel := context.WithTimeout(l.open, wait)
	defer cancel()
	_, data, err := l.socket.Read(ctx)
	if err != nil {
		return signal.Message{}, err
	}
	return signal.Decode(data)
}

// send drops a message that has grown too large on its way, since the receiver would end its connection for that.
func (l *line) send(m signal.Message) {
	ctx, cancel := context.WithTimeout(l.open, sendWait)
	defer cancel()
	if data := m.Encode(); len(data) <= signal.MaxSize {
		_ = l.socket.Write(ctx, websocket.MessageBinary, data) // a failure closes the socket, and its reader notices
	}
}

func (l *line) refuse(cause signal.Cause, text string) {
	l.conclude(signal.Message{Kind: signal.Refusal, Cause: cause, Text: text, Reign: l.reign})
}

// conclude waits for the other end to hang up, because closing first could destroy the message.
func (l *line) conclude(last signal.Message) {
	l.send(last)
	_, _ = l.receive(sendWait) // anything will do
}

func (l *line) close() { _ = l.socket.CloseNow() } // it may be closed already
