// Package quicnet puts package peers on quic-go, for quiclink and for weblink's host.
package quicnet

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// alpn names the protocol in TLS. It has no version, so that the hello can tell
// a peer of another one what is wrong.
const alpn = "ebitempo"

// packetSize gets through VPN tunnels, which drop packets of the default 1280 bytes.
const packetSize = 1200

func quicConfig(timeout time.Duration) (*quic.Config, error) {
	if err := setting.Fill("Timeout", &timeout, 10*time.Second, time.Second, 24*time.Hour); err != nil {
		return nil, err
	}
	return &quic.Config{
		EnableDatagrams:   true,
		Tracer:            newWindow,
		MaxIdleTimeout:    timeout,
		KeepAlivePeriod:   timeout / 4,
		InitialPacketSize: packetSize,
		// quic-go never lowers a size that it has discovered, even if a tunnel comes up.
		DisablePathMTUDiscovery: true,
		MaxIncomingStreams:      -1,
		MaxIncomingUniStreams:   -1,
		// A stream that ends does not let the other end open a new one, except under HTTP/3.
		RequireStreamCreditRelease: true,
		MaxStreamReceiveWindow:     1 << 20,
		MaxConnectionReceiveWindow: 1 << 20,
	}, nil
}

// A session is a peers.Session on a QUIC connection.
type session struct {
	*Window
	conn   *quic.Conn
	stream func() (*quic.Stream, error)
}

// newSession takes a function that opens or accepts the stream, and calls it on first use.
func newSession(conn *quic.Conn, stream func(context.Context) (*quic.Stream, error)) *session {
	return &session{WindowOf(conn), conn, sync.OnceValues(func() (*quic.Stream, error) { return stream(context.Background()) })}
}

func (s *session) Read(buffer []byte) (int, error) {
	stream, err := s.stream()
	if err != nil {
		return 0, Explain(err)
	}
	n, err := stream.Read(buffer)
	return n, Explain(err)
}

func (s *session) Write(data []byte) (int, error) {
	stream, err := s.stream()
	if err != nil {
		return 0, Explain(err)
	}
	s.Writing(len(data))
	n, err := stream.Write(data)
	return n, Explain(err)
}

func (s *session) SendDatagram(data []byte) error { return s.Datagram(data, s.conn.SendDatagram) }

func (s *session) ReceiveDatagram(ctx context.Context) ([]byte, error) {
	data, err := s.conn.ReceiveDatagram(ctx)
	return data, Explain(err)
}

func (s *session) Close(reason peers.Reason) {
	_ = s.conn.CloseWithError(quic.ApplicationErrorCode(reason.Code), reason.Detail) // always nil
}

// Explain turns quic-go's reasons for the end of a connection into netclock's.
func Explain(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*quic.ApplicationError](err); ok {
		return peers.NewReason(peers.Code(min(e.ErrorCode, 255)), e.ErrorMessage)
	}
	if e, ok := errors.AsType[*quic.TransportError](err); ok {
		if e.ErrorCode == quic.ConnectionRefused {
			return peers.ErrBusy // by Limits.MaxJoining, or by quic-go's own queue of 32
		}
		// Chromium ends a connection so after some 6 s with no answer, or when its network changes. The player has not left.
		if e.Remote && (e.ErrorCode == quic.NoError || e.ErrorCode == quic.NoViablePathError) {
			return peers.NewReason(peers.CodeTimeout, "the other end gave the connection up: "+e.ErrorMessage)
		}
		if e.Remote { // the other end wrote the text, so NewReason must clean it
			return peers.NewReason(peers.CodeProtocol, e.Error())
		}
	}
	switch {
	case is[*quic.IdleTimeoutError](err), is[*quic.HandshakeTimeoutError](err):
		return peers.NewReason(peers.CodeTimeout, "no answer from the other end")
	case is[*quic.StatelessResetError](err):
		return peers.NewReason(peers.CodeTimeout, "the host no longer knows this connection")
	case is[*quic.StreamError](err):
		return peers.NewReason(peers.CodeProtocol, "the stream was reset")
	case errors.Is(err, quic.ErrTransportClosed), is[*net.OpError](err):
		return peers.NewReason(peers.CodeClosed, "its socket was closed")
	}
	return err
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
