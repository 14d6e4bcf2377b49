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

const (
	// pairKeepAlive is how soon a quiet connection is asked for a sign of life.
	pairKeepAlive = 500 * time.Millisecond
	// QUIC backs off in an outage, and may stay silent for as long again. So after knockAfter the path itself is asked, with a byte that is no QUIC.
	knockAfter, knockGap = 700 * time.Millisecond, 80 * time.Millisecond
	knock, answer        = 1, 2
)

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
	start time.Time
	// These count from start.
	heardAt, knockedAt atomic.Int64
	isWriting          atomic.Bool
}

func (p *onlyPath) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		n, err := p.Read(buffer)
		if err == nil {
			p.heardAt.Store(int64(time.Since(p.start)))
		}
		if n != 1 {
			return n, pathEnd, err
		}
		if buffer[0] == knock {
			p.writeByte(answer)
		}
	}
}

// writeByte never waits, as a write to a relay may.
func (p *onlyPath) writeByte(b byte) {
	if !p.isWriting.Swap(true) {
		go func() {
			defer p.isWriting.Store(false)
			_, _ = p.Write([]byte{b}) // one more loss
		}()
	}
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
	now := time.Since(s.path.start)
	silence := now - time.Duration(s.path.heardAt.Load())
	if silence > knockAfter && now-time.Duration(s.path.knockedAt.Load()) > knockGap {
		s.path.knockedAt.Store(int64(now))
		s.path.writeByte(knock)
	}
	return silence
}
