//go:build !js

package matchserver

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/web"
)

// ports are a server's own on TCP. Any may be nil.
type ports struct {
	players, local, status net.Listener
	servers                []*http.Server
}

// openPorts sets the URL of WebSocket, unless the options have one.
func openPorts(o *Options) (p ports, err error) {
	switch {
	case o.WebSocket != "":
		if p.players, err = net.Listen("tcp", o.WebSocket); err != nil {
			return p, fmt.Errorf("WebSocket: %w", err)
		}
		o.Host.WebSocketURL = cmp.Or(o.Host.WebSocketURL, "ws://"+p.players.Addr().String()+"/join")
	case o.Rendezvous == "" && o.Host.WebSocketURL == "" && o.Host.Link.PacketConn == nil:
		if p.local, err = net.Listen("tcp", "127.0.0.1:"+signal.LocalPort); err != nil {
			o.Logger.Warn("matchserver: only the join string will work, since another program has this machine's port for codes", "error", err)
		}
	}
	if o.Status != "" {
		if p.status, err = net.Listen("tcp", o.Status); err != nil {
			return p, fmt.Errorf("the status's address: %w", err)
		}
	}
	return p, nil
}

func (p *ports) serve(players, local, status http.Handler, log *slog.Logger) {
	serve := func(listener net.Listener, handler http.Handler) {
		if listener != nil {
			server := web.NewServer(handler)
			p.servers = append(p.servers, server)
			go func() { _ = server.Serve(listener) }() // returns once closed
		}
	}
	serve(p.players, players)
	serve(p.local, local)
	if serve(p.status, status); p.status != nil {
		log.Info("status", "url", "http://"+p.status.Addr().String())
	}
}

func (p *ports) close() {
	for _, server := range p.servers {
		_ = server.Close() // nothing is left to lose
	}
	for _, listener := range []net.Listener{p.players, p.local, p.status} {
		if listener != nil {
			_ = listener.Close() // its server may have
		}
	}
}
