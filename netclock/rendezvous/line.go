package rendezvous

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// sendWait is how long a message may wait for an end that does not read. A whole call fits into a socket's buffer, so there are no queues.
const sendWait = time.Second

// A line is one end's WebSocket. Any goroutine may send on it or close it.
type line struct {
	socket *websocket.Conn
	from   netip.Addr
	// These are set before any other goroutine knows of the line: the first two for a host, and reign for a caller.
	isBrowser, isRelayOnly bool
	reign                  signal.Reign
}

func newLine(socket *websocket.Conn, from netip.Addr) *line {
	socket.SetReadLimit(signal.MaxSize)
	return &line{socket: socket, from: from}
}

func (l *line) receive(wait time.Duration) (signal.Message, error) {
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	_, data, err := l.socket.Read(ctx)
	if err != nil {
		return signal.Message{}, err
	}
	return signal.Decode(data)
}

// send drops a message that has grown too large on its way, since the receiver would end its connection for that.
func (l *line) send(m signal.Message) {
	ctx, cancel := context.WithTimeout(context.Background(), sendWait)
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

// lines are those that are being served. They share no context, whose end would start a goroutine and a system call for
// each at once: a full server has no memory left for that.
type lines struct {
	mu   sync.Mutex
	open map[*line]bool // nil once all are closed
	done sync.WaitGroup
}

// serve runs use on a goroutine of its own, since a room would keep the request's stack and buffers for hours. It reports
// whether it does: after closeAll it does not.
func (ls *lines) serve(l *line, use func()) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.open == nil {
		return false
	}
	ls.open[l] = true
	ls.done.Go(func() {
		use()
		ls.mu.Lock()
		defer ls.mu.Unlock()
		delete(ls.open, l)
	})
	return true
}

func (ls *lines) closeAll() {
	ls.mu.Lock()
	open := ls.open
	ls.open = nil
	ls.mu.Unlock()
	for l := range open {
		l.close()
	}
	ls.done.Wait()
}
