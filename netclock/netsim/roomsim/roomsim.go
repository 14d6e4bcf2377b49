//go:build !js

// Package roomsim runs roomlink on an internet that exists only in memory: a real rendezvous, and homes behind routers of four kinds.
// ICE, TURN, QUIC, WebRTC and TLS are the real ones, and TCP is [netsim.Path.TCP]. Inside testing/synctest it runs in virtual time.
package roomsim

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

const webPort, relayPort = 443, 3478

// An Internet has a rendezvous and any number of homes. Any goroutine may use it.
type Internet struct {
	server      *machine
	world       *world
	certificate tls.Certificate
	roots       *x509.CertPool

	mu   sync.Mutex
	stop func() // nil while no rendezvous runs
}

// New returns one with no rendezvous running. Under synctest, call it inside the bubble.
func New() *Internet {
	n := &Internet{world: newWorld(), roots: x509.NewCertPool()}
	n.server = n.world.add(public, nil)
	key, private, _ := ed25519.GenerateKey(nil) // never fails
	template := &x509.Certificate{IPAddresses: []net.IP{n.server.address().AsSlice()}, NotAfter: time.Now().AddDate(1, 0, 0)}
	der, _ := x509.CreateCertificate(rand.Reader, template, template, key, private) // the template is legal
	leaf, _ := x509.ParseCertificate(der)
	n.certificate = tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
	n.roots.AddCert(leaf)
	return n
}

// Start starts a rendezvous, in place of any that runs. It fails only on a bad option, and ignores the options' sockets.
// around, if not nil, returns the handler to serve in place of the rendezvous's own.
func (n *Internet) Start(options *rendezvous.Options, around func(http.Handler) http.Handler) (*rendezvous.Server, error) {
	n.Stop()
	o := rendezvous.Options{Logger: slog.New(slog.DiscardHandler)}
	if options != nil {
		o = *options
	}
	o.UDP, o.TCP = n.server.listenUDP(relayPort), n.server.listenTCP(relayPort)
	meeting, err := rendezvous.New(n.server.address().String(), &o)
	if err != nil {
		_, _ = o.UDP.Close(), o.TCP.Close() // never fail
		return nil, err
	}
	web := &http.Server{Handler: meeting, ReadHeaderTimeout: 5 * time.Second, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0)}
	if around != nil {
		web.Handler = around(meeting)
	}
	listener := tls.NewListener(n.server.listenTCP(webPort), &tls.Config{Certificates: []tls.Certificate{n.certificate}, MinVersion: tls.VersionTLS13})
	served := make(chan error)
	go func() { served <- web.Serve(listener) }()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stop = func() { _, _, _ = web.Close(), meeting.Close(), <-served } // nothing is left to lose
	return meeting, nil
}

// Stop ends the rendezvous, if one runs.
func (n *Internet) Stop() {
	n.mu.Lock()
	stop := n.stop
	n.stop = nil
	n.mu.Unlock()
	if stop != nil {
		stop()
	}
}

// Close ends the rendezvous and every home. Close their Conns first.
func (n *Internet) Close() {
	n.Stop()
	n.world.close()
}

// A Router is the kind of a home's.
type Router int

const (
	// Open lets all UDP in, as with a forwarded port.
	Open Router = iota
	// Easy gives a socket one outside port, and lets in only replies.
	Easy
	// Hard gives a socket another port for each destination, as many mobile networks do.
	Hard
	// NoUDP passes only TCP.
	NoUDP

	public // no router at all
)

func (r Router) String() string { return [...]string{"open", "easy", "hard", "no UDP", "public"}[r] }

// A Home is one machine behind a router. Any goroutine may call its methods.
type Home struct {
	// IsBrowser makes the Conns that are given Options from now on speak only WebRTC.
	IsBrowser bool

	machine *machine
	server  netip.Addr
	roots   *x509.CertPool
}

// NewHome adds one. path lies between it and the rendezvous, and between it and every home that was made before it. nil is a perfect one.
func (n *Internet) NewHome(router Router, path *netsim.Path) *Home {
	return &Home{machine: n.world.add(router, path), server: n.server.address(), roots: n.roots}
}

// Options returns a copy of some, or the defaults, for a Conn in this home.
func (h *Home) Options(options *roomlink.Options) *roomlink.Options {
	var o roomlink.Options
	if options != nil {
		o = *options
	}
	o.Rendezvous = "wss://" + h.server.String()
	o.Network = traverse.NewNetwork(sockets{machine: h.machine}, h.machine.dial, h.roots, h.IsBrowser)
	return &o
}

// Address returns the home's public one.
func (h *Home) Address() netip.Addr { return h.machine.address() }

// Cut drops all that the home sends or is sent, for d from now. Cut(0) mends it. Its path's Cut does the same.
func (h *Home) Cut(d time.Duration) { h.machine.path.Cut(d) }

// Move takes the machine to another network. Its old sockets and connections fall silent.
func (h *Home) Move(router Router) { h.machine.move(router) }
