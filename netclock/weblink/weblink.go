// Package weblink lets a game in a browser join a match, over WebTransport or WebSocket.
//
// [Listen] starts a host that takes browsers and native players on one UDP port, and if
// asked over WebSocket too, as an http.Handler. [Connect]
// joins one from either platform, so a game's source is the same for both. Messages,
// admission and limits are those of package quiclink. A js/wasm build links no quic-go.
package weblink

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/webnet"
)

// Errors of this package, for [errors.Is]. Package netclock has those that all links share.
var (
	// ErrAddress is a malformed or unknown address or join string. It is quiclink.ErrAddress.
	ErrAddress = address.ErrInvalid
	// ErrUnsupported is a browser without WebTransport, or a page that is on neither https nor localhost,
	// where the join string offers no WebSocket.
	ErrUnsupported = webnet.ErrUnsupported
	// ErrInsecure is a ws URL beyond loopback, without the option Insecure.
	ErrInsecure = webnet.ErrInsecure
	// ErrNoSession is all that a browser tells of a failure to connect.
	ErrNoSession = webnet.ErrNoSession
)

// Options are a client's settings. nil means the defaults.
type Options struct {
	// JoinData and Reconnect are as in quiclink.Options.
	JoinData  []byte
	Reconnect time.Duration
	// Timeout is too, except on WebTransport. There a browser goes by the host's, up to a limit of its own.
	Timeout time.Duration
	// Insecure allows a ws URL beyond loopback, on which anyone in between can read and change everything.
	Insecure bool
}
