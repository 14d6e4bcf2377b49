package quicnet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/hedge"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// ErrUntrusted is quiclink.ErrUntrusted.
var ErrUntrusted = errors.New("the host could not prove who it is")

// A Dialer opens sessions to one host. Its calls must not overlap, and each ends the session before it.
type Dialer struct {
	target     address.Address
	given      net.PacketConn
	tlsConfig  *tls.Config
	quicConfig *quic.Config
	lookUp     func(ctx context.Context, network, host string) ([]netip.Addr, error)
	socket     socket // the latest dial's
}

// NewDialer checks the target and the options. It opens no socket yet.
func NewDialer(target address.Address, options Options) (*Dialer, error) {
	checksSystemRoots := target.Fingerprint == "" && options.TLS == nil && !options.Insecure
	if target.Hashes != "" && checksSystemRoots { // dialled, the host would look like an impostor
		return nil, fmt.Errorf("%w: the fingerprint and the @ are missing; was it copied whole?", address.ErrInvalid)
	}
	config, err := quicConfig(options.Timeout)
	if err != nil {
		return nil, err
	}
	return &Dialer{target: target, given: options.PacketConn, tlsConfig: clientTLS(target, options), quicConfig: config, lookUp: net.DefaultResolver.LookupNetIP}, nil
}

// Close frees the last dial's socket.
func (d *Dialer) Close() { d.socket.close() }

type wrongFingerprintError struct{ got, want string }

func (e *wrongFingerprintError) Error() string {
	return fmt.Sprintf("its fingerprint is %s, not %s", e.got, e.want)
}

func clientTLS(target address.Address, options Options) *tls.Config {
	config := options.TLS.Clone()
	if config == nil {
		config = &tls.Config{}
	}
	config.NextProtos = []string{alpn}
	if config.ServerName == "" {
		config.ServerName = target.Host
	}
	config.InsecureSkipVerify = config.InsecureSkipVerify || options.Insecure
	if target.Fingerprint == "" {
		return config
	}
	// The fingerprint stands in for the chain. TLS still checks that the host holds the key.
	config.InsecureSkipVerify = true
	verifyMore := config.VerifyConnection
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if got := address.Fingerprint(state.PeerCertificates[0].RawSubjectPublicKeyInfo); got != target.Fingerprint {
			return &wrongFingerprintError{got, target.Fingerprint}
		}
		if verifyMore != nil {
			return verifyMore(state)
		}
		return nil
	}
	return config
}

// addressGap is how long one of a name's addresses is tried before the next is too.
const addressGap = 250 * time.Millisecond

// A dialed is a connection with its socket.
type dialed struct {
	conn   *quic.Conn
	socket socket
}

// Dial is a peers.Dialer.
func (d *Dialer) Dial(ctx context.Context) (peers.Session, error) {
	ips, err := d.lookUp(ctx, "ip", d.target.Host)
	if err != nil {
		return nil, peers.Unreachable(fmt.Errorf("%w: %w", address.ErrInvalid, err))
	}
	ips = address.InTurns(ips)
	d.socket.close() // use a new socket, in case the old one is why the last connection ended
	attempts := hedge.Plan[dialed]{
		Count: len(ips), Gap: addressGap,
		Try:     func(ctx context.Context, i int) (dialed, error) { return d.dialAt(ctx, ips[i]) },
		IsFinal: func(err error) bool { return errors.Is(err, netclock.ErrRefused) || errors.Is(err, ErrUntrusted) },
		Discard: func(late dialed) {
			_ = late.conn.CloseWithError(0, "") // always nil
			late.socket.close()
		},
	}
	if d.given != nil { // one socket serves one attempt at a time
		attempts.Gap = time.Hour
	}
	first, err := attempts.First(ctx)
	if d.socket = first.socket; err != nil {
		return nil, err
	}
	go roam(first.conn, first.socket.Transport)
	return newSession(first.conn, first.conn.OpenStreamSync), nil
}

func (d *Dialer) dialAt(ctx context.Context, ip netip.Addr) (dialed, error) {
	local := ":0"
	if ip.IsLoopback() { // no firewall prompt for a game on one machine
		local = netip.AddrPortFrom(ip, 0).String()
	}
	s, err := openSocket(local, d.given)
	if err != nil {
		return dialed{}, peers.Unreachable(err)
	}
	s.ConnectionIDGenerator = noConnectionID{}
	conn, err := s.Dial(ctx, net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip, d.target.Port)), d.tlsConfig, d.quicConfig)
	if err != nil {
		s.close()
		return dialed{}, explainDial(err, s.faults, d.target.HostPort())
	}
	return dialed{conn, s}, nil
}

// noConnectionID spares each packet to a client four bytes. Its socket has one connection, so there are none to tell apart.
type noConnectionID struct{}

func (noConnectionID) GenerateConnectionID() (quic.ConnectionID, error) {
	return quic.ConnectionID{}, nil
}
func (noConnectionID) ConnectionIDLen() int { return 0 }

func explainDial(err error, socket *faults, host string) error {
	if e, ok := errors.AsType[*wrongFingerprintError](err); ok {
		return fmt.Errorf("%w: %w", ErrUntrusted, e)
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w: dial its join string, or give its fingerprint (%w)", ErrUntrusted, e.Err)
	}
	if is[*quic.IdleTimeoutError](err) || is[*quic.HandshakeTimeoutError](err) {
		if fault := socket.lastWrite.Load(); fault != nil {
			return peers.NewReason(peers.CodeTimeout, "cannot send to the host: "+(*fault).Error())
		}
		return peers.NewReason(peers.CodeTimeout, "no host answers at "+host)
	}
	return Explain(err)
}
