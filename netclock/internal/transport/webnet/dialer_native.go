//go:build !js

package webnet

import (
	"cmp"
	"context"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

const udpTransport = QUIC

var errImpostor = quiclink.ErrUntrusted

// NewDialer checks a join string and the options.
func NewDialer(join string, options Options) (*Dialer, error) {
	target, err := address.ParseWeb(join)
	if err = cmp.Or(err, checkExposure(target.WebSocket, options.Insecure), pipes.CheckTimeout(options.Timeout)); err != nil {
		return nil, err
	}
	dialer, err := quicnet.NewDialer(target, quicnet.Options{Timeout: options.Timeout})
	if err != nil {
		return nil, err
	}
	var ways routes
	if target.WebSocket != "" {
		ways.webSocket = func(ctx context.Context) (peers.Session, error) { return dialSocket(ctx, target, options.Timeout) }
	}
	if target.Host != "" {
		ways.udp = dialer.Dial
	}
	return &Dialer{plan: func(context.Context) (routes, error) { return ways, nil }, release: dialer.Close}, nil
}
