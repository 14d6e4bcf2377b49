package quicnet

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// Options holds the fields of the same names in quiclink.Options.
type Options struct {
	Fingerprint  string
	TLS          *tls.Config
	Insecure     bool
	IdentityFile string
	JoinData     []byte
	Admit        func(netclock.JoinRequest) error
	Limits       netclock.Limits
	Reconnect    time.Duration
	Timeout      time.Duration
	PacketConn   net.PacketConn
}

// A Guest is another protocol on the listener's port.
type Guest interface {
	// Prepare adds what the protocol needs to the configurations.
	Prepare(identity Identity, config *quic.Config) error
	// Serve handles a connection of the other protocol until it ends, and passes its session to serve.
	Serve(conn *quic.Conn, serve func(peers.Session))
}

// A Listener is a peers.Host that takes its sessions from a UDP socket.
type Listener struct {
	*peers.Host
	Fingerprint string

	socket   socket
	listener *quic.Listener
	guest    Guest
	serving  sync.WaitGroup
	closing  sync.Once
	closeErr error
}

// Listen opens addr, unless the options bring a socket. guest and router may be nil.
func Listen(addr string, options Options, guest Guest, router peers.Router) (*Listener, error) {
	if err := peers.CheckHostJoinData(options.JoinData, options.Admit); err != nil {
		return nil, err
	}
	config, err := quicConfig(options.Timeout)
	if err != nil {
		return nil, err
	}
	config.MaxIncomingStreams = 1
	l := &Listener{guest: guest}
	l.Host, err = peers.NewHost(options.Limits, options.Admit)
	if err != nil {
		return nil, err
	}
	l.Router = router
	identity, err := newIdentity(options)
	if err == nil && guest != nil {
		err = guest.Prepare(identity, config)
	}
	if err != nil {
		return nil, err
	}
	l.socket, err = openSocket(addr, options.PacketConn)
	if err != nil {
		return nil, err
	}
	l.Fingerprint, l.socket.StatelessResetKey = identity.fingerprint, identity.resetKey()
	l.socket.VerifySourceAddress, l.socket.ConnContext = l.wantsRetry, l.beginJoin
	l.listener, err = l.socket.Listen(identity.TLS, config)
	if err != nil {
		l.socket.close()
		return nil, err
	}
	l.serving.Go(l.accept)
	return l, nil
}

// wantsRetry keeps forged addresses from taking more than a quarter of the places for joining.
func (l *Listener) wantsRetry(net.Addr) bool {
	busy := l.Joining.Load() >= int64(l.Limits.MaxJoining/4)
	if busy {
		l.Retried.Add(1)
	}
	return busy
}

// Under joinKey, a connection's context holds the function that stops counting it in Joining.
type joinKey struct{}

func (l *Listener) beginJoin(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
	admitted, ok := l.BeginJoin(ctx)
	if !ok {
		return nil, errors.New("too many unfinished joins")
	}
	return context.WithValue(ctx, joinKey{}, admitted), nil
}

func (l *Listener) accept() {
	for {
		conn, err := l.listener.Accept(context.Background())
		if err != nil {
			return
		}
		admitted, _ := conn.Context().Value(joinKey{}).(func())
		serve := func(session peers.Session) { l.Serve(conn.Context(), session, conn.RemoteAddr(), admitted) }
		if l.guest == nil || conn.ConnectionState().TLS.NegotiatedProtocol == alpn {
			serve(newSession(conn, conn.AcceptStream))
		} else {
			l.serving.Go(func() { l.guest.Serve(conn, serve) })
		}
	}
}

// Addr returns the socket's address.
func (l *Listener) Addr() net.Addr { return l.listener.Addr() }

// Close implements netclock.Conn.
func (l *Listener) Close() error { return l.CloseWithReason("") }

// CloseWithReason is Close with a text for the clients.
func (l *Listener) CloseWithReason(reason string) error {
	l.closing.Do(func() {
		l.closeErr = l.Host.CloseWithReason(reason)
		l.socket.close()
		l.serving.Wait()
	})
	return l.closeErr
}
