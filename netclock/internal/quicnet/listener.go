package quicnet

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock/internal/address"
	"github.com/ebitempo/ebitempo/netclock/internal/peers"
)

// Options holds the fields of the same names in quiclink.Options.
type Options struct {
	Fingerprint  string
	TLS          *tls.Config
	Insecure     bool
	IdentityFile string
	Timeout      time.Duration
	PacketConn   net.PacketConn
}

// A Listener is a peers.Host that takes its sessions from a UDP socket.
type Listener struct {
	*peers.Host
	Fingerprint string

	socket    socket
	listener  *quic.Listener
	accepting sync.WaitGroup
	close     func() error
}

// Listen opens addr, unless the options bring a socket.
func Listen(addr string, options Options) (*Listener, error) {
	config, err := quicConfig(options.Timeout)
	if err != nil {
		return nil, err
	}
	config.MaxIncomingStreams = 1
	tlsConfig, err := hostTLS(options)
	if err != nil {
		return nil, err
	}
	l := &Listener{Host: peers.NewHost()}
	if l.Fingerprint, err = fingerprintOf(tlsConfig); err != nil {
		return nil, err
	}
	if l.socket, err = openSocket(addr, options.PacketConn); err != nil {
		return nil, err
	}
	if l.listener, err = l.socket.Listen(tlsConfig, config); err != nil {
		l.socket.close()
		return nil, err
	}
	l.close = sync.OnceValue(l.shutDown)
	l.accepting.Go(l.accept)
	return l, nil
}

func (l *Listener) accept() {
	for {
		conn, err := l.listener.Accept(context.Background())
		if err != nil {
			return
		}
		l.Serve(newSession(conn, conn.AcceptStream))
	}
}

// Addr returns the socket's address.
func (l *Listener) Addr() net.Addr { return l.listener.Addr() }

// JoinString returns the fingerprint with an address that others can dial.
func (l *Listener) JoinString() string {
	local, err := netip.ParseAddrPort(l.Addr().String())
	if err != nil { // a socket of the user's that is not on IP
		return l.Fingerprint + "@" + l.Addr().String()
	}
	ip := local.Addr().Unmap()
	if ip.IsUnspecified() {
		ip = machineAddress()
	}
	return address.Address{Fingerprint: l.Fingerprint, Host: ip.String(), Port: local.Port()}.String()
}

func machineAddress() netip.Addr {
	all, _ := net.InterfaceAddrs() // with none, loopback is all that there is
	for _, a := range all {
		if p, err := netip.ParsePrefix(a.String()); err == nil && p.Addr().Is4() && p.Addr().IsGlobalUnicast() {
			return p.Addr()
		}
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

// Close implements netclock.Conn.
func (l *Listener) Close() error { return l.close() }

func (l *Listener) shutDown() error {
	err := l.Host.Close()
	l.socket.close()
	l.accepting.Wait()
	return err
}

// A socket is a QUIC transport that knows whether its UDP socket is its own to close.
type socket struct {
	*quic.Transport
	owned bool
}

func openSocket(addr string, given net.PacketConn) (socket, error) {
	if given != nil {
		return socket{Transport: &quic.Transport{Conn: given}}, nil
	}
	if _, _, err := net.SplitHostPort(addr); err != nil { // "" would listen on every interface
		return socket{}, fmt.Errorf("%w: %q is not host:port", address.ErrInvalid, addr)
	}
	local, err := net.ResolveUDPAddr("udp", addr)
	if err != nil {
		return socket{}, fmt.Errorf("%w: %w", address.ErrInvalid, err)
	}
	conn, err := net.ListenUDP("udp", local)
	if err != nil {
		return socket{}, err
	}
	return socket{&quic.Transport{Conn: conn}, true}, nil
}

// close has no error to give: nothing is left to lose once the connections have ended.
func (s socket) close() {
	if s.Transport == nil {
		return
	}
	_ = s.Close()
	if s.owned {
		_ = s.Conn.Close()
	}
}
