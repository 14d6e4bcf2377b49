package weblink

import (
	"context"
	"fmt"
	"io"
	"sync"
	"syscall/js"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

const (
	// A browser's WebSocket never pushes back. So Send waits while the browser holds over maxBuffered bytes,
	// looking every bufferPoll, and a host that sends over maxUnread more than we have read is dropped.
	// The session's own window keeps an honest host far from both.
	maxBuffered = 256 << 10
	bufferPoll  = 2 * time.Millisecond
	maxUnread   = 16 << 20
	// messageCost is what each unread message counts beside its bytes, so that empty ones are bounded too.
	messageCost = 64
)

// A browserPipe is a pipes.Pipe on the browser's own WebSocket. coder/websocket would add 1.6 MB to every game.
type browserPipe struct {
	socket   js.Value
	handlers map[string]js.Func
	opened   chan struct{}
	arrived  chan struct{}
	over     context.Context // done once the socket has closed, with the reason as its cause
	end      context.CancelCauseFunc
	closing  sync.Once

	mu          sync.Mutex
	unread      [][]byte
	unreadBytes int
}

func dialSocket(ctx context.Context, target address.Address, timeout time.Duration) (peers.Session, error) {
	names := js.Global().Get("Array").New()
	for _, name := range protocols(target.Fingerprint) {
		names.Call("push", name)
	}
	socket, err := construct("WebSocket", string(target.WebSocket), names)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAddress, err)
	}
	p := newBrowserPipe(socket)
	select {
	case <-p.opened:
		err = checkProtocol(socket.Get("protocol").String(), target)
	case <-p.over.Done():
		err = peers.Unreachable(ErrNoSession)
	case <-ctx.Done():
		err = peers.Unreachable(ErrNoSession)
	}
	if err != nil {
		_ = p.Close() // always nil
		return nil, err
	}
	return pipes.NewSession(p, nil, timeout), nil
}

func newBrowserPipe(socket js.Value) *browserPipe {
	p := &browserPipe{socket: socket, handlers: map[string]js.Func{}, opened: make(chan struct{}), arrived: make(chan struct{}, 1)}
	p.over, p.end = context.WithCancelCause(context.Background())
	socket.Set("binaryType", "arraybuffer")
	p.handle("onopen", func(js.Value) { close(p.opened) })
	p.handle("onclose", func(js.Value) { p.end(io.EOF) })
	p.handle("onmessage", func(event js.Value) { p.queue(event.Get("data")) })
	return p
}

func (p *browserPipe) handle(name string, handler func(event js.Value)) {
	p.handlers[name] = js.FuncOf(func(_ js.Value, args []js.Value) any {
		handler(args[0])
		return nil
	})
	p.socket.Set(name, p.handlers[name])
}

func (p *browserPipe) queue(data js.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.over.Err() != nil:
	case data.Type() != js.TypeObject:
		p.end(errText)
	case data.Get("byteLength").Int() > maxUnread-p.unreadBytes:
		p.end(peers.NewReason(peers.CodeLimit, "the host sends more than the game reads"))
	default:
		message := fromJS(js.Global().Get("Uint8Array").New(data))
		p.unread = append(p.unread, message)
		p.unreadBytes += len(message) + messageCost
	}
	select {
	case p.arrived <- struct{}{}:
	default:
	}
}

func (p *browserPipe) pop() (message []byte, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.unread) == 0 {
		return nil, false
	}
	message = p.unread[0]
	p.unread[0] = nil
	p.unread = p.unread[1:]
	p.unreadBytes -= len(message) + messageCost
	return message, true
}

// Receive returns all that came before the close, and then its reason.
func (p *browserPipe) Receive() ([]byte, error) {
	for {
		ended := context.Cause(p.over)
		if message, ok := p.pop(); ok {
			return message, nil
		}
		if ended != nil {
			return nil, ended
		}
		select {
		case <-p.arrived:
		case <-p.over.Done():
		}
	}
}

func (p *browserPipe) Send(message []byte) error {
	for p.over.Err() == nil && p.socket.Get("bufferedAmount").Int() > maxBuffered {
		time.Sleep(bufferPoll)
	}
	if err := context.Cause(p.over); err != nil {
		return err
	}
	p.socket.Call("send", toJS(message))
	return nil
}

func (p *browserPipe) Close() error {
	p.closing.Do(func() {
		p.end(io.ErrClosedPipe)
		for name, handler := range p.handlers {
			p.socket.Set(name, js.Null())
			handler.Release()
		}
		p.socket.Call("close")
	})
	return nil
}
