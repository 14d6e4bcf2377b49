package webnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall/js"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/jsweb"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

const udpTransport = WebTransport

// errImpostor is a host that is known not to be the join string's. Only WebSocket can tell that to a browser.
var errImpostor = fmt.Errorf("%w", ErrNoSession)

var errNoAnswer = errors.New("the server is down, or does not allow this page")

func isURL(join string) bool {
	return strings.HasPrefix(join, "https://") || strings.HasPrefix(join, "http://")
}

// NewDialer checks a join string, or the URL of one, and the options.
func NewDialer(join string, options Options) (*Dialer, error) {
	join = address.Clean(join)
	if err := pipes.CheckTimeout(options.Timeout); err != nil {
		return nil, err
	}
	if !isURL(join) {
		if _, err := plan(join, "", options); err != nil {
			return nil, err
		}
	}
	return &Dialer{plan: func(ctx context.Context) (routes, error) {
		current, err := lookUp(ctx, join)
		if err != nil {
			return routes{}, peers.Unreachable(fmt.Errorf("cannot fetch the join string from %.200s: %w", join, err))
		}
		if strings.HasPrefix(strings.TrimSpace(current), "<") {
			return routes{}, peers.Unreachable(fmt.Errorf("%w: %.200s is a web page, not a join string", address.ErrInvalid, join)) // perhaps a proxy's, for a while
		}
		return plan(current, socketAt(join, options.Insecure), options)
	}}, nil
}

// socketAt returns where a Host that serves its join string at this URL would take WebSocket, or "" if that is not allowed.
func socketAt(join string, insecure bool) address.WebSocket {
	if !isURL(join) {
		return ""
	}
	socket, err := address.ParseWebSocket("ws" + strings.TrimPrefix(join, "http"))
	if err != nil || checkExposure(socket, insecure) != nil {
		return ""
	}
	return socket
}

// plan returns the routes that this browser can take. implied counts if the join string names no WebSocket.
func plan(join string, implied address.WebSocket, options Options) (ways routes, err error) {
	target, err := address.ParseWeb(join)
	if err != nil {
		return ways, err
	}
	target.WebSocket = cmp.Or(target.WebSocket, implied)
	if err := checkExposure(target.WebSocket, options.Insecure); err != nil {
		return ways, err
	}
	if target.WebSocket != "" {
		ways.webSocket = func(ctx context.Context) (peers.Session, error) { return dialSocket(ctx, target, options.Timeout) }
	}
	switch {
	case !js.Global().Get("WebTransport").Truthy():
		err = ErrUnsupported
	case target.Fingerprint != "" && target.Hashes == "":
		err = fmt.Errorf("%w: this join string was cut short, or is for native players only (a host for browsers uses weblink.Listen)", address.ErrInvalid)
	case target.Host != "":
		ways.udp = func(ctx context.Context) (peers.Session, error) { return dial(ctx, target) }
	}
	if ways.webSocket == nil {
		return ways, err
	}
	return ways, nil
}

// lookUp uses the browser's fetch, since net/http would add megabytes to every game.
func lookUp(ctx context.Context, join string) (string, error) {
	if !isURL(join) {
		return join, nil
	}
	response, err := jsweb.Await(ctx, js.Global().Call("fetch", join, jsweb.Object("cache", js.ValueOf("no-store"))))
	if err != nil {
		return "", cmp.Or(ctx.Err(), errNoAnswer) // the browser's own error gives no cause
	}
	if !response.Get("ok").Bool() {
		return "", fmt.Errorf("status %d", response.Get("status").Int())
	}
	text, err := jsweb.Await(ctx, response.Call("text"))
	return text.String(), err
}
