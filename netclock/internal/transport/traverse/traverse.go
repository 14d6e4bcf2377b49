// Package traverse finds a path between two players through their routers, and opens a session on it.
// Two native ends speak QUIC there. Where one is a browser, they speak WebRTC.
package traverse

import (
	"context"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// Config describes one end of one call.
type Config struct {
	Network        *Network
	Ticket         signal.Ticket
	OtherIsBrowser bool
	RelayOnly      bool
	Timeout        time.Duration
}

// A Route is a roomlink.Route.
type Route struct{ WebRTC, Relayed, OverTCP bool }

// routeOf takes the ports of a path's two ends.
func routeOf(isWebRTC, isRelayed bool, local, remote int) Route {
	return Route{isWebRTC, isRelayed, isRelayed && (local%2 == 1 || remote%2 == 1)}
}

// An End is used in this order: Offer and TakeAnswer by a caller, or Answer by a host; then Open; and Close in any case,
// once the session is gone. Any goroutine may call AddCandidate and Route, once the other end's description has been taken.
type End interface {
	Offer(ctx context.Context) (string, error)
	Answer(ctx context.Context, offer string) (string, error)
	TakeAnswer(ctx context.Context, answer string) error
	// Candidates brings the addresses to tell the other end, as they are found.
	Candidates() <-chan string
	// AddCandidate ignores one that is malformed, or at which no player could be.
	AddCandidate(text string)
	Open(ctx context.Context) (peers.Watched, error)
	Route() Route
	Close()
}

var errDescription = peers.NewReason(peers.CodeProtocol, "a malformed offer or answer")

// dataOnly returns an SDP without candidates, which would pass by their filter, and refuses one with sound or video.
func dataOnly(sdp string) (string, error) {
	var kept strings.Builder
	for _, line := range strings.FieldsFunc(sdp, func(r rune) bool { return r == '\r' || r == '\n' }) {
		switch lower := strings.ToLower(line); {
		case strings.HasPrefix(lower, "m=") && !strings.HasPrefix(lower, "m=application "):
			return "", errDescription
		case !strings.Contains(lower, "candidate"):
			kept.WriteString(line + "\r\n")
		}
	}
	return kept.String(), nil
}
