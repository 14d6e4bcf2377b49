package quiclink_test

import (
	"errors"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// A flaky socket fails while it is told to.
type flaky struct {
	net.PacketConn
	writesFail, readsFail atomic.Bool
}

func (f *flaky) WriteTo(data []byte, to net.Addr) (int, error) {
	if f.writesFail.Load() {
		return 0, syscall.ENETUNREACH
	}
	return f.PacketConn.WriteTo(data, to)
}

func (f *flaky) ReadFrom(buffer []byte) (int, net.Addr, error) {
	if f.readsFail.Load() {
		return 0, nil, errors.New("out of memory")
	}
	return f.PacketConn.ReadFrom(buffer)
}

func TestASocketThatFailsForAWhileOnlyLosesPackets(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		hosts, clients := &flaky{PacketConn: w.socket()}, &flaky{PacketConn: w.socket()}
		w.listen(hosts, quiclink.Options{})
		conn, err := quiclink.Dial(w.Context(), w.host.JoinString(), &quiclink.Options{PacketConn: clients})
		linktest.Must(w, err)
		host, client := linktest.Start(w, netclock.Config{}, w.host), linktest.Start(w, netclock.Config{}, linktest.CloseLater(w, conn))
		client.OnDisconnected(func(err error) { w.Error(err) })
		for _, fault := range []*atomic.Bool{&hosts.writesFail, &hosts.readsFail, &clients.writesFail, &clients.readsFail} {
			fault.Store(true)
			linktest.Play(2*time.Second, nil, host, client)
			fault.Store(false)
			if linktest.Play(10*time.Second, nil, host, client); client.Stats().Stale {
				w.Fatalf("%+v", client.Stats())
			}
		}
	})
}

func TestADialThatCannotSendSaysWhy(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		socket := &flaky{PacketConn: w.socket()}
		socket.writesFail.Store(true)
		_, err := quiclink.Dial(w.Context(), w.host.JoinString(), &quiclink.Options{PacketConn: socket})
		w.wantError(err, netclock.ErrTimeout, syscall.ENETUNREACH.Error())
	})
}
