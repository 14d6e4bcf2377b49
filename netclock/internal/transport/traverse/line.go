package traverse

import (
	"context"
	"errors"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// ErrRendezvous is roomlink.ErrRendezvous.
var ErrRendezvous = errors.New("the rendezvous cannot be reached")

var errSilent = errors.New("it does not answer")

// A Line is a WebSocket to a rendezvous. Any goroutine may use it.
type Line struct {
	out   chan signal.Message
	in    chan signal.Message
	open  context.Context
	close context.CancelCauseFunc
	gone  chan struct{}
}

// lineQueue is how many messages wait to be sent: those of some dozen calls.
const lineQueue = 512

// Dial opens a line. Its errors are ErrRendezvous.
func Dial(ctx context.Context, network *Network, url string) (*Line, error) {
	socket, err := dialSocket(ctx, network, url)
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrRendezvous, url, err)
	}
	l := &Line{out: make(chan signal.Message, lineQueue), in: make(chan signal.Message), gone: make(chan struct{})}
	l.open, l.close = context.WithCancelCause(context.Background())
	context.AfterFunc(l.open, func() { _ = socket.Close() }) // it may be closed already
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		l.send(socket)
	}()
	go func() {
		defer close(l.gone)
		l.close(fmt.Errorf("%w at %s: %w", ErrRendezvous, url, l.receive(socket)))
		<-sent
	}()
	return l, nil
}

func (l *Line) send(socket pipes.Pipe) {
	for {
		select {
		case m := <-l.out:
			if socket.Send(m.Encode()) != nil {
				return // the reader learns why
			}
		case <-l.open.Done():
			return
		}
	}
}

func (l *Line) receive(socket pipes.Pipe) error {
	for {
		data, err := socket.Receive()
		if err != nil {
			return errors.New("the connection was lost")
		}
		m, err := signal.Decode(data)
		if err != nil {
			return err
		}
		select {
		case l.in <- m:
		case <-l.open.Done():
			return l.open.Err()
		}
	}
}

// Send never waits. A message that finds no room is lost, and its call is made again.
func (l *Line) Send(m signal.Message) {
	select {
	case l.out <- m:
	default:
	}
}

// Receive returns the next message, the cause of ctx's end, or an ErrRendezvous.
func (l *Line) Receive(ctx context.Context) (signal.Message, error) {
	select {
	case m := <-l.in:
		return m, nil
	case <-l.open.Done():
		return signal.Message{}, context.Cause(l.open)
	case <-ctx.Done():
		return signal.Message{}, context.Cause(ctx)
	}
}

// Close drops what has yet to be sent.
func (l *Line) Close() {
	l.close(ErrRendezvous)
	<-l.gone
}
