//go:build !js

package weblink

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/ebitempo/ebitempo/netclock/internal/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/quicnet"
)

const (
	// sessionWait is how long a connection may take to open its session.
	sessionWait = 5 * time.Second
	// linger lets the reason for a close reach the browser before the connection goes.
	linger      = 100 * time.Millisecond
	closeCopies = 3
)

// A guest serves HTTP/3 on a quicnet.Listener: one WebTransport session to a connection.
type guest struct {
	origins      []string
	certificates *certificates // nil if they are the user's
	now          func() time.Time
}

func (g *guest) Prepare(identity quicnet.Identity, config *quic.Config) error {
	config.EnableStreamResetPartialDelivery = true
	// The request and the session's stream; HTTP/3's three, and room for the odd ones that browsers add.
	config.MaxIncomingStreams, config.MaxIncomingUniStreams = 4, 8
	identity.TLS.NextProtos = append(identity.TLS.NextProtos, http3.NextProtoH3)
	if identity.Key == nil {
		return nil
	}
	// Native players check the key alone, so they take these too.
	g.certificates = &certificates{key: identity.Key, now: g.now}
	identity.TLS.Certificates, identity.TLS.GetCertificate = nil, g.certificates.get
	_, err := g.certificates.upcoming()
	return err
}

func (g *guest) Serve(conn *quic.Conn, serve func(peers.Session)) {
	hangUp := func() { _ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "") } // always nil
	deadline := time.AfterFunc(sessionWait, hangUp)
	defer deadline.Stop()
	var taken atomic.Bool
	server := &webtransport.Server{H3: &http3.Server{MaxHeaderBytes: 8 << 10}, CheckOrigin: g.allows}
	server.H3.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if taken.Swap(true) {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		opened, err := server.Upgrade(w, r)
		if err != nil {
			w.WriteHeader(http.StatusForbidden)
			deadline.Reset(5 * linger)
			return
		}
		deadline.Stop()
		stream := sync.OnceValues(func() (io.ReadWriter, error) { return opened.AcceptStream(context.Background()) })
		serve(&session{Session: opened, conn: conn, stream: stream, hangUp: hangUp})
	})
	if server.ServeQUICConn(conn) != nil {
		hangUp()
	}
	_ = server.Close() // the connection has ended
}

// A session is a peers.Session on a WebTransport session.
type session struct {
	*webtransport.Session
	conn    *quic.Conn
	stream  func() (io.ReadWriter, error)
	hangUp  func()
	closing sync.Once
}

func (s *session) Read(buffer []byte) (int, error) {
	stream, err := s.stream()
	if err != nil {
		return 0, s.explain(err)
	}
	n, err := stream.Read(buffer)
	return n, s.explain(err)
}

func (s *session) Write(data []byte) (int, error) {
	stream, err := s.stream()
	if err != nil {
		return 0, s.explain(err)
	}
	n, err := stream.Write(data)
	return n, s.explain(err)
}

func (s *session) ReceiveDatagram(ctx context.Context) ([]byte, error) {
	data, err := s.Session.ReceiveDatagram(ctx)
	return data, s.explain(err)
}

func (s *session) Close(reason peers.Reason) {
	s.closing.Do(func() {
		time.AfterFunc(linger, s.hangUp) // first, since sending may block
		for range closeCopies {
			_ = s.SendDatagram(append([]byte{closeMark, byte(reason.Code)}, reason.Detail...)) // it may be gone
		}
	})
	<-s.conn.Context().Done()
}

// explain asks the session for its reason, since its streams each fail in their own way.
func (s *session) explain(err error) error {
	if err == nil {
		return nil
	}
	select {
	case <-s.Context().Done():
		_, err = s.AcceptUniStream(s.conn.Context())
	case <-time.After(linger):
	}
	if e, ok := errors.AsType[*webtransport.SessionError](err); ok {
		return peers.NewReason(peers.Code(min(e.ErrorCode, 255)), e.Message)
	}
	if cause := context.Cause(s.conn.Context()); cause != nil {
		err = cause
	}
	return quicnet.Explain(err)
}
