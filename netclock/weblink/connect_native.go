//go:build !js

package weblink

import (
	"context"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

const udpTransport = QUIC

var errImpostor = quiclink.ErrUntrusted

func otherTransport(conn netclock.Conn) (Transport, bool) {
	if _, ok := conn.(*quiclink.Client); ok {
		return QUIC, true
	}
	return "", false
}

func connect(join string, options Options) (conn netclock.Conn, err error) {
	target, err := address.ParseWeb(join)
	switch {
	case err != nil:
	case target.WebSocket == "":
		conn, err = quiclink.Connect(join, &quiclink.Options{JoinData: options.JoinData, Reconnect: options.Reconnect, Timeout: options.Timeout})
	default:
		conn, err = connectWithSocket(join, target, options)
	}
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func connectWithSocket(join string, target address.Address, options Options) (*client, error) {
	if err := checkExposure(target.WebSocket, options.Insecure); err != nil {
		return nil, err
	}
	if err := pipes.CheckTimeout(options.Timeout); err != nil {
		return nil, err
	}
	dialer, err := quicnet.NewDialer(target, quicnet.Options{Timeout: options.Timeout})
	if err != nil {
		return nil, err
	}
	ways := routes{webSocket: func(ctx context.Context) (peers.Session, error) { return dialSocket(ctx, target, options.Timeout) }}
	if target.Host != "" {
		ways.udp = dialer.Dial
	}
	return newClient(join, func(context.Context) (routes, error) { return ways, nil }, dialer.Close, options)
}
