package weblink

import (
	"cmp"
	"sync"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/webnet"
)

// Connect joins a host: over WebTransport in a browser, and as quiclink.Connect does elsewhere.
// If the host takes WebSocket, Connect falls back to that when the first way fails or is silent for 1.5 s; see [TransportOf].
// It returns at once, and fails only on a malformed join string or option, or with ErrUnsupported or ErrInsecure.
// Start the clock on the result right away; the outcome is its OnSynced or its OnDisconnected.
//
// join is a string from [Host.JoinString], "host:port" for a host with a certificate from a
// public authority, or a ws or wss URL for WebSocket alone. In a browser it may also be the http or https URL at which a [Host] serves
// its current join string, which is then fetched before each attempt. The fallback is then to the same URL.
func Connect(join string, options *Options) (netclock.Conn, error) {
	o := *cmp.Or(options, &Options{})
	joining := peers.ClientOptions{JoinData: o.JoinData, Reconnect: o.Reconnect}
	dialer, err := webnet.NewDialer(join, webnet.Options{Timeout: o.Timeout, Insecure: o.Insecure})
	if err = cmp.Or(err, joining.Validate()); err != nil {
		return nil, err
	}
	inner := peers.Connect(dialer.Dial, joining)
	return &client{inner, dialer, join, sync.OnceValue(func() error {
		defer dialer.Close()
		return inner.Close()
	})}, nil
}

type client struct {
	peers.Conn
	dialer *webnet.Dialer
	join   string
	close  func() error
}

// Destination is for netplay, as that of a quiclink.Client.
func (c *client) Destination() string { return c.join }

// Close implements netclock.Conn.
func (c *client) Close() error { return c.close() }
