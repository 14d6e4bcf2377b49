//go:build !js

package weblink

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// serveSocket mounts the host that start makes on a web server, whose WebSocket URL it returns.
func serveSocket(t *testing.T, options HostOptions, start func(HostOptions) *Host) (*Host, string) {
	site := httptest.NewUnstartedServer(nil)
	options.WebSocketURL = "ws://" + site.Listener.Addr().String() + "/play"
	host := start(options)
	site.Config.Handler = host
	site.Start()
	t.Cleanup(site.Close)
	return host, options.WebSocketURL
}

func echoWithSocket(t *testing.T, options HostOptions, closeWith string) (*Host, string) {
	return serveSocket(t, options, func(options HostOptions) *Host { return echo(t, options, time.Now, closeWith) })
}

// hostWithSocket returns a host whose events are the test's to poll.
func hostWithSocket(t *testing.T, udp string, options HostOptions) (*Host, string) {
	return serveSocket(t, options, func(options HostOptions) *Host {
		host, err := Listen(udp, &options)
		linktest.Must(t, err)
		return linktest.CloseLater(t, host)
	})
}

// silentUDP returns the address of a socket that answers nothing, as a firewall does.
func silentUDP(t *testing.T) string {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	linktest.Must(t, err)
	return linktest.CloseLater(t, socket).LocalAddr().String()
}

func start(t *testing.T, join string, options *Options) netclock.Conn {
	t.Helper()
	conn, err := Connect(join, options)
	linktest.Must(t, err)
	return linktest.CloseLater(t, conn)
}

func joinOver(t *testing.T, want Transport, join string, options *Options) netclock.Conn {
	t.Helper()
	conn := start(t, join, options)
	linktest.Next(t, conn, netclock.PeerJoined)
	if got, ok := TransportOf(conn); got != want || !ok {
		t.Errorf("joined over %q, want %q", got, want)
	}
	return conn
}

func failToJoin(t *testing.T, want error, join string) {
	t.Helper()
	conn := start(t, join, nil)
	if left := linktest.Next(t, conn, netclock.PeerLeft); !errors.Is(left.Err, want) {
		t.Errorf("got %v, want %v", left.Err, want)
	}
	if transport, ok := TransportOf(conn); ok {
		t.Errorf("never joined, but is on %q", transport)
	}
}

func TestOneMatchHasEveryTransport(t *testing.T) {
	host, url := hostWithSocket(t, "127.0.0.1:0", HostOptions{})
	joinOver(t, QUIC, host.JoinString(), nil)
	joinOver(t, QUIC, firstChoice(host), nil)
	joinOver(t, WebSocket, url, nil)
	conn, err := quiclink.Dial(t.Context(), host.JoinString(), nil)
	linktest.Must(t, err)
	if id := linktest.CloseLater(t, conn).ID(); id != netclock.HostID+4 {
		t.Errorf("the fourth player is peer %d", id)
	}
	answer := httptest.NewRecorder()
	host.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
	if got := answer.Body.String(); got+","+url != host.JoinString() {
		t.Errorf("a page gets %q", got)
	}
}

func TestBlockedUDPFallsBackInTime(t *testing.T) {
	t.Parallel()
	host, _ := hostWithSocket(t, "127.0.0.1:0", HostOptions{PublicAddr: silentUDP(t)})
	begun := time.Now()
	joinOver(t, WebSocket, host.JoinString(), nil)
	if took := time.Since(begun); took > 3*time.Second {
		t.Errorf("it took %v", took)
	}
}

func TestNeitherARefusalNorAnImpostorCausesAFallback(t *testing.T) {
	t.Parallel()
	var upgrades atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { upgrades.Add(1) }))
	defer site.Close()
	options := HostOptions{WebSocketURL: "ws://" + site.Listener.Addr().String()}
	options.Link.Admit = func(netclock.JoinRequest) error { return errors.New("no") }
	host := echo(t, options, time.Now, "")
	failToJoin(t, netclock.ErrRefused, host.JoinString())
	failToJoin(t, quiclink.ErrUntrusted, strings.Replace(host.JoinString(), strings.Split(host.JoinString(), "@")[0], address.Fingerprint(nil), 1))
	if upgrades.Load() != 0 {
		t.Errorf("%d requests for WebSocket", upgrades.Load())
	}
}

func TestTheFallbackLeavesAHostWithAnotherKey(t *testing.T) {
	t.Parallel()
	host, url := hostWithSocket(t, "127.0.0.1:0", HostOptions{})
	failToJoin(t, quiclink.ErrUntrusted, address.Fingerprint(nil)+"@"+silentUDP(t)+","+url)
	if host.Counters().Admitted != 0 {
		t.Errorf("%+v", host.Counters())
	}
}

