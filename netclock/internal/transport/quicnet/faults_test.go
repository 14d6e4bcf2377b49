package quicnet

import (
	"errors"
	"net"
	"runtime"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"golang.org/x/net/ipv4"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

func TestARealSocketKeepsItsBatchesAndForgivesAFailedWrite(t *testing.T) {
	s, err := openSocket("127.0.0.1:0", nil)
	if err != nil {
		t.Fatal(err)
	}
	conn, ok := s.Conn.(quic.OOBCapablePacketConn)
	if !ok {
		t.Fatalf("quic-go would read %T packet by packet", s.Conn)
	}
	itself, _ := conn.LocalAddr().(*net.UDPAddr)
	if _, _, err := conn.WriteMsgUDP(make([]byte, 1<<17), nil, itself); err != nil || s.faults.lastWrite.Load() == nil {
		t.Errorf("too large a packet: got %v, and kept %v", err, s.faults.lastWrite.Load())
	}
	s.close()
	if _, _, err := conn.WriteMsgUDP([]byte{0}, nil, itself); !errors.Is(err, net.ErrClosed) {
		t.Errorf("closed: got %v", err)
	}
}

func TestABatchReadOutlastsAnError(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux's way of reporting a closed port")
	}
	other, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IP{127, 0, 0, 1}})
	linktest.Must(t, err)
	linktest.CloseLater(t, other)
	addr, _ := other.LocalAddr().(*net.UDPAddr)
	conn, err := net.DialUDP("udp", nil, addr)
	linktest.Must(t, err)
	linktest.CloseLater(t, conn)
	_, err = other.WriteTo([]byte("hi"), conn.LocalAddr())
	linktest.Must(t, errors.Join(err, other.Close(), conn.SetDeadline(time.Now().Add(time.Minute))))
	_, err = conn.Write([]byte{0}) // the next read fails with "connection refused"
	linktest.Must(t, err)

	batch := []ipv4.Message{{Buffers: [][]byte{make([]byte, 8)}}}
	wrapped, _ := new(faults).wrap(conn).(lossyUDPConn)
	if n, err := wrapped.ReadBatch(batch, 0); n != 1 || batch[0].N != 2 {
		t.Errorf("read %d messages: %v", n, err)
	}
}
