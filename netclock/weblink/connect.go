package weblink

import (
	"cmp"

	"github.com/ebitempo/ebitempo/netclock"
)

// Connect joins a host: over WebTransport in a browser, and as quiclink.Connect does elsewhere.
// It returns at once, and fails only on a malformed join string or option, or with ErrUnsupported.
// Start the clock on the result right away; the outcome is its OnSynced or its OnDisconnected.
//
// join is a string from [Host.JoinString], or "host:port" for a host with a certificate from a
// public authority. In a browser it may also be the http or https URL at which a [Host] serves
// its current join string, which is then fetched before each attempt.
func Connect(join string, options *Options) (netclock.Conn, error) {
	return connect(join, *cmp.Or(options, &Options{}))
}
