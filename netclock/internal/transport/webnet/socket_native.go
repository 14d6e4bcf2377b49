//go:build !js

package webnet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

var errText = peers.NewReason(peers.CodeProtocol, "a text message on the WebSocket")

// A socketPipe is a pipes.Pipe on a WebSocket.
type socketPipe struct {
	socket  *websocket.Conn
	reading context.Context // if it ends, its cause is the error of Receive
}

func newSocketPipe(reading context.Context, socket *websocket.Conn) socketPipe {
	socket.SetReadLimit(pipes.MaxMessageSize)
	return socketPipe{socket, reading}
}

func (p socketPipe) Send(message []byte) error {
	return p.socket.Write(context.Background(), websocket.MessageBinary, message)
}

func (p socketPipe) Receive() ([]byte, error) {
	kind, message, err := p.socket.Read(p.reading)
	switch {
	case p.reading.Err() != nil:
		return nil, context.Cause(p.reading)
	case errors.Is(err, websocket.ErrMessageTooBig):
		return nil, peers.NewReason(peers.CodeLimit, fmt.Sprintf("a WebSocket message of over %d bytes", pipes.MaxMessageSize))
	case err == nil && kind != websocket.MessageBinary:
		return nil, errText
	}
	return message, err
}

// Close skips WebSocket's closing handshake, which may take 10 s. The session has sent its reason already.
func (p socketPipe) Close() error { return p.socket.CloseNow() }

func dialSocket(ctx context.Context, target address.Address, timeout time.Duration) (peers.Session, error) {
	// A redirect could lead from wss to ws.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	options := &websocket.DialOptions{HTTPClient: client, Subprotocols: protocols(target.Fingerprint)}
	socket, response, err := websocket.Dial(ctx, string(target.WebSocket), options) //nolint:bodyclose // Dial owns the body
	if err != nil {
		return nil, explainDial(response, err)
	}
	if err := checkProtocol(socket.Subprotocol(), target); err != nil {
		_ = socket.CloseNow() // nothing was sent
		return nil, err
	}
	return pipes.NewSession(newSocketPipe(context.Background(), socket), nil, timeout), nil
}

func explainDial(response *http.Response, err error) error {
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w: %w", errImpostor, e.Err)
	}
	switch {
	case response == nil:
		return peers.NewReason(peers.CodeTimeout, "no host answers: "+err.Error())
	case response.StatusCode >= http.StatusInternalServerError, response.StatusCode == http.StatusTooManyRequests:
		return peers.NewReason(peers.CodeTimeout, fmt.Sprintf("no host answers: status %d", response.StatusCode))
	}
	// A proxy that is restarting, or a hotel's login page, answers anything for a while.
	return peers.Unreachable(fmt.Errorf("%w: the URL takes no WebSocket: status %d", address.ErrInvalid, response.StatusCode))
}
