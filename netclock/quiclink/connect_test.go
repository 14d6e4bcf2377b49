package quiclink_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func listen(t *testing.T, options *quiclink.Options) *quiclink.Host {
	t.Helper()
	host, err := quiclink.Listen("127.0.0.1:0", options)
	linktest.Must(t, err)
	return linktest.CloseLater(t, host)
}

func TestTwoClocksAgreeOverRealUDP(t *testing.T) {
	host := listen(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	conn, err := quiclink.Dial(ctx, host.Addr().String(), &quiclink.Options{Fingerprint: host.Fingerprint()})
	cancel() // bounds the dial alone
	linktest.Must(t, err)
	linktest.CloseLater(t, conn)
	a, b := linktest.Start(t, netclock.Config{TickRate: 60}, host), linktest.Start(t, netclock.Config{}, conn)
	linktest.Until(t, "both to be on one tick past 30", func() bool {
		a.Advance()
		b.Advance()
		return a.Tick() > 30 && a.Tick() == b.Tick()
	})
}

func TestTheHostIsAlwaysVerified(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	web.Close()
	roots := x509.NewCertPool()
	roots.AddCert(web.Certificate())
	own, other := listen(t, nil), listen(t, &quiclink.Options{TLS: &tls.Config{Certificates: web.TLS.Certificates}})
	for name, c := range map[string]struct {
		addr    string
		options quiclink.Options
		want    error
	}{
		"a pasted join string":        {addr: " “" + strings.ToUpper(own.JoinString()) + "”\n"},
		"a certificate's fingerprint": {addr: other.JoinString()},
		"the user's roots":            {addr: other.Addr().String(), options: quiclink.Options{TLS: &tls.Config{RootCAs: roots}}},
		"insecure":                    {addr: own.Addr().String(), options: quiclink.Options{Insecure: true}},
		"the system's roots":          {addr: own.Addr().String(), want: quiclink.ErrUntrusted},
		"the wrong roots":             {own.Addr().String(), quiclink.Options{TLS: &tls.Config{RootCAs: roots}}, quiclink.ErrUntrusted},
		"the wrong fingerprint":       {own.Addr().String(), quiclink.Options{Fingerprint: other.Fingerprint(), Insecure: true}, quiclink.ErrUntrusted},
		"half a fingerprint":          {addr: own.JoinString()[9:], want: quiclink.ErrAddress},
		"two fingerprints":            {own.JoinString(), quiclink.Options{Fingerprint: other.Fingerprint()}, quiclink.ErrAddress},
		"hashes with no fingerprint":  {addr: own.Addr().String() + "/" + own.Fingerprint(), want: quiclink.ErrAddress},
		"no port":                     {addr: "127.0.0.1", want: quiclink.ErrAddress},
		"a port out of range":         {addr: "127.0.0.1:70000", want: quiclink.ErrAddress},
		"nothing":                     {want: quiclink.ErrAddress},
		"a negative timeout":          {own.JoinString(), quiclink.Options{Timeout: -1}, netclock.ErrConfig},
	} {
		client, err := quiclink.Dial(t.Context(), c.addr, &c.options)
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		if err == nil {
			linktest.Must(t, client.Close())
		}
	}
}

func TestListenNamesWhatIsWrong(t *testing.T) {
	for _, addr := range []string{"", "4433", "127.0.0.1:99999"} {
		if _, err := quiclink.Listen(addr, nil); !errors.Is(err, quiclink.ErrAddress) {
			t.Errorf("Listen(%q): %v", addr, err)
		}
	}
	taken := listen(t, nil).Addr().String()
	if _, err := quiclink.Listen(taken, nil); err == nil || !strings.Contains(err.Error(), taken) {
		t.Errorf("a port in use: %v", err)
	}
}

func TestNoHostIsAnErrorNotAHang(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		path := netsim.NewPath(rtt80, 1)
		path.Cut(time.Hour)
		start := time.Now()
		if _, err := w.dial(path, quiclink.Options{}); !errors.Is(err, netclock.ErrTimeout) || time.Since(start) > 10*time.Second {
			w.Errorf("after %v: %v", time.Since(start), err)
		}
		ctx, cancel := context.WithTimeout(w.Context(), time.Second)
		defer cancel()
		options := &quiclink.Options{PacketConn: linktest.CloseLater(w, path.Wrap(w.socket()))}
		if _, err := quiclink.Dial(ctx, w.host.JoinString(), options); !errors.Is(err, context.DeadlineExceeded) {
			w.Errorf("with a deadline: %v", err)
		}
	})
}

func TestConnectNeverHoldsUpAFrame(t *testing.T) {
	for _, reachable := range []bool{true, false} {
		inWorld(t, quiclink.Options{}, func(w *world) {
			path := netsim.NewPath(rtt80, 1)
			if !reachable {
				path.Cut(time.Hour)
			}
			start := time.Now()
			conn, err := quiclink.Connect(w.host.JoinString(), &quiclink.Options{PacketConn: linktest.CloseLater(w, path.Wrap(w.socket()))})
			linktest.Must(w, err)
			host, client := linktest.Start(w, netclock.Config{}, w.host), linktest.Start(w, netclock.Config{}, linktest.CloseLater(w, conn))
			if time.Since(start) > 0 {
				w.Error("Connect or Start waited")
			}
			var lost []error
			client.OnDisconnected(func(err error) { lost = append(lost, err) })
			linktest.Play(500*time.Millisecond, nil, host, client)
			if client.Synced() != reachable {
				w.Errorf("reachable %v, synced %v", reachable, client.Synced())
			}
			linktest.Play(20*time.Second, nil, host, client)
			if reachable == (len(lost) == 1 && errors.Is(lost[0], netclock.ErrTimeout)) {
				w.Errorf("reachable %v, disconnects %v", reachable, lost)
			}
		})
	}
}

func TestPlaysThroughAVPNThatDropsLargePackets(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		conn, _ := w.join(netsim.Symmetric(netsim.Direction{Delay: 40 * time.Millisecond, MTU: 1232}))
		linktest.Must(w, conn.Send(netclock.HostID, make([]byte, netclock.MaxDatagramSize)))
		linktest.Next(w, w.host, netclock.PeerMessage)
		host, client := linktest.Start(w, netclock.Config{}, w.host), linktest.Start(w, netclock.Config{}, conn)
		linktest.Play(5*time.Second, nil, host, client)
		if off := (host.Time() - client.Time()).Abs(); !client.Synced() || off > time.Millisecond {
			w.Errorf("synced %v, off by %v", client.Synced(), off)
		}
	})
}

// On real UDP, where quic-go would otherwise discover that larger packets get through.
func TestAHostsPacketsStaySmallEnoughForAVPNThatComesUpLater(t *testing.T) {
	host, err := quiclink.Listen("127.0.0.1:0", nil)
	linktest.Must(t, err)
	linktest.CloseLater(t, host)
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	linktest.Must(t, err)
	path := netsim.NewPath(netsim.Profile{}, 1)
	conn, err := quiclink.Dial(t.Context(), host.JoinString(), &quiclink.Options{PacketConn: linktest.CloseLater(t, path.Wrap(socket))})
	linktest.Must(t, err)
	linktest.CloseLater(t, conn)
	linktest.Next(t, conn, netclock.PeerJoined)
	for round := range 21 {
		if round == 20 {
			path.Set(netsim.Symmetric(netsim.Direction{MTU: 1232}))
		}
		linktest.Must(t, host.SendReliable(conn.ID(), make([]byte, 10_000)))
		linktest.Next(t, conn, netclock.PeerMessage)
	}
}
