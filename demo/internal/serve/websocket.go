//go:build !js

package serve

import (
	"cmp"
	"context"
	"errors"
	"net"

	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

// NewWithWebSocket is New with WebSocket and the join string on a TCP address until ctx ends, unless that address is "".
func NewWithWebSocket(ctx context.Context, udp, tcp string, options weblink.HostOptions, hosting cli.Hosting) (*Server, error) {
	if tcp == "" {
		if options.WebSocketURL != "" {
			return nil, errors.New("a WebSocket URL needs a TCP address to listen on")
		}
		return New(udp, options, hosting)
	}
	listener, err := net.Listen("tcp", tcp)
	if err != nil {
		return nil, err
	}
	options.WebSocketURL = cmp.Or(options.WebSocketURL, "ws://"+listener.Addr().String()+"/join")
	s, err := New(udp, options, hosting)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	go HTTP(ctx, listener, s.Link)
	return s, nil
}
