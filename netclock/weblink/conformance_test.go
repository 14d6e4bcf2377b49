//go:build !js

package weblink

import (
	"net"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/conformance"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// While a stallingListener is down, its connections hold up all bytes, as TCP does in an outage.
type stallingListener struct {
	net.Listener
	down atomic.Bool
}

func (l *stallingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &stallingConn{Conn: conn, down: &l.down}, nil
}

type stallingConn struct {
	net.Conn
	down   *atomic.Bool
	closed atomic.Bool
}

func (c *stallingConn) stall() {
	for c.down.Load() && !c.closed.Load() {
		time.Sleep(5 * time.Millisecond)
	}
}

func (c *stallingConn) Read(buffer []byte) (int, error) {
	defer c.stall()
	return c.Conn.Read(buffer)
}

func (c *stallingConn) Write(data []byte) (int, error) {
	c.stall()
	return c.Conn.Write(data)
}

func (c *stallingConn) Close() error {
	c.closed.Store(true)
	return c.Conn.Close()
}

func listenForConformance(t *testing.T, o conformance.Options) conformance.Network {
	site := httptest.NewUnstartedServer(nil)
	listener := &stallingListener{Listener: site.Listener}
	link := quiclink.Options{Admit: o.Admit, Limits: o.Limits, Timeout: o.Timeout}
	host, err := Listen("", &HostOptions{WebSocketURL: "ws://" + listener.Addr().String(), Link: link})
	linktest.Must(t, err)
	site.Listener, site.Config.Handler = listener, host
	site.Start()
	t.Cleanup(func() {
		listener.down.Store(false)
		site.Close()
	})
	connect := func(o conformance.Options) (netclock.Conn, error) {
		return Connect(host.JoinString(), &Options{JoinData: o.JoinData, Reconnect: o.Reconnect, Timeout: o.Timeout})
	}
	return conformance.Network{Host: host, Connect: connect, SetDown: listener.down.Store}
}

func TestWebSocketConforms(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Transport{Listen: listenForConformance})
}
