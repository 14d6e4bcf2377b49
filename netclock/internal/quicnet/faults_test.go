package quicnet

import (
	"errors"
	"net"
	"testing"

	"github.com/quic-go/quic-go"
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
