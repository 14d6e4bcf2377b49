package weblink

import (
	"errors"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock"
)

// These let a game that hosts natively build for the browser from the same source.

// HostOptions are the native ones but for Link, whose type would bring in quic-go.
type HostOptions struct {
	Origins                  []string
	PublicAddr, WebSocketURL string
	Insecure                 bool
}

// anyConn has a name of its own so that embedding it exports no field.
type anyConn = netclock.Conn

// A Host is never made in a browser, on any goroutine.
type Host struct{ anyConn }

// JoinString returns "".
func (*Host) JoinString() string { return "" }

// Listen fails with errors.ErrUnsupported.
func Listen(string, *HostOptions) (*Host, error) {
	return nil, fmt.Errorf("%w: a browser has no address to listen on; it can host by roomlink.Host", errors.ErrUnsupported)
}

func otherTransport(netclock.Conn) (Transport, bool) { return "", false }