func TestAHostNeedsOnlyAPortBehindATLSProxy(t *testing.T) {
	proxy := httptest.NewUnstartedServer(nil)
	proxy.Config.ErrorLog = log.New(io.Discard, "", 0)
	public := "wss://" + proxy.Listener.Addr().String() + "/play"
	host, err := Listen("", &HostOptions{WebSocketURL: public})
	linktest.Must(t, err)
	linktest.CloseLater(t, host)
	site := httptest.NewServer(host)
	defer site.Close()
	proxy.Config.Handler = &httputil.ReverseProxy{Transport: site.Client().Transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: site.Listener.Addr().String()})
		r.SetXForwarded()
	}}
	proxy.StartTLS()
	defer proxy.Close()
	if host.JoinString() != public || host.Addr().String() != public {
		t.Errorf("%s at %v", host.JoinString(), host.Addr())
	}
	failToJoin(t, quiclink.ErrUntrusted, public)

	defer func(original http.RoundTripper) { http.DefaultTransport = original }(http.DefaultTransport)
	http.DefaultTransport = proxy.Client().Transport
	conn := joinOver(t, WebSocket, public, nil)
	linktest.Must(t, host.CloseWithReason("closing time"))
	if left := linktest.Next(t, conn, netclock.PeerLeft); !strings.Contains(left.Err.Error(), "closing time") {
		t.Error(left.Err)
	}
}

func TestPlainTextBeyondLoopbackTakesInsecure(t *testing.T) {
	const plain = "ws://game.test/play"
	if _, err := Connect(plain, nil); !errors.Is(err, ErrInsecure) {
		t.Errorf("Connect: %v", err)
	}
	if _, err := Listen("", &HostOptions{WebSocketURL: plain}); !errors.Is(err, ErrInsecure) {
		t.Errorf("Listen: %v", err)
	}
	for _, c := range []struct {
		from, header, value string
		tls, insecure, want bool
	}{
		{from: "192.0.2.1:1"},
		{from: "192.0.2.1:1", insecure: true, want: true},
		{from: "192.0.2.1:1", tls: true, want: true},
		{from: "192.0.2.1:1", header: "X-Forwarded-Proto", value: "https, http", want: true},
		{from: "192.0.2.1:1", header: "Forwarded", value: `for=a; Proto="https", proto=http`, want: true},
		{from: "127.0.0.1:1", want: true},
		{from: "127.0.0.1:1", header: "X-Forwarded-Proto", value: "http"},
	} {
		host, err := Listen("", &HostOptions{WebSocketURL: "wss://game.test", Insecure: c.insecure})
		linktest.Must(t, err)
		request, answer := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.RemoteAddr, request.Header = c.from, http.Header{"Upgrade": {"websocket"}, c.header: {c.value}}
		if c.tls {
			request.TLS = &tls.ConnectionState{}
		}
		linktest.CloseLater(t, host).ServeHTTP(answer, request)
		if taken := answer.Code != http.StatusForbidden; taken != c.want {
			t.Errorf("%+v: status %d", c, answer.Code)
		}
	}
}

func TestOriginsAreChecked(t *testing.T) {
	_, url := hostWithSocket(t, "", HostOptions{Origins: []string{"https://example.com"}})
	for origin, want := range map[string]bool{"https://example.com": true, "http://example.com": false, "null": false} {
		socket, _, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}) //nolint:bodyclose // Dial owns the body
		if (err == nil) != want {
			t.Errorf("%s: %v", origin, err)
		}
		if err == nil {
			linktest.Must(t, socket.CloseNow())
		}
	}
}

func TestAJoinStringWithoutItsFingerprintIsDamaged(t *testing.T) {
	_, rest, _ := strings.Cut(echo(t, HostOptions{}, time.Now, "").JoinString(), "@")
	if _, err := Connect(rest, nil); !errors.Is(err, ErrAddress) {
		t.Error(err)
	}
}

func TestAClientOutlastsAProxyThatIsRestarting(t *testing.T) {
	host, url := hostWithSocket(t, "", HostOptions{})
	var requests atomic.Int32
	statuses := []int{http.StatusNotFound, http.StatusOK, http.StatusFound}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := int(requests.Add(1)); n <= len(statuses) {
			w.WriteHeader(statuses[n-1])
		} else {
			host.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	conn := start(t, "ws://"+proxy.Listener.Addr().String()+url[strings.LastIndex(url, "/"):], &Options{Reconnect: time.Minute})
	if left := linktest.Next(t, conn, netclock.PeerLeft); !errors.Is(left.Err, ErrAddress) || errors.Is(left.Err, netclock.ErrGaveUp) {
		t.Errorf("it was told %v", left.Err)
	}
	linktest.Next(t, conn, netclock.PeerJoined)
}

func firstChoice(h *Host) string { return strings.Split(h.JoinString(), ",")[0] }
