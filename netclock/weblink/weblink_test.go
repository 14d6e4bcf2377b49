//go:build !js

package weblink

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// What the probe may say.
const (
	echoed           = "echoed; closed: <nil>; over WebTransport"
	echoedOverSocket = "echoed; closed: <nil>; over WebSocket"
	noSession        = "the browser could not connect"
)

const week = 7 * 24 * time.Hour

func TestMain(m *testing.M) {
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	goleak.VerifyTestMain(m)
}

// echo starts a host that sends every message back. A reliable one closes it, if a reason is given.
func echo(t *testing.T, options HostOptions, now func() time.Time, closeWith string) *Host {
	host, err := listen("127.0.0.1:0", &options, now)
	linktest.Must(t, err)
	clock := linktest.Start(t, netclock.Config{}, linktest.CloseLater(t, host))
	clock.OnMessage(func(m netclock.Message) { // a client that has left needs no echo
		switch {
		case !m.Reliable:
			_ = host.Send(m.From, m.Data)
		case closeWith == "":
			_ = host.SendReliable(m.From, m.Data)
		default:
			_ = host.CloseWithReason(closeWith)
		}
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = clock.Run(ctx) })
	t.Cleanup(func() { cancel(); running.Wait() })
	return host
}

func joinNatively(t *testing.T, join string) {
	conn, err := Connect(join, nil)
	linktest.Must(t, err)
	linktest.Next(t, linktest.CloseLater(t, conn), netclock.PeerJoined)
}

func TestInChromium(t *testing.T) {
	// A certificate as an authority would issue it, which the browser is told to trust.
	site := httptest.NewTLSServer(nil)
	site.Close()
	key := sha256.Sum256(site.Certificate().RawSubjectPublicKeyInfo)
	b := newChromium(t, "--ignore-certificate-errors-spki-list="+base64.StdEncoding.EncodeToString(key[:]), "--webtransport-developer-mode")
	allowed := HostOptions{Origins: []string{strings.ToUpper(b.origin) + "/"}}

	host := echo(t, allowed, time.Now, "")
	joinNatively(t, host.JoinString())
	b.join("beside a native player", host.JoinString(), "", echoed)
	linktest.Until(t, "the browser's goodbye", func() bool { return len(host.Counters().Peers) == 1 })

	foreign := echo(t, HostOptions{Origins: []string{"https://example.com"}}, time.Now, "")
	b.join("from a foreign origin", foreign.JoinString(), "", noSession)
	address, _, _ := strings.Cut(host.JoinString(), "/")
	_, hashes, _ := strings.Cut(foreign.JoinString(), "/")
	b.join("with a wrong hash", address+"/"+hashes, "", noSession)
	b.join("with a native join string", address, "", "for native players only")
	if host.Counters().Admitted != 2 || foreign.Counters().Admitted != 0 {
		t.Errorf("%+v and %+v", host.Counters(), foreign.Counters())
	}

	b.join("by a wrapped string", host.JoinString()[:20]+"\n "+host.JoinString()[20:], "", echoed)
	b.joinWithQuirk("small datagrams", host.JoinString(), echoed+"; max age 100")

	guarded := allowed
	guarded.Link.Admit = func(r netclock.JoinRequest) error { return errors.New("not with " + string(r.Data)) }
	b.join("refused", echo(t, guarded, time.Now, "").JoinString(), "guess", "refused by the host: not with guess")
	b.join("closed", echo(t, allowed, time.Now, "closing time").JoinString(), "", "the host has left: closing time")

	var weeksAgo atomic.Int64
	weeksAgo.Store(5)
	old := echo(t, allowed, func() time.Time { return time.Now().Add(-time.Duration(weeksAgo.Load()) * week) }, "")
	stale, lookup := old.JoinString(), httptest.NewServer(old)
	defer lookup.Close()
	weeksAgo.Store(2)
	recent := old.JoinString()
	weeksAgo.Store(0)
	b.join("two renewals later", recent, "", echoed)
	b.join("five renewals later", stale, "", noSession)
	b.join("by the current hash, from another origin", lookup.URL, "", echoed)
	joinNatively(t, stale)

	certified := allowed
	certified.Link.TLS = &tls.Config{Certificates: site.TLS.Certificates}
	b.join("with a real certificate", echo(t, certified, time.Now, "").JoinString(), "", echoed)

	testFallback(t, b)
}

