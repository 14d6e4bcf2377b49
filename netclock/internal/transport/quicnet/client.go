package quicnet

import (
	"sync"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// A Client is a peers.Client that dials over QUIC.
type Client struct {
	*peers.Client
	close func() error
}

// Connect checks its arguments, and then joins in the background.
func Connect(addr string, options Options) (*Client, error) {
	target, err := address.Parse(addr, options.Fingerprint)
	if err != nil {
		return nil, err
	}
	dialer, err := NewDialer(target, options)
	if err != nil {
		return nil, err
	}
	joining := peers.ClientOptions{JoinData: options.JoinData, Reconnect: options.Reconnect}
	if err := joining.Validate(); err != nil {
		return nil, err
	}
	client := peers.Connect(dialer.Dial, joining)
	return &Client{client, sync.OnceValue(func() error {
		defer dialer.Close()
		return client.Close()
	})}, nil
}

// Close implements netclock.Conn.
func (c *Client) Close() error { return c.close() }
