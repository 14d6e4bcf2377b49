package webnet

import (
	"context"
	"fmt"
	"syscall/js"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/jsweb"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

func dialSocket(ctx context.Context, target address.Address, timeout time.Duration) (peers.Session, error) {
	names := js.Global().Get("Array").New()
	for _, name := range protocols(target.Fingerprint) {
		names.Call("push", name)
	}
	socket, err := jsweb.Try(func() js.Value { return js.Global().Get("WebSocket").New(string(target.WebSocket), names) })
	if err != nil {
		return nil, fmt.Errorf("%w: %w", address.ErrInvalid, err)
	}
	p := jsweb.NewPipe(socket, jsweb.Bounds{Buffered: jsweb.SocketBuffer, Unread: 16 << 20})
	if p.AwaitOpen(ctx) != nil {
		err = peers.Unreachable(ErrNoSession)
	} else {
		err = checkProtocol(socket.Get("protocol").String(), target)
	}
	if err != nil {
		_ = p.Close() // always nil
		return nil, err
	}
	return pipes.NewSession(p, nil, timeout), nil
}
