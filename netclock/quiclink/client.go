package quiclink

import (
	"context"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
)

// A Client is a client's end of the link, with Send, Close and the other methods of a
// [netclock.Conn]. Any goroutine may use it.
type Client struct {
	conn
	client *quicnet.Client
	addr   string
}

// Dial connects to "host:port" or a join string, and returns once the host has
// admitted the client. An attempt lasts at most 10 s, and only a host that is busy with
// other joins is tried again. ctx bounds the dial, not the connection.
func Dial(ctx context.Context, addr string, options *Options) (*Client, error) {
	c, err := Connect(addr, options)
	if err != nil {
		return nil, err
	}
	if err := c.client.Wait(ctx); err != nil {
		_ = c.Close() // it has sent no message that could be lost
		return nil, fmt.Errorf("quiclink: %w", err)
	}
	return c, nil
}

// Connect is Dial for a running game: it returns at once, and fails only on a
// malformed address or option. Start the clock on the client right away; the
// outcome is its OnSynced or its OnDisconnected. Sends fail until OnPeerJoined.
func Connect(addr string, options *Options) (*Client, error) {
	client, err := quicnet.Connect(addr, options.internal())
	if err != nil {
		return nil, fmt.Errorf("quiclink: %w", err)
	}
	return &Client{conn{client}, client, addr}, nil
}

// Destination returns the address or join string that it connects to. netplay keeps a player's seat for each apart.
func (c *Client) Destination() string { return c.addr }
