package pipes

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

func TestGoldenBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		s := newSession(Frame(near), nil, 0)
		want := func(what, golden string) {
			got := make([]byte, len(golden))
			_, err := io.ReadFull(far, got)
			if err != nil || string(got) != golden {
				t.Fatalf("%s is %x (%v), want %x", what, got, err, golden)
			}
		}
		give := func(data string) {
			_, err := io.WriteString(far, data)
			linktest.Must(t, err)
		}
		_, err := s.Write([]byte("hi"))
		linktest.Must(t, err)
		want("a piece", "\x00\x07\x01\x00\x00\x00\x01hi")
		linktest.Must(t, s.SendDatagram([]byte("\x02yo")))
		want("a datagram", "\x00\x08\x02\x00\x00\x00\x00\x02yo")
		give("\x00\x05\x63\x01\x02\x03\x04") // an unknown kind, with a mark
		want("an acknowledgement", "\x00\x09\x04\x00\x00\x00\x00\x01\x02\x03\x04")
		for range 8 {
			give("\x10\x05\x01\x00\x00\x00\x00" + string(make([]byte, 4096)))
		}
		_, err = io.ReadFull(s, make([]byte, 8*4096))
		linktest.Must(t, err)
		want("a credit", "\x00\x09\x05\x00\x00\x00\x00\x00\x00\x80\x00")
		want("a probe", "\x00\x05\x03\x00\x00\x00\x02")
		s.end(peers.NewReason(peers.CodeRemoved, "out"))
		want("a close", "\x00\x09\x06\x00\x00\x00\x00\x03out")
		s.Close(peers.Reason{})
	})
}

func TestAPeerThatBreaksTheRulesIsToldWhy(t *testing.T) {
	piece := encode(kindStream, make([]byte, 8<<10))
	for name, c := range map[string]struct {
		message []byte
		count   int
		pause   time.Duration
		want    error
	}{
		"a short message":    {[]byte{1}, 1, 0, netclock.ErrProtocol},
		"a short ack":        {encode(kindAck, []byte{1}), 1, 0, netclock.ErrProtocol},
		"unearned credit":    {encodeNumber(kindCredit, 1), 1, 0, netclock.ErrProtocol},
		"beyond its credit":  {piece, streamCredit/(8<<10) + 1, 0, netclock.ErrLimit},
		"invented acks":      {encodeNumber(kindAck, 99), 2 * idleBurst, 0, netclock.ErrLimit},
		"talking, not heard": {encode(kindProbe, nil), 12, time.Second, netclock.ErrTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, far := route{}.pipes()
				s := newSession(near, nil, 0)
				defer s.Close(peers.Reason{})
				for range c.count {
					linktest.Must(t, far.Send(c.message))
					time.Sleep(c.pause)
				}
				synctest.Wait()
				if !errors.Is(s.err(), c.want) {
					t.Fatalf("the session's error is %v, want %v", s.err(), c.want)
				}
				var last message
				for len(far.in) > 0 {
					last, _ = decode((<-far.in).data)
				}
				if last.kind != kindClose || !errors.Is(last.reason(), c.want) {
					t.Errorf("its last message is %+v", last)
				}
			})
		})
	}
}

func TestAnOversizedLengthIsRefusedUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		s := newSession(Frame(near), nil, 0)
		defer s.Close(peers.Reason{})
		_, err := far.Write([]byte{0x40, 0x01})
		linktest.Must(t, err)
		data, err := Frame(far).Receive()
		linktest.Must(t, err)
		if m, _ := decode(data); m.kind != kindClose || !errors.Is(m.reason(), netclock.ErrLimit) {
			t.Errorf("got %+v, want a close with ErrLimit", m)
		}
	})
}

type bufferStream struct{ bytes.Buffer }

func (*bufferStream) Close() error { return nil }

func FuzzFrame(f *testing.F) {
	for _, seed := range []string{"", "\x00", "\x00\x00", "\x00\x02hi\x00\x01", "\x40\x00", "\xff\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var in, out bufferStream
		in.Write(data)
		reader, writer := Frame(&in), Frame(&out)
		for message, err := reader.Receive(); err == nil; message, err = reader.Receive() {
			linktest.Must(t, writer.Send(message))
		}
		if !bytes.HasPrefix(data, out.Bytes()) {
			t.Errorf("%x was read as %x", data, out.Bytes())
		}
	})
}

// FuzzSession splits its input at each '|' into messages. One that starts with 'u' goes on the unreliable pipe.
func FuzzSession(f *testing.F) {
	for _, seed := range []string{
		"\x01\x00\x00\x00\x01hello|\x02\x00\x00\x00\x00\x02x|\x03\x00\x00\x00\x02",
		"\x04\x00\x00\x00\x00\x00\x00\x00\x01|\x05\x00\x00\x00\x00\x00\x00\x00\x05",
		"u\x02\x00\x00\x00\x01\x00|u\x04\x00\x00\x00\x00\x00\x00\x00\x01|u\x06\x00\x00\x00\x00\x00",
		"\x05\x00\x00\x00\x00\xff\xff\xff\xff", "\x06\x00\x00\x00\x00\xffwhy\x00\xff", "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		synctest.Test(t, func(t *testing.T) {
			reliable, unreliable := newScriptedPipe(), newScriptedPipe()
			s := newSession(reliable, unreliable, 0)
			_, err := s.Write([]byte("hello"))
			linktest.Must(t, err)
			linktest.Must(t, s.SendDatagram([]byte{0}))
			for part := range bytes.SplitSeq(data, []byte("|")) {
				synctest.Wait()
				pipe := reliable
				part, isUnreliable := bytes.CutPrefix(part, []byte("u"))
				if isUnreliable {
					pipe = unreliable
				}
				select {
				case pipe.in <- arrival{data: part}:
				case <-s.gone:
				}
			}
			<-s.gone // by the timeout, if nothing else
			if s.maySend > streamCredit || s.unread.Len() > streamCredit || s.Room() > mostWindow {
				t.Errorf("it may send %d, holds %d and has room for %d", s.maySend, s.unread.Len(), s.Room())
			}
			if reason, ok := errors.AsType[peers.Reason](s.err()); !ok || reason != peers.NewReason(reason.Code, reason.Detail) {
				t.Errorf("it ended with %q, which is no plain Reason", s.err())
			}
		})
	})
}

// newScriptedPipe returns a pipe that receives what the test puts in it, and loses all that it sends.
func newScriptedPipe() *slowPipe {
	closed := make(chan struct{})
	return &slowPipe{
		in: make(chan arrival), closed: closed, close: func() { close(closed) },
		route: route{loss: 1}, random: rand.New(rand.NewPCG(1, 0)),
	}
}
