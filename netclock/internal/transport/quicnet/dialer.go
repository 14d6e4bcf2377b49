package quicnet

import (
	"context"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// A Dialer opens sessions as a Client does, for a client that also has other ways to its host.
// Its calls must not overlap, and each ends the session before it.
type Dialer struct{ client Client }

// NewDialer checks the options. It opens no socket yet.
func NewDialer(target address.Address, options Options) (*Dialer, error) {
	config, err := quicConfig(options.Timeout)
	if err != nil {
		return nil, err
	}
	return &Dialer{Client{target: target, given: options.PacketConn, tlsConfig: clientTLS(target, options), quicConfig: config}}, nil
}

// Dial is a peers.Dialer.
func (d *Dialer) Dial(ctx context.Context) (peers.Session, error) { return d.client.dial(ctx) }

// Close frees the last dial's socket.
func (d *Dialer) Close() { d.client.socket.close() }
