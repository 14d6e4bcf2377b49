package roomlink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// Host opens a room, and returns when it has a code. That takes a few round trips to the rendezvous.
// game is a name of up to 128 bytes that Join must give too.
//
// From then on the room outlasts the rendezvous: direct players stay, and the code works again as soon as it is back.
func Host(game string, options *Options) (*Conn, error) {
	o, optionsErr := settle(game, options)
	host, hostErr := peers.NewHost(o.Limits, o.Admit)
	url, urlErr := o.rendezvousURL(signal.Invitation{})
	if err := errors.Join(optionsErr, hostErr, urlErr, peers.CheckHostJoinData(o.JoinData, o.Admit)); err != nil {
		return nil, fmt.Errorf("roomlink: %w", err)
	}
	own, err := newOwnRendezvous(o)
	if err != nil {
		return nil, fmt.Errorf("roomlink: %w", err)
	}
	secret := signal.NewSecret()
	opening := o.first(signal.Open, game)
	opening.Pass = secret.Pass()
	r := &room{network: o.Network, url: url, opening: opening, prepare: own.ensure}
	line, err := r.claim(context.Background())
	if err != nil {
		own.close()
		return nil, err
	}

	page := cmp.Or(o.Page, pageURL(), own.page(), "http"+strings.TrimPrefix(url, "ws"))
	c := &Conn{conn: host, sessionOf: host.SessionOf, counters: host.Counters, paths: newPaths()}
	c.invitation = signal.Invitation{Page: page, Code: r.opening.Token.Code(), Secret: secret}
	calls := newCalls(host, c.paths, c.invitation, o)
	ctx, cancel := context.WithCancel(context.Background())
	var keeping sync.WaitGroup
	keeping.Go(func() { r.keep(ctx, line, calls) })
	letSleep := keepAwake()
	c.close = func(reason string) error {
		err := host.CloseWithReason(reason) // first, since the relay ends with the code
		cancel()
		keeping.Wait()
		calls.running.Wait()
		c.paths.closing.Wait()
		own.close()
		letSleep()
		return err
	}
	return c, nil
}
