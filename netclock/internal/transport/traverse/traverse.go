// Package traverse finds a path between two players through their routers, and opens a session on it.
// Two native ends speak QUIC there. Where one is a browser, they speak WebRTC.
package traverse

import (
	"context"
	"strings"
	"time"
	"unicode"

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

// A description is an offer or an answer: ICE's name and password, and a certificate's fingerprint. All else is the same
// in every call, so no stranger's SDP is ever parsed.
type description struct{ name, password, fingerprint string }

var errDescription = peers.NewReason(peers.CodeProtocol, "a malformed offer or answer")

func (d description) String() string { return d.name + " " + d.password + " " + d.fingerprint }

func parseDescription(text string) (description, error) {
	isForeign := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsPrint(r) }
	words := strings.Fields(text)
	if len(words) != 3 || len(text) > 640 || strings.ContainsFunc(text, isForeign) {
		return description{}, errDescription
	}
	return description{words[0], words[1], words[2]}, nil
}
