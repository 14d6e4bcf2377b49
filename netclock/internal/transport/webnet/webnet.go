// Package webnet puts package peers on WebTransport and WebSocket, beside QUIC: for weblink, and for a server of many matches.
package webnet

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// A datagram that starts with closeMark instead of a channel says why the host is closing.
// Chromium reports webtransport-go's own way of closing as a lost connection, with no reason.
const closeMark = 0xff

// These are weblink's.
var (
	ErrUnsupported = errors.New("this browser has no WebTransport, or the page is not on https")
	ErrInsecure    = errors.New("the connection would not be encrypted")
	ErrNoSession   = errors.New("the browser could not connect: the host is down, does not allow this page, or has another certificate")
)

// A Transport is a weblink.Transport.
type Transport string

// The transports.
const (
	QUIC         Transport = "QUIC"
	WebTransport Transport = "WebTransport"
	WebSocket    Transport = "WebSocket"
)

// Options are the fields of the same names in weblink.Options.
type Options struct {
	Timeout  time.Duration
	Insecure bool
}

// A Dialer opens sessions to one host, by the best transport that works. Its calls of Dial must not overlap, and each ends the session before it.
type Dialer struct {
	plan      func(context.Context) (routes, error)
	release   func() // may be nil
	transport atomic.Pointer[Transport]
}

// Dial is a peers.Dialer.
func (d *Dialer) Dial(ctx context.Context) (peers.Session, error) {
	ways, err := d.plan(ctx)
	if err != nil {
		return nil, err
	}
	result := ways.dial(ctx)
	if result.err == nil {
		d.transport.Store(&result.transport)
	}
	return result.session, result.err
}

// Transport returns that of the last session. There must have been one.
func (d *Dialer) Transport() Transport { return *d.transport.Load() }

// Close frees the last session's socket.
func (d *Dialer) Close() {
	if d.release != nil {
		d.release()
	}
}
