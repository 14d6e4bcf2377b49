//go:build !js

package weblink

import (
	"crypto/tls"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

func TestABrokenStreamIsAProtocolViolation(t *testing.T) {
	host, err := Listen("127.0.0.1:0", &HostOptions{Origins: []string{"*"}})
	linktest.Must(t, err)
	linktest.CloseLater(t, host)
	transport := linktest.CloseLater(t, &webtransport.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}})
	response, session, err := transport.Dial(t.Context(), "https://"+host.Addr().String()+"/ebitempo", nil)
	linktest.Must(t, err)
	defer func() { _ = response.Body.Close() }()
	stream, err := session.OpenStream()
	linktest.Must(t, err)
	_, err = stream.Write([]byte("\x01\x00\x00\x00\x0c\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"))
	linktest.Must(t, err)
	linktest.Next(t, host, netclock.PeerJoined)
	stream.CancelWrite(7)
	if left := linktest.Next(t, host, netclock.PeerLeft); !errors.Is(left.Err, netclock.ErrProtocol) {
		t.Errorf("left with %v", left.Err)
	}
	<-session.Context().Done()
}

func TestASecondRequestEndsTheConnection(t *testing.T) {
	host, err := Listen("127.0.0.1:0", &HostOptions{Origins: []string{"https://example.com"}})
	linktest.Must(t, err)
	linktest.CloseLater(t, host)
	conn, err := quic.DialAddr(t.Context(), host.Addr().String(),
		&tls.Config{InsecureSkipVerify: true, NextProtos: []string{http3.NextProtoH3}}, nil)
	linktest.Must(t, err)
	client := linktest.CloseLater(t, &http3.Transport{}).NewClientConn(conn)
	answers := 0
	for range 3 {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+host.Addr().String(), nil)
		linktest.Must(t, err)
		if response, err := client.RoundTrip(request); err == nil {
			answers++
			linktest.Must(t, response.Body.Close())
		}
	}
	if <-conn.Context().Done(); answers != 1 {
		t.Errorf("%d requests were answered", answers)
	}
}

func TestTheHostStatesTheLimitsThatSafariNeeds(t *testing.T) {
	host := echo(t, HostOptions{}, time.Now, "")
	conn, err := quic.DialAddr(t.Context(), host.Addr().String(),
		&tls.Config{InsecureSkipVerify: true, NextProtos: []string{http3.NextProtoH3}}, &quic.Config{EnableDatagrams: true})
	linktest.Must(t, err)
	defer func() { _ = conn.CloseWithError(0, "") }()
	client := linktest.CloseLater(t, &http3.Transport{}).NewClientConn(conn)
	<-client.ReceivedSettings()
	for name, setting := range map[string]uint64{"data": 0x2b61, "one-way streams": 0x2b64, "two-way streams": 0x2b65} {
		if client.Settings().Other[setting] == 0 {
			t.Errorf("no limit on %s", name)
		}
	}
}
