//go:build !js

package webnet

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/web"
)

// WebSocket's own pings and pongs never reach a session's meter. A proxy may send a few a minute.
const controlRate, controlBurst = 10, 100

var errControlFlood = peers.NewReason(peers.CodeLimit, "too many WebSocket pings")

// A socketServer turns requests for WebSocket into a host's clients.
type socketServer struct {
	url      address.WebSocket
	insecure bool
	timeout  time.Duration
	allows   func(*http.Request) bool // its origin
}

func newSocketServer(options *HostOptions, allows func(*http.Request) bool) (*socketServer, error) {
	url, err := address.ParseWebSocket(options.WebSocketURL)
	if err != nil {
		return nil, fmt.Errorf("WebSocketURL: %w", err)
	}
	if err := checkExposure(url, options.Insecure); err != nil {
		return nil, err
	}
	if err := pipes.CheckTimeout(options.Link.Timeout); err != nil {
		return nil, err
	}
	return &socketServer{url: url, insecure: options.Insecure, timeout: options.Link.Timeout, allows: allows}, nil
}

// refusal returns why a request may not become a client, or "".
func (s *socketServer) refusal(r *http.Request) string {
	fromPage := r.Header.Get("Origin") != "" // a browser always sends it
	switch {
	case fromPage && !s.allows(r):
		return "this origin is not allowed"
	case !s.insecure && isExposed(r, s.url):
		return "this connection is not encrypted; a proxy that ends TLS must set X-Forwarded-Proto"
	}
	return ""
}

// serve returns once the host has the connection.
func (s *socketServer) serve(w http.ResponseWriter, r *http.Request, host *peers.Host, fingerprint string) {
	if why := s.refusal(r); why != "" {
		host.Refused.Add(1)
		http.Error(w, why, http.StatusForbidden)
		return
	}
	reading, stopReading := context.WithCancelCause(context.Background())
	controlFrames := rate.NewLimiter(controlRate, controlBurst)
	meter := func(context.Context, []byte) {
		if !controlFrames.Allow() {
			stopReading(errControlFlood)
		}
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols:       protocols(fingerprint),
		InsecureSkipVerify: true, // of the origin, which refusal has checked
		OnPongReceived:     meter,
		OnPingReceived: func(ctx context.Context, payload []byte) bool {
			meter(ctx, payload)
			return true
		},
	})
	if err != nil { // Accept has answered
		return
	}
	pipes.Serve(host, pipes.Pipes{Reliable: newSocketPipe(reading, socket), Addr: web.ClientAddr(r, host.IsProxy)}, s.timeout)
}
