package traverse

import (
	"context"
	"errors"
	"syscall/js"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/jsweb"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

// openWait is for the whole handshake, of which a browser tells nothing.
const openWait = 2500 * time.Millisecond

func dialSocket(ctx context.Context, _ *Network, url string) (pipes.Pipe, error) {
	socket, err := jsweb.Try(func() js.Value { return js.Global().Get("WebSocket").New(url) })
	if err != nil {
		return nil, err
	}
	ctx, cancel := WithPatience(ctx, openWait, errSilent)
	defer cancel()
	p := jsweb.NewPipe(socket, jsweb.Bounds{Buffered: jsweb.SocketBuffer, Unread: 1 << 20})
	if p.AwaitOpen(ctx) == nil {
		return p, nil
	}
	_ = p.Close() // always nil
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, errors.New("it is down, or does not allow this page")
}
