package quicnet

import (
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// pairKeepAlive is how soon a quiet connection is asked for a sign of life.
const pairKeepAlive = 500 * time.Millisecond

// A Pair is one end of a connection on a path that leads nowhere else. Each end checks the other's fingerprint.
type Pair struct {
	identity Identity
	config   *quic.Config
	socket   socket
}

// NewPair makes a key.
func NewPair(timeout time.Duration) (*Pair, error) {
	config, err := quicConfig(timeout)
	if err != nil {
		return nil, err
	}
	identity, err := newIdentity(Options{})
	return &Pair{identity: identity, config: config}, err
}

// Fingerprint returns what the other end must be told.
func (p *Pair) Fingerprint() string { return p.identity.fingerprint }

// Open connects over path, on which it uses only Read, Write and SetReadDeadline. Call it once, and Close when the session is gone.
func (p *Pair) Open(ctx context.Context, path net.Conn, theirFingerprint string, isHost bool) (peers.Watched, error) {
	only := &onlyPath{Conn: path, start: time.Now()}
	p.socket, _ = openSocket("", only) // with a socket given, it cannot fail
	config := clientTLS(address.Address{Fingerprint: theirFingerprint, Host: "room"}, Options{TLS: p.identity.TLS})
	config.ClientAuth, config.SessionTicketsDisabled = tls.RequireAnyClientCert, true
	if !isHost {
		p.socket.ConnectionIDGenerator = noConnectionID{}
		p.config.KeepAlivePeriod = min(pairKeepAlive, p.config.KeepAlivePeriod)
		conn, err := p.socket.Dial(ctx, pathEnd, config, p.config)
		if err != nil {
			return nil, explainDial(err, p.socket.faults, "the end of the path")
		}
		return pairSession{newSession(conn, conn.OpenStreamSync), only}, nil
	}
	p.config.MaxIncomingStreams = 1
	listener, err := p.socket.Listen(config, p.config)
	if err != nil {
		return nil, err
	}
	defer listener.Close() //nolint:errcheck // it never fails, and leaves the connection open
	conn, err := listener.Accept(ctx)
	if err != nil {
		return nil, err
	}
	return pairSession{newSession(conn, conn.AcceptStream), only}, nil
}

// Close lets go of the path.
func (p *Pair) Close() { p.socket.close() }

// pathEnd stands for the other end. The path may change under the connection, which need not know.
var pathEnd = &net.UDPAddr{IP: net.IP{127, 0, 0, 1}, Port: 1}

// onlyPath is a net.PacketConn with one peer.
type onlyPath struct {
	net.Conn
	start   time.Time
	heardAt atomic.Int64 // since start
}

func (p *onlyPath) ReadFrom(buffer []byte) (int, net.Addr, error) {
	n, err := p.Read(buffer)
	if err == nil {
		p.heardAt.Store(int64(time.Since(p.start)))
	}
	return n, pathEnd, err
}

func (p *onlyPath) WriteTo(data []byte, _ net.Addr) (int, error) {
	_, _ = p.Write(data) // one more loss; an error would end the connection
	return len(data), nil
}

func (p *onlyPath) LocalAddr() net.Addr { return pathEnd }

type pairSession struct {
	*session
	path *onlyPath
}

func (s pairSession) Gone() <-chan struct{} { return s.conn.Context().Done() }

func (s pairSession) Silence() time.Duration {
	return time.Since(s.path.start) - time.Duration(s.path.heardAt.Load())
}
