//go:build js

package jsweb

import (
	"context"
	"io"
	"sync"
	"syscall/js"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

const (
	// bufferPoll is how often Send looks whether the browser has room again, unless an event says so first.
	bufferPoll = 2 * time.Millisecond
	// SocketBuffer is how much a reliable channel may hold. A session's own window keeps an honest end far from it.
	SocketBuffer = 256 << 10
	// messageCost is what each unread message counts beside its bytes, so that empty ones are bounded too.
	messageCost = 64
)

// Bounds are for a browser's channels, which never push back.
type Bounds struct {
	// Send waits while the browser holds over Buffered bytes.
	Buffered int
	// An end that sends over Unread bytes more than we have read is dropped.
	Unread int
}

// A Pipe is a pipes.Pipe on the browser's own WebSocket or RTCDataChannel, which have the same events.
type Pipe struct {
	channel          js.Value
	bounds           Bounds
	handlers         Handlers
	opened           chan struct{}
	arrived, drained chan struct{}
	over             context.Context // done once the channel has closed, with the reason as its cause
	end              context.CancelCauseFunc
	closing          sync.Once

	mu          sync.Mutex
	unread      [][]byte
	unreadBytes int
}

// NewPipe takes a channel that has yet to open.
func NewPipe(channel js.Value, bounds Bounds) *Pipe {
	p := &Pipe{channel: channel, bounds: bounds, opened: make(chan struct{}), arrived: make(chan struct{}, 1), drained: make(chan struct{}, 1)}
	p.over, p.end = context.WithCancelCause(context.Background())
	channel.Set("binaryType", "arraybuffer")
	channel.Set("bufferedAmountLowThreshold", bounds.Buffered)
	open := sync.OnceFunc(func() { close(p.opened) })
	p.handlers.On(channel, "onopen", func(js.Value) { open() })
	p.handlers.On(channel, "onclose", func(js.Value) { p.end(io.EOF) })
	p.handlers.On(channel, "onmessage", func(event js.Value) { p.queue(event.Get("data")) })
	p.handlers.On(channel, "onbufferedamountlow", func(js.Value) { wake(p.drained) })
	return p
}

func wake(waiter chan struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}

// AwaitOpen returns nil once the channel is open.
func (p *Pipe) AwaitOpen(ctx context.Context) error {
	select {
	case <-p.opened:
		return nil
	case <-p.over.Done():
		return context.Cause(p.over)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *Pipe) queue(data js.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.over.Err() != nil:
	case data.Type() != js.TypeObject:
		p.end(peers.NewReason(peers.CodeProtocol, "a text message"))
	case data.Get("byteLength").Int() > p.bounds.Unread-p.unreadBytes:
		p.end(peers.NewReason(peers.CodeLimit, "the other end sends more than the game reads"))
	default:
		message := FromJS(js.Global().Get("Uint8Array").New(data))
		p.unread = append(p.unread, message)
		p.unreadBytes += len(message) + messageCost
	}
	wake(p.arrived)
}

func (p *Pipe) pop() (message []byte, ok bool) {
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
func (p *Pipe) Receive() ([]byte, error) {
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

// Send implements pipes.Pipe.
func (p *Pipe) Send(message []byte) error {
	for p.over.Err() == nil && p.channel.Get("bufferedAmount").Int() > p.bounds.Buffered {
		select {
		case <-p.drained:
		case <-time.After(bufferPoll):
		}
	}
	if err := context.Cause(p.over); err != nil {
		return err
	}
	_, err := Try(func() js.Value { return p.channel.Call("send", ToJS(message)) })
	return err
}

// Close implements pipes.Pipe, and never fails.
func (p *Pipe) Close() error {
	p.closing.Do(func() {
		p.end(io.ErrClosedPipe)
		p.handlers.Release()
		p.channel.Call("close")
	})
	return nil
}
