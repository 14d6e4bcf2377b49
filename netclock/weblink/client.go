package weblink

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

type conn = peers.Conn

// A client is a peers.Client that knows its transport.
type client struct {
	conn
	transport atomic.Pointer[Transport]
	close     func() error
	join      string
}

// newClient joins in the background, by the routes that plan gives for each attempt. Close calls release last.
func newClient(join string, plan func(context.Context) (routes, error), release func(), options Options) (*client, error) {
	joining := peers.ClientOptions{JoinData: options.JoinData, Reconnect: options.Reconnect}
	if err := joining.Validate(); err != nil {
		return nil, err
	}
	c := &client{join: join}
	c.conn = peers.Connect(func(ctx context.Context) (peers.Session, error) {
		ways, err := plan(ctx)
		if err != nil {
			return nil, err
		}
		result := ways.dial(ctx)
		if result.err == nil {
			c.transport.Store(&result.transport)
		}
		return result.session, result.err
	}, joining)
	c.close = sync.OnceValue(func() error {
		defer release()
		return c.conn.Close()
	})
	return c, nil
}

// Destination is for netplay, as that of a quiclink.Client.
func (c *client) Destination() string { return c.join }

// Close implements netclock.Conn.
func (c *client) Close() error { return c.close() }
