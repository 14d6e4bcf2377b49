package relay

import (
	"bufio"
	"errors"
	"net"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/quota"
)

func newCall(roomEnded <-chan struct{}) (ends [2]*end) {
	c := newCircuit(netip.MustParseAddr("203.0.113.2"), 1e6, &meter{daily: quota.NewRate(1e9, 0, time.Hour)}, roomEnded)
	return [2]*end{{circuit: c, side: 0}, {circuit: c, side: 1}}
}

func (e *end) open() *port { return e.circuit.open(e, false, func() {}) }

// No packet is sent here: a port is no socket.
func TestAPacketGoesToTheOtherEndOfItsCallOrNowhere(t *testing.T) {
	call, other := newCall(nil), newCall(nil)
	ours, spare, theirs, strangers := call[0].open(), call[0].open(), call[1].open(), other[1].open()
	for _, to := range []net.Addr{
		spare.addr, &net.UDPAddr{IP: theirs.addr.IP, Port: 53}, &net.UDPAddr{IP: theirs.addr.IP, Port: 65535},
		&net.UDPAddr{IP: net.IP{10, 0, 0, 1}, Port: theirs.addr.Port}, &net.TCPAddr{IP: theirs.addr.IP, Port: theirs.addr.Port}, theirs.addr,
	} {
		_, _ = ours.WriteTo([]byte("hello"), to)
	}
	if len(theirs.arrived) != 1 || len(spare.arrived)+len(strangers.arrived) != 0 || ours.end.circuit.meter.packets.Load() != 1 {
		t.Errorf("%d, %d and %d have arrived", len(theirs.arrived), len(spare.arrived), len(strangers.arrived))
	}
}

func TestATicketRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call, opened := newCall(nil), 0
		for opened < 100 && call[0].open() != nil {
			opened++
		}
		if time.Sleep(ticketLife + time.Second); opened != portsPerSide/2 || call[1].open() != nil {
			t.Errorf("it has opened %d ports, or one after its time", opened)
		}
	})
}

func TestAPortEndsWithItsRoomHoweverBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan struct{})
		call := newCall(ended)
		ours, theirs := call[0].open(), call[1].open()
		for i := range 22 {
			if i == 20 {
				close(ended)
			}
			time.Sleep(sweepGap)
			_, _ = ours.WriteTo(nil, theirs.addr)
			if isOver := call[0].circuit.sweep(0, false); isOver != (i == 21) {
				t.Fatalf("at sweep %d it is over: %v", i, isOver)
			}
		}
	})
}

func TestAStreamBringsWholeFramesAndNoLongOne(t *testing.T) {
	ours, theirs := net.Pipe()
	defer func() { _ = ours.Close() }()
	go func() {
		for _, b := range []byte{0x40, 0, 0, 5, 1, 2, 3, 4, 5, 0, 0, 0, 0x40, 0, 0xff, 0xff} {
			_, _ = theirs.Write([]byte{b})
		}
	}()
	s, buffer := &stream{Conn: ours, frames: bufio.NewReaderSize(ours, maxFrame)}, make([]byte, maxFrame)
	if n, err := s.Read(buffer); n != 12 || err != nil {
		t.Errorf("got %d bytes and %v", n, err)
	}
	if _, err := s.Read(buffer); !errors.Is(err, errLongFrame) {
		t.Errorf("got %v", err)
	}
}
