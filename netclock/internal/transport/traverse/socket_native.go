//go:build !js

package traverse

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/hedge"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

const (
	// A rendezvous counts as down after signWait with no sign of life. Looking up its name may take nameWait.
	signWait, nameWait = 1800 * time.Millisecond, 5 * time.Second
	// TCP takes a second to repeat a lost first packet, so a new connection is tried sooner.
	redialGap = 400 * time.Millisecond
)

type socket struct{ *websocket.Conn }

func (s socket) Send(message []byte) error {
	return s.Write(context.Background(), websocket.MessageBinary, message)
}

func (s socket) Receive() ([]byte, error) {
	_, message, err := s.Read(context.Background())
	return message, err
}

func (s socket) Close() error { return s.CloseNow() }

func dialSocket(ctx context.Context, network *Network, address string) (pipes.Pipe, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(signWait, func() { cancel(errSilent) })
	defer watchdog.Stop()
	sign := func() func() { return sync.OnceFunc(func() { watchdog.Reset(signWait) }) } // each counts once, or the attempts would put off the verdict
	noteConnection, noteHandshake := sign(), sign()
	return hedge.Plan[pipes.Pipe]{
		Count: 4, Gap: redialGap, Discard: func(p pipes.Pipe) { _ = p.Close() }, // nothing was sent
		IsFinal: func(error) bool { return true },
		Try: func(ctx context.Context, attempt int) (pipes.Pipe, error) {
			trace := &httptrace.ClientTrace{TLSHandshakeStart: noteConnection, TLSHandshakeDone: func(tls.ConnectionState, error) { noteHandshake() }}
			if attempt == 0 {
				trace.DNSStart = func(httptrace.DNSStartInfo) { watchdog.Reset(nameWait) }
				trace.DNSDone = func(httptrace.DNSDoneInfo) { watchdog.Reset(signWait) }
			}
			return dialOnce(httptrace.WithClientTrace(ctx, trace), network, address)
		},
	}.First(ctx)
}

func dialOnce(ctx context.Context, network *Network, address string) (pipes.Pipe, error) {
	// A transport would dial and shake hands on, for a later request.
	forget := make(chan func() bool, 1)
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: func(_ context.Context, kind, to string) (net.Conn, error) {
		conn, err := network.dialer()(ctx, kind, to)
		if err == nil {
			forget <- context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}}
	if network != nil {
		transport.Proxy, transport.TLSClientConfig = nil, &tls.Config{RootCAs: network.roots, MinVersion: tls.VersionTLS13}
	}
	// A redirect could lead from wss to ws.
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	conn, response, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial owns the body
	cause, isOfURL := errors.AsType[*url.Error](err)
	switch {
	case err == nil:
		(<-forget)()
		conn.SetReadLimit(signal.MaxSize)
		return socket{conn}, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case response != nil:
		return nil, fmt.Errorf("it answers with status %d", response.StatusCode)
	case isOfURL:
		return nil, cause.Err
	}
	return nil, err
}
