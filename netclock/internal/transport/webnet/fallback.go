package webnet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// headStart is how long UDP is tried alone. That allows for a lost first packet, and leaves WebSocket as long again of 3 s.
const headStart = 1500 * time.Millisecond

// routes are the ways to a host. One of them may be nil.
//
// They end before the hello, so a refusal by Admit never leads from one to the other.
type routes struct{ udp, webSocket peers.Dialer }

type attempt struct {
	transport Transport
	session   peers.Session
	err       error
}

func try(ctx context.Context, transport Transport, dial peers.Dialer) attempt {
	session, err := dial(ctx)
	return attempt{transport, session, err}
}

// IsImpostor reports whether a dial has met a host with another key.
func IsImpostor(err error) bool { return errors.Is(err, errImpostor) }

// isFinal reports whether the attempt reached a host, be it a busy one or an impostor.
func (a attempt) isFinal() bool {
	return a.err == nil || errors.Is(a.err, errImpostor) || errors.Is(a.err, netclock.ErrRefused)
}

func (r routes) dial(ctx context.Context) attempt {
	switch {
	case r.webSocket == nil:
		return try(ctx, udpTransport, r.udp)
	case r.udp == nil:
		return try(ctx, WebSocket, r.webSocket)
	}
	return r.race(ctx)
}

// race starts WebSocket once UDP has failed or had its head start. UDP goes on meanwhile, since it may be the only one that works.
func (r routes) race(ctx context.Context) attempt {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan attempt, 2)
	go func() { results <- try(ctx, udpTransport, r.udp) }()
	select {
	case first := <-results:
		if first.isFinal() {
			return first
		}
		return conclude(first, try(ctx, WebSocket, r.webSocket))
	case <-time.After(headStart):
	}
	go func() { results <- try(ctx, WebSocket, r.webSocket) }()
	first := <-results
	if !first.isFinal() {
		return conclude(first, <-results)
	}
	cancel()
	if loser := <-results; loser.err == nil {
		loser.session.Close(peers.Reason{})
	}
	return first
}

// conclude returns the last attempt if that was final, and otherwise both errors.
func conclude(failed, last attempt) attempt {
	if last.isFinal() {
		return last
	}
	if failed.transport == WebSocket {
		failed, last = last, failed
	}
	return attempt{err: fmt.Errorf("%w; over WebSocket: %w", failed.err, last.err)}
}