func testFallback(t *testing.T, b *browser) {
	allowed := HostOptions{Origins: []string{b.origin}}
	host, url := echoWithSocket(t, allowed, "")
	b.join("with both on offer", host.JoinString(), "", echoed)
	b.join("by a WebSocket URL", url, "", echoedOverSocket)
	b.joinWithQuirk("no WebTransport", host.JoinString(), echoedOverSocket)
	b.joinWithQuirk("no WebTransport", "http"+strings.TrimPrefix(url, "ws"), echoedOverSocket)
	b.joinWithQuirk("no WebTransport", firstChoice(host), ErrUnsupported.Error())
	b.join("in plain text beyond loopback", "ws://game.test", "", ErrInsecure.Error())

	foreign, foreignURL := echoWithSocket(t, HostOptions{Origins: []string{"https://example.com"}}, "")
	b.join("from a foreign origin", foreignURL, "", noSession)
	otherKey := strings.Replace(firstChoice(foreign), foreign.Addr().String(), host.Addr().String(), 1)
	b.join("with another host's key", otherKey+","+url, "", "has another key")
	_, closingURL := echoWithSocket(t, allowed, "closing time")
	b.join("closed", closingURL, "", "the host has left: closing time")

	blocked, start := allowed, time.Now()
	blocked.PublicAddr = silentUDP(t)
	blocked.Link.Admit = func(netclock.JoinRequest) error {
		if took := time.Since(start); took > 3*time.Second {
			t.Errorf("the fallback took %v", took)
		}
		return nil
	}
	host, _ = echoWithSocket(t, blocked, "")
	b.join("with UDP blocked", host.JoinString(), "", echoedOverSocket)
}

func TestCertificatesSurviveARestart(t *testing.T) {
	options := HostOptions{PublicAddr: "game.test:1", Link: quiclink.Options{IdentityFile: filepath.Join(t.TempDir(), "host.pem")}}
	first, second := echo(t, options, time.Now, ""), echo(t, options, time.Now, "")
	if first.JoinString() != second.JoinString() || !strings.Contains(first.JoinString(), "@game.test:1/") {
		t.Errorf("%s, then %s", first.JoinString(), second.JoinString())
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, origin := range []string{"example.com", "https://example.com/game", "https://a*.example.com"} {
		if _, err := Listen("127.0.0.1:0", &HostOptions{Origins: []string{origin}}); !errors.Is(err, netclock.ErrConfig) {
			t.Errorf("%s: %v", origin, err)
		}
	}
	if _, err := Connect("127.0.0.1:1", &Options{Timeout: -1}); !errors.Is(err, netclock.ErrConfig) {
		t.Error(err)
	}
	if _, err := Listen("127.0.0.1:0", &HostOptions{Link: quiclink.Options{JoinData: []byte("sesame")}}); !errors.Is(err, netclock.ErrConfig) {
		t.Errorf("a password that nothing checks: %v", err)
	}
	if conn, err := Connect(net.JoinHostPort("127.0.0.1", "1")+"/abc", nil); !errors.Is(err, ErrAddress) || conn != nil {
		t.Error(err)
	}
}

func TestABrowsersBuildLinksNeitherQUICNorHTTP(t *testing.T) {
	if linked := goTool(t, "list", "-deps", "."); strings.Contains(linked, "quic-go") || strings.Contains(linked, "net/http") || !strings.Contains(linked, "syscall/js") {
		t.Error(linked)
	}
}
