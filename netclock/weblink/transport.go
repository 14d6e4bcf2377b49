package weblink

import "github.com/ebitempo/ebitempo/netclock"

// A Transport is what carries a client's messages.
type Transport string

// The transports. On WebSocket, one lost packet holds up all that follows it.
const (
	QUIC         Transport = "QUIC"
	WebTransport Transport = "WebTransport"
	WebSocket    Transport = "WebSocket"
)

// TransportOf returns the transport by which a result of [Connect] last reached its host. A reconnection
// may change it. ok is false until the client has first joined, and for a Conn of another kind. Any goroutine may call it.
func TransportOf(conn netclock.Conn) (transport Transport, ok bool) {
	if conn.ID() == netclock.NoPeer {
		return "", false
	}
	if c, ok := conn.(*client); ok {
		return Transport(c.dialer.Transport()), true
	}
	return otherTransport(conn)
}
