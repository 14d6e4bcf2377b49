package pipelink

import (
	"context"
	"errors"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

// A Client is a client's end of the link, with the methods of a [netclock.Conn], a [netclock.FlowReporter]
// and a [netclock.Transferrer]. Any goroutine may use it.
type Client struct{ conn }

// Connect returns at once, and fails only with a netclock.ErrConfig. Start the clock on the client right
// away; the outcome is its OnSynced or its OnDisconnected. Sends fail until OnPeerJoined.
//
// dial opens a new connection for each attempt, off the game's goroutine. It must return when ctx ends,
// which bounds the dial and not the connection. With Options.Reconnect it is called again after any
// error but a netclock.ErrRefused.
func Connect(dial func(ctx context.Context) (Pipes, error), options *Options) (*Client, error) {
	if dial == nil {
		panic("pipelink: dial is nil")
	}
	o := options.orDefaults()
	joining := peers.ClientOptions{JoinData: o.JoinData, Reconnect: o.Reconnect}
	if err := errors.Join(joining.Validate(), pipes.CheckTimeout(o.Timeout)); err != nil {
		return nil, fmt.Errorf("pipelink: %w", err)
	}
	open := func(ctx context.Context) (peers.Session, error) {
		dialed, err := dial(ctx)
		if err != nil {
			return nil, explainDial(ctx, err)
		}
		p := dialed.internal()
		return pipes.NewSession(p.Reliable, p.Unreliable, o.Timeout), nil
	}
	return &Client{conn{peers.Connect(open, joining)}}, nil
}

func explainDial(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, netclock.ErrRefused):
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("%w: %w", context.Cause(ctx), err)
	default:
		return peers.Unreachable(err)
	}
}
