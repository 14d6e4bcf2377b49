package quiclink_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

// ownLink puts a clock on a quic-go connection between two players.
type ownLink struct {
	conn       *quic.Conn
	self, peer netclock.PeerID
	outgoing   chan []byte
	events     chan netclock.LinkEvent
	receive    atomic.Pointer[func(netclock.PeerID, netclock.Channel, []byte)]
}

func newOwnLink(conn *quic.Conn, self, peer netclock.PeerID) *ownLink {
	l := &ownLink{conn: conn, self: self, peer: peer}
	l.outgoing, l.events = make(chan []byte, 32), make(chan netclock.LinkEvent, 2)
	l.events <- netclock.LinkEvent{Kind: netclock.PeerJoined, Peer: peer}
	go l.read()
	go l.write()
	return l
}

func (l *ownLink) read() {
	for {
		data, err := l.conn.ReceiveDatagram(context.Background())
		if err != nil {
			l.events <- netclock.LinkEvent{Kind: netclock.PeerLeft, Peer: l.peer, Err: err}
			return
		}
		// The game's own datagrams would start with netclock.GameChannel, and branch off here.
		if receive := l.receive.Load(); receive != nil && len(data) > 0 {
			(*receive)(l.peer, netclock.Channel(data[0]), data[1:])
		}
	}
}

// write has a goroutine to itself because quic-go's SendDatagram can block.
func (l *ownLink) write() {
	for {
		select {
		case data := <-l.outgoing:
			_ = l.conn.SendDatagram(data)
		case <-l.conn.Context().Done():
			return
		}
	}
}

func (l *ownLink) ID() netclock.PeerID { return l.self }

func (l *ownLink) SendDatagram(_ netclock.PeerID, channel netclock.Channel, data []byte) error {
	select {
	case l.outgoing <- append([]byte{byte(channel)}, data...):
	default: // lost, as any datagram may be
	}
	return nil
}

func (l *ownLink) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (func(), error) {
	if !l.receive.CompareAndSwap(nil, &receive) {
		return nil, netclock.ErrLinkInUse
	}
	return func() { l.receive.Store(nil) }, nil
}

func (l *ownLink) Poll() (netclock.LinkEvent, bool) {
	select {
	case event := <-l.events:
		return event, true
	default:
		return netclock.LinkEvent{}, false
	}
}

func (l *ownLink) Disconnect(_ netclock.PeerID, reason error) {
	go func() { _ = l.conn.CloseWithError(0, reason.Error()) }()
}

func TestAClockRunsOnAConnectionThatTheGameAlreadyHas(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	web.Close()
	config := &tls.Config{Certificates: web.TLS.Certificates, RootCAs: x509.NewCertPool(), NextProtos: []string{"game"}}
	config.RootCAs.AddCert(web.Certificate())
	listener, err := quic.ListenAddr("127.0.0.1:0", config, &quic.Config{EnableDatagrams: true})
	linktest.Must(t, err)
	linktest.CloseLater(t, listener)
	dialed, err := quic.DialAddr(t.Context(), listener.Addr().String(), config, &quic.Config{EnableDatagrams: true})
	linktest.Must(t, err)
	accepted, err := listener.Accept(t.Context())
	linktest.Must(t, err)

	host := linktest.Start(t, netclock.Config{}, newOwnLink(accepted, netclock.HostID, 2))
	client := linktest.Start(t, netclock.Config{}, newOwnLink(dialed, 2, netclock.HostID))
	until := func(what string, done func() bool) {
		linktest.Until(t, what, func() bool {
			host.Advance()
			client.Advance()
			return done()
		})
	}
	until("both to be on one tick past 10", func() bool { return host.Tick() > 10 && host.Tick() == client.Tick() })
	linktest.Must(t, accepted.CloseWithError(0, ""))
	until("the disconnect", func() bool { return !client.Synced() })
}
