//go:build !js

package roomsim

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
)

var errRefused = errors.New("connection refused")

type listener struct {
	addr     net.Addr
	accepted chan net.Conn
	closed   chan struct{}
	close    func()
}

func (m *machine) listenTCP(port uint16) *listener {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := &listener{addr: net.TCPAddrFromAddrPort(netip.AddrPortFrom(m.inside, port)), accepted: make(chan net.Conn), closed: make(chan struct{})}
	l.close = sync.OnceFunc(func() { close(l.closed) })
	m.listeners[port] = l
	return l
}

func (l *listener) Addr() net.Addr { return l.addr }

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.close()
	return nil
}

func (w *world) listenerAt(to netip.AddrPort) *listener {
	m := w.find(to.Addr())
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.listeners[to.Port()]
}

// dial takes a round trip, and a second more for each lost packet, as TCP's handshake does.
func (m *machine) dial(ctx context.Context, network, address string) (net.Conn, error) {
	to, err := netip.ParseAddrPort(address)
	if err != nil || network == "tcp6" {
		return nil, errRefused
	}
	m.mu.Lock()
	from := netip.AddrPortFrom(m.outside, m.newPort())
	m.mu.Unlock()
	near, far := m.path.TCP()
	hangUp := func() { _, _ = near.Close(), far.Close() } // never fail
	isInTime := context.AfterFunc(ctx, hangUp)
	for _, way := range [][2]io.ReadWriter{{near, far}, {far, near}} {
		_, _ = way[0].Write([]byte{0}) // these fail only after hangUp
		_, _ = way[1].Read([]byte{0})
	}
	if !isInTime() {
		return nil, ctx.Err()
	}
	if l := m.world.listenerAt(to); l != nil {
		theirs := m.world.connOn(far, to, from, func() bool { return m.address() == from.Addr() })
		select {
		case l.accepted <- theirs:
			return m.world.connOn(near, from, to, func() bool { return m.address() == from.Addr() }), nil
		case <-l.closed:
			_ = theirs.Close() // never fails
		}
	}
	hangUp()
	return nil, errRefused
}

// A conn gives the model of TCP its addresses and its deadlines.
type conn struct {
	net.Conn
	local, remote net.Addr
}

func (c conn) LocalAddr() net.Addr  { return c.local }
func (c conn) RemoteAddr() net.Addr { return c.remote }

// connOn returns a connection that passes nothing on, not even the end, unless isAlive.
func (w *world) connOn(stream io.ReadWriteCloser, local, remote netip.AddrPort, isAlive func() bool) net.Conn {
	ours, theirs := net.Pipe()
	forget := context.AfterFunc(w.open, func() { _, _ = stream.Close(), ours.Close() }) // never fail
	w.running.Go(func() {
		_, _ = io.Copy(stream, ours) // until either is closed
		_, _ = io.Copy(io.Discard, ours)
		_ = stream.Close()
		forget()
	})
	w.running.Go(func() {
		buffer := make([]byte, 4096)
		for n, err := stream.Read(buffer); err == nil; n, err = stream.Read(buffer) {
			if isAlive() {
				_, _ = ours.Write(buffer[:n]) // the other goroutine notices a close
			}
		}
		if isAlive() {
			_ = ours.Close()
		}
	})
	return conn{theirs, net.TCPAddrFromAddrPort(local), net.TCPAddrFromAddrPort(remote)}
}
