package pipelink_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// Package linktest runs the conformance suite on this package.

type dialer = func(context.Context) (pipelink.Pipes, error)

func newHost(t *testing.T) *pipelink.Host {
	host, err := pipelink.NewHost(nil)
	linktest.Must(t, err)
	return linktest.CloseLater(t, host)
}

func connect(t *testing.T, dial dialer, options *pipelink.Options) *pipelink.Client {
	client, err := pipelink.Connect(dial, options)
	linktest.Must(t, err)
	return linktest.CloseLater(t, client)
}

// dialTo puts the client's end of each connection in dialed.
func dialTo(host *pipelink.Host, dialed chan<- net.Conn) dialer {
	return func(context.Context) (pipelink.Pipes, error) {
		near, far := net.Pipe()
		dialed <- near
		host.Serve(pipelink.Pipes{Reliable: pipelink.Frame(far)})
		return pipelink.Pipes{Reliable: pipelink.Frame(near)}, nil
	}
}

func wantLeft(t *testing.T, link netclock.Link, want error) {
	t.Helper()
	if err := linktest.Next(t, link, netclock.PeerLeft).Err; !errors.Is(err, want) {
		t.Fatalf("the peer left with %v, want %v", err, want)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, options := range []pipelink.Options{{Timeout: time.Millisecond}, {JoinData: make([]byte, 1025)}} {
		_, hostErr := pipelink.NewHost(&options)
		_, clientErr := pipelink.Connect(dialTo(nil, nil), &options)
		if !errors.Is(hostErr, netclock.ErrConfig) || !errors.Is(clientErr, netclock.ErrConfig) {
			t.Errorf("got %v and %v, want ErrConfig", hostErr, clientErr)
		}
	}
}

func TestAClientWhosePipeBreaksComesBackUnderItsID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, dialed := newHost(t), make(chan net.Conn, 2)
		client := connect(t, dialTo(host, dialed), &pipelink.Options{Reconnect: time.Minute})
		id := linktest.Next(t, host, netclock.PeerJoined).Peer
		linktest.Next(t, client, netclock.PeerJoined)
		linktest.Must(t, (<-dialed).Close())
		wantLeft(t, client, netclock.ErrTimeout)
		linktest.Next(t, client, netclock.PeerJoined)
		if c := host.Counters(); client.ID() != id || len(c.Peers) != 1 || c.Admitted != 2 || c.Joining != 0 {
			t.Errorf("peer %d came back as %d, and the counters are %+v", id, client.ID(), c)
		}
	})
}

func TestADialIsRepeatedUnlessItIsRefused(t *testing.T) {
	for cause, repeated := range map[error]bool{io.EOF: true, fmt.Errorf("%w: banned", netclock.ErrRefused): false} {
		synctest.Test(t, func(t *testing.T) {
			dials := 0
			dial := func(context.Context) (pipelink.Pipes, error) {
				dials++
				return pipelink.Pipes{}, cause
			}
			client := connect(t, dial, &pipelink.Options{Reconnect: 5 * time.Second})
			wantLeft(t, client, cause)
			if repeated {
				wantLeft(t, client, netclock.ErrGaveUp)
			}
			time.Sleep(time.Minute)
			linktest.Must(t, client.Close())
			if (dials > 1) != repeated {
				t.Errorf("%d dials after %v", dials, cause)
			}
		})
	}
}

func TestAClosedHostTellsItsClientsAndTurnsNewOnesAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := newHost(t)
		dial := dialTo(host, make(chan net.Conn, 2))
		client := connect(t, dial, nil)
		linktest.Next(t, client, netclock.PeerJoined)
		linktest.Must(t, host.CloseWithReason("bedtime"))
		if err := linktest.Next(t, client, netclock.PeerLeft).Err; err.Error() != "the host has left: bedtime" {
			t.Errorf("the host left with %q", err)
		}
		wantLeft(t, connect(t, dial, nil), netclock.ErrClosed)
	})
}

// A shortBuffer has a message that no buffer holds, and says so as pion does.
type shortBuffer struct{ io.WriteCloser }

func (shortBuffer) Read([]byte) (int, error) { return 0, io.ErrShortBuffer }

func TestMessagesRefusesOnlyWhatIsTooLarge(t *testing.T) {
	near, far := net.Pipe()
	sender, receiver := pipelink.Messages(linktest.CloseLater(t, near)), pipelink.Messages(far)
	for size, want := range map[int]error{1: nil, pipelink.MaxMessageSize: nil, pipelink.MaxMessageSize + 1: netclock.ErrLimit} {
		go func() { _ = sender.Send(make([]byte, size)) }() // the receiver checks
		if got, err := receiver.Receive(); !errors.Is(err, want) || (err == nil && len(got) != size) {
			t.Errorf("%d bytes arrived as %d, %v", size, len(got), err)
		}
	}
	if _, err := pipelink.Messages(shortBuffer{}).Receive(); !errors.Is(err, netclock.ErrLimit) {
		t.Errorf("with a short buffer: %v", err)
	}
}

// A stuckStream stops writing once stuck is closed, until it is closed itself.
type stuckStream struct {
	net.Conn
	stuck, closed chan struct{}
}

func (s stuckStream) Write(data []byte) (int, error) {
	select {
	case <-s.stuck:
		<-s.closed
		return 0, net.ErrClosed
	default:
		return s.Conn.Write(data)
	}
}

func (s stuckStream) Close() error {
	close(s.closed)
	return s.Conn.Close()
}

func TestCloseReturnsWithinASecondThoughThePipeIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := newHost(t)
		near, far := net.Pipe()
		stream := stuckStream{near, make(chan struct{}), make(chan struct{})}
		host.Serve(pipelink.Pipes{Reliable: pipelink.Frame(far)})
		client := connect(t, func(context.Context) (pipelink.Pipes, error) {
			return pipelink.Pipes{Reliable: pipelink.Frame(stream)}, nil
		}, nil)
		linktest.Next(t, client, netclock.PeerJoined)
		close(stream.stuck)
		linktest.Must(t, client.SendReliable(netclock.HostID, []byte("lost")))
		start := time.Now()
		if err := client.Close(); !errors.Is(err, netclock.ErrUndelivered) || time.Since(start) > time.Second {
			t.Errorf("Close returned %v after %v", err, time.Since(start))
		}
	})
}
