//go:build !js

package webnet

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
)

// A session is a peers.Session on a WebTransport session.
type session struct {
	*webtransport.Session
	*quicnet.Window
	conn    *quic.Conn
	stream  func() (io.ReadWriter, error)
	hangUp  func()
	closing sync.Once
	halves  joiner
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
	s.Writing(len(data))
	n, err := stream.Write(data)
	return n, s.explain(err)
}

func (s *session) SendDatagram(data []byte) error { return s.Datagram(data, s.Session.SendDatagram) }

func (s *session) ReceiveDatagram(ctx context.Context) ([]byte, error) {
	for {
		data, err := s.Session.ReceiveDatagram(ctx)
		if err != nil {
			return nil, s.explain(err)
		}
		if whole, ok := s.halves.take(data); ok {
			return whole, nil
		}
	}
}

func (s *session) Close(reason peers.Reason) {
	s.closing.Do(func() {
		time.AfterFunc(linger, s.hangUp) // first, since sending may block
		for range closeCopies {
			_ = s.SendDatagram(append([]byte{closeMark, byte(reason.Code)}, reason.Detail...)) // the browser may be gone
			time.Sleep(closeGap)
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
		return quicnet.Explain(cause)
	}
	if errors.Is(err, io.EOF) {
		return err
	}
	return peers.NewReason(peers.CodeProtocol, "the session broke off: "+err.Error())
}
