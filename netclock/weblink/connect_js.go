package weblink

import (
	"context"
	"fmt"
	"strings"
	"syscall/js"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

func isURL(join string) bool {
	return strings.HasPrefix(join, "https://") || strings.HasPrefix(join, "http://")
}

func parse(join string) (address.Address, error) {
	target, err := address.Parse(join, "")
	if err == nil && target.Fingerprint != "" && target.Hashes == "" {
		err = fmt.Errorf("%w: this join string is for native players only; the host must use weblink.Listen", ErrAddress)
	}
	return target, err
}

func connect(join string, options Options) (netclock.Conn, error) {
	join = address.Clean(join)
	if !js.Global().Get("WebTransport").Truthy() {
		return nil, ErrUnsupported
	}
	if _, err := parse(join); err != nil && !isURL(join) {
		return nil, err
	}
	joining := peers.ClientOptions{JoinData: options.JoinData, Reconnect: options.Reconnect}
	if err := joining.Validate(); err != nil {
		return nil, err
	}
	return peers.Connect(func(ctx context.Context) (peers.Session, error) {
		current, err := lookUp(ctx, join)
		if err != nil {
			return nil, peers.Unreachable(fmt.Errorf("cannot fetch the join string: %w", err))
		}
		target, err := parse(current)
		if err != nil {
			return nil, err
		}
		return dial(ctx, target)
	}, joining), nil
}

// lookUp uses the browser's fetch, since net/http would add megabytes to every game.
func lookUp(ctx context.Context, join string) (string, error) {
	if !isURL(join) {
		return join, nil
	}
	response, err := await(ctx, js.Global().Call("fetch", join, object("cache", js.ValueOf("no-store"))))
	if err != nil {
		return "", err
	}
	if !response.Get("ok").Bool() {
		return "", fmt.Errorf("status %d", response.Get("status").Int())
	}
	text, err := await(ctx, response.Call("text"))
	return text.String(), err
}
