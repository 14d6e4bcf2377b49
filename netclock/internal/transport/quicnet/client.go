package quicnet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// ErrUntrusted is quiclink.ErrUntrusted.
var ErrUntrusted = errors.New("the host could not prove who it is")

// A Client is a peers.Client that dials over QUIC.
type Client struct {
	*peers.Client
	target     address.Address
	given      net.PacketConn
	tlsConfig  *tls.Config
	quicConfig *quic.Config
	socket     socket // the latest dial's
	close      func() error
}

// Connect checks its arguments, and then joins in the background.
func Connect(addr string, options Options) (*Client, error) {
	target, err := address.Parse(addr, options.Fingerprint)
	if err != nil {
		return nil, err
	}
	checksSystemRoots := target.Fingerprint == "" && options.TLS == nil && !options.Insecure
	if target.Hashes != "" && checksSystemRoots { // dialled, the host would look like an impostor
		return nil, fmt.Errorf("%w: the fingerprint and the @ are missing; was it copied whole?", address.ErrInvalid)
	}
	joining := peers.ClientOptions{JoinData: options.JoinData, Reconnect: options.Reconnect}
	if err := joining.Validate(); err != nil {
		return nil, err
	}
	c := &Client{target: target, given: options.PacketConn, tlsConfig: clientTLS(target, options)}
	c.quicConfig, err = quicConfig(options.Timeout)
	if err != nil {
		return nil, err
	}
	c.close = sync.OnceValue(func() error {
		err := c.Client.Close()
		c.socket.close()
		return err
	})
	c.Client = peers.Connect(c.dial, joining)
	return c, nil
}

// Close implements netclock.Conn.
func (c *Client) Close() error { return c.close() }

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

func (c *Client) dial(ctx context.Context) (peers.Session, error) {
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", c.target.Host)
	if err != nil {
		return nil, peers.Unreachable(fmt.Errorf("%w: %w", address.ErrInvalid, err))
	}
	// IPv4 first, as Listen resolves a name.
	ip := ips[max(slices.IndexFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() }), 0)].Unmap()
	local := ":0"
	if ip.IsLoopback() { // no firewall prompt for a game on one machine
		local = netip.AddrPortFrom(ip, 0).String()
	}
	c.socket.close() // use a new socket, in case the old one is why the last connection ended
	c.socket, err = openSocket(local, c.given)
	if err != nil {
		return nil, err
	}
	remote := net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip, c.target.Port))
	conn, err := c.socket.Dial(ctx, remote, c.tlsConfig, c.quicConfig)
	if err != nil {
		return nil, c.explainDial(err)
	}
	return newSession(conn, conn.OpenStreamSync), nil
}

func (c *Client) explainDial(err error) error {
	if e, ok := errors.AsType[*wrongFingerprintError](err); ok {
		return fmt.Errorf("%w: %w", ErrUntrusted, e)
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w: dial its join string, or give its fingerprint (%w)", ErrUntrusted, e.Err)
	}
	if is[*quic.IdleTimeoutError](err) || is[*quic.HandshakeTimeoutError](err) {
		if fault := c.socket.faults.lastWrite.Load(); fault != nil {
			return peers.NewReason(peers.CodeTimeout, "cannot send to the host: "+(*fault).Error())
		}
		return peers.NewReason(peers.CodeTimeout, "no host answers at "+c.target.HostPort())
	}
	return Explain(err)
}
