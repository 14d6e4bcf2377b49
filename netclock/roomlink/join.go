package roomlink

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// Join takes a room's code or its link, as people type or paste them. It returns when the host has answered, after a few
// round trips, and finds the path in the background. Start the game on the Conn right away: it reports the outcome, and Admit's refusal.
//
// The errors of this package, netclock.ErrFull and netclock.ErrVersion come from here, within about two seconds.
func Join(game, code string, options *Options) (*Conn, error) {
	invitation, codeErr := signal.Parse(code)
	o, optionsErr := settle(game, options)
	url, urlErr := o.rendezvousURL(invitation)
	joining := peers.ClientOptions{JoinData: o.JoinData, Reconnect: o.Reconnect}
	if err := errors.Join(optionsErr, urlErr, joining.Validate()); err != nil {
		return nil, fmt.Errorf("roomlink: %w", err)
	} else if codeErr != nil {
		return nil, codeErr
	}
	invitation.Page = cmp.Or(invitation.Page, o.Page)
	c := &Conn{paths: newPaths(), invitation: invitation, counters: func() netclock.Counters { return netclock.Counters{} }}
	caller := newCaller(o, url, game, invitation, c.paths)
	roamer := newRoamer(caller.call, o.Reconnect > 0)
	client := peers.Connect(roamer.dial, joining)
	c.conn, c.sessionOf = client, client.SessionOf
	letSleep := keepAwake()
	c.close = func(string) error {
		err := client.Close()
		roamer.close()
		c.paths.closing.Wait()
		letSleep()
		return err
	}
	if err := client.Wait(caller.answered); caller.answered.Err() == nil {
		_ = c.Close()                                             // nothing was sent
		if errors.Is(err, ErrNoRoom) && invitation.Secret != "" { // a rendezvous tells no guesser which
			err = fmt.Errorf("%w, or the link is damaged", err)
		}
		return nil, err
	}
	return c, nil
}

// Invited returns the page's own URL if it is a room's link, for Join. Otherwise, and natively, it is "".
func Invited() string {
	if i, _ := signal.Parse(pageURL()); i.Code == "" {
		return ""
	}
	return pageURL()
}
