package link

import (
	"slices"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wiretest"
)

// A scriptedConn gives the events that it is handed, and keeps what it is sent.
type scriptedConn struct {
	netclock.Conn
	id      netclock.PeerID
	events  []netclock.LinkEvent
	receive receiver
	sent    []byte
}

func (c *scriptedConn) ID() netclock.PeerID { return c.id }

func (c *scriptedConn) Attach(receive receiver) (func(), error) {
	c.receive = receive
	return nil, nil
}

func (c *scriptedConn) Poll() (e netclock.LinkEvent, ok bool) {
	if ok = len(c.events) > 0; ok {
		e, c.events = c.events[0], c.events[1:]
	}
	return e, ok
}

func (c *scriptedConn) SendDatagram(to netclock.PeerID, _ netclock.Channel, data []byte) error {
	return c.SendReliable(to, data)
}

func (c *scriptedConn) SendReliable(_ netclock.PeerID, data []byte) error {
	c.sent = slices.Clone(data)
	return nil
}

func TestAMessageThatOvertakesItsSendersFirstPingWaitsAndKeepsItsPlace(t *testing.T) {
	clientConn, hostConn := &scriptedConn{id: 2}, &scriptedConn{id: netclock.HostID}
	var got []string
	client := NewLane(clientConn, "game", 0, Handlers{})
	host := NewLane(hostConn, "game", 0, Handlers{Message: func(_ netclock.PeerID, _ wire.Kind, r *wire.Reader) { got = append(got, "ours "+string(r.Rest)) }})
	_, _ = host.Attach(func(netclock.PeerID, netclock.Channel, []byte) {})
	copy(client.own[len(markStart):], "secret")

	var out wire.Outbox
	out.Add(netclock.HostID, wire.Reliable, wire.Begin(wire.Hello), []byte("hi"))
	client.Post(&out)
	wiretest.Want(t, clientConn.sent, "e76e 736563726574 01 6869")
	for _, data := range []string{"first", string(clientConn.sent), "\xe7n is the game's", "last"} {
		hostConn.events = append(hostConn.events, netclock.LinkEvent{Kind: netclock.PeerMessage, Peer: 2, Data: []byte(data)})
	}
	poll := func() {
		for range 10 {
			if e, ok := host.Poll(); ok {
				got = append(got, string(e.Data))
			}
		}
	}
	poll()
	got = append(got, "the ping")
	_ = client.SendDatagram(netclock.HostID, netclock.ClockChannel, []byte{0xaa})
	wiretest.Want(t, clientConn.sent, "aa e76e 736563726574 e76e7470")
	hostConn.receive(2, netclock.ClockChannel, clientConn.sent)
	poll()
	if want := []string{"first", "the ping", "ours hi", "\xe7n is the game's", "last"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
