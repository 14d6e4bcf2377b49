package webnet

import (
	"context"
	"fmt"
	"sync/atomic"
	"syscall/js"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/jsweb"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// maxAge is how long a datagram may wait in the browser's queue before it is dropped there.
const maxAge = 100 * time.Millisecond

// A session is a peers.Session on the browser's WebTransport.
type session struct {
	transport, datagrams           js.Value
	reader, writer                 js.Value
	datagramReader, datagramWriter js.Value
	unread                         []byte
	splits                         atomic.Uint32

	over context.Context // done once the session has ended, with the reason as its cause
	end  context.CancelCauseFunc
}

func dial(ctx context.Context, target address.Address) (peers.Session, error) {
	options := jsweb.Object("requireUnreliable", js.ValueOf(true))
	if target.Hashes != "" {
		hashes := js.Global().Get("Array").New()
		for _, hash := range target.CertificateHashes() {
			entry := jsweb.Object("algorithm", js.ValueOf("sha-256"))
			entry.Set("value", jsweb.ToJS(hash))
			hashes.Call("push", entry)
		}
		options.Set("serverCertificateHashes", hashes)
	}
	transport, err := jsweb.Try(func() js.Value {
		return js.Global().Get("WebTransport").New("https://"+target.HostPort()+"/ebitempo", options)
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", address.ErrInvalid, err)
	}
	s := &session{transport: transport}
	s.over, s.end = context.WithCancelCause(context.Background())
	go s.watch()
	stream, err := jsweb.Await(ctx, transport.Get("ready"))
	if err == nil {
		stream, err = jsweb.Await(ctx, transport.Call("createBidirectionalStream"))
	}
	if err != nil {
		s.Close(peers.Reason{})
		return nil, peers.Unreachable(ErrNoSession)
	}
	datagrams := transport.Get("datagrams")
	outgoing := datagrams.Get("writable")
	if !outgoing.Truthy() { // the standard's newer form
		outgoing = datagrams.Call("createWritable")
	}
	// By default a busy frame loses what comes in, and only one datagram a frame gets out.
	// The standard has renamed both limits, so set the old names and the new.
	for _, limit := range []string{"incomingHighWaterMark", "outgoingHighWaterMark", "incomingMaxBufferedDatagrams", "outgoingMaxBufferedDatagrams"} {
		datagrams.Set(limit, 256)
	}
	datagrams.Set("outgoingMaxAge", maxAge.Milliseconds())
	s.datagrams = datagrams
	s.reader, s.writer = stream.Get("readable").Call("getReader"), stream.Get("writable").Call("getWriter")
	s.datagramReader, s.datagramWriter = datagrams.Get("readable").Call("getReader"), outgoing.Call("getWriter")
	return s, nil
}

func (s *session) watch() {
	info, err := jsweb.Await(context.Background(), s.transport.Get("closed"))
	if err != nil || !info.Truthy() {
		s.end(peers.NewReason(peers.CodeTimeout, "the connection was lost"))
		return
	}
	s.end(peers.NewReason(peers.Code(min(info.Get("closeCode").Float(), 255)), info.Get("reason").String()))
}

// wait returns a promise's value, or the reason for the session's end. A stream that fails alone ends it.
func (s *session) wait(promise js.Value) (js.Value, error) {
	value, err := jsweb.Await(s.over, promise)
	if err != nil || (value.Truthy() && value.Get("done").Truthy()) {
		// The browser fails the streams first, and says why just after.
		grace, cancel := context.WithTimeout(s.over, 200*time.Millisecond)
		defer cancel()
		<-grace.Done()
		s.Close(peers.NewReason(peers.CodeProtocol, "the stream ended"))
		return value, context.Cause(s.over)
	}
	return value, nil
}

func (s *session) next(reader js.Value) ([]byte, error) {
	result, err := s.wait(reader.Call("read"))
	if err != nil {
		return nil, err
	}
	return jsweb.FromJS(result.Get("value")), nil
}

func (s *session) Read(buffer []byte) (n int, err error) {
	for len(s.unread) == 0 && err == nil {
		s.unread, err = s.next(s.reader)
	}
	n = copy(buffer, s.unread)
	s.unread = s.unread[n:]
	return n, err
}

func (s *session) Write(data []byte) (int, error) {
	if _, err := s.wait(s.writer.Call("write", jsweb.ToJS(data))); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (s *session) SendDatagram(data []byte) error {
	if s.fits(data) {
		return s.writeDatagram(data)
	}
	first, second := split(data, uint16(s.splits.Add(1)))
	if err := s.writeDatagram(first); err != nil {
		return err
	}
	return s.writeDatagram(second)
}

// fits asks each time, since the limit may change with the path. The browser drops what is over it with no error.
func (s *session) fits(data []byte) bool {
	limit := s.datagrams.Get("maxDatagramSize")
	return !limit.Truthy() || len(data) <= limit.Int()
}

func (s *session) writeDatagram(data []byte) error {
	_, err := s.wait(s.datagramWriter.Call("write", jsweb.ToJS(data)))
	return err
}

func (s *session) ReceiveDatagram(context.Context) ([]byte, error) {
	data, err := s.next(s.datagramReader)
	if len(data) >= 2 && data[0] == closeMark {
		s.Close(peers.NewReason(peers.Code(data[1]), string(data[2:])))
		return nil, context.Cause(s.over)
	}
	return data, err
}

func (s *session) Close(reason peers.Reason) {
	if s.over.Err() == nil {
		s.end(reason)
		info := jsweb.Object("closeCode", js.ValueOf(int(reason.Code)))
		info.Set("reason", reason.Detail)
		s.transport.Call("close", info)
	}
}
