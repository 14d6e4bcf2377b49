package roomlink

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
)

// Join takes a room's code or its link, as people type or paste them. It returns when the host has answered, after a few
// round trips, and finds the path in the background. Start the game on the Conn right away: it reports the outcome, and Admit's refusal.
//
// The errors of this package, netclock.ErrFull and netclock.ErrVersion come from here, within about two seconds. It waits up to
// ten more for a room that is between two hosts. For a match on a dedicated server it returns once that has let the player in, and Admit's refusal comes from here too.
func Join(game, code string, options *Options) (*Conn, error) {
	for start := time.Now(); ; time.Sleep(max(takeoverPoll, time.Since(start)/8)) { // ever less often, since each counts against its address
		if conn, err := joinOnce(game, code, options); !errors.Is(err, errHostChanges) || time.Since(start) > takeoverWait {
			return conn, err
		}
	}
}

func joinOnce(game, code string, options *Options) (*Conn, error) {
	invitation, codeErr := signal.Parse(code)
	o, optionsErr := settle(game, options)
	venue, venueErr := o.venue(invitation)
	if err := errors.Join(optionsErr, venueErr, peers.ClientOptions{JoinData: o.JoinData, Reconnect: o.Reconnect}.Validate()); err != nil {
		return nil, fmt.Errorf("roomlink: %w", err)
	} else if codeErr != nil {
		return nil, codeErr
	}
	invitation.Page = cmp.Or(invitation.Page, o.Page)
	p := place{options: o, venue: venue, game: game, own: spareRendezvous(o, venue)}
	m := newMember(p, invitation)
	m.locked(func() {
		m.visit = m.visitTo("")
		m.current.Store(&succession.Reign{Conn: m.visit})
	})
	c := newConn(conn{m})
	if err := m.awaitAnswer(); err != nil {
		_ = c.Close() // nothing was sent
		if served, ok := errors.AsType[servedError](err); ok {
			return joinServer(p, invitation, string(invitation.Code), served.Message)
		}
		if errors.Is(err, ErrNoRoom) && invitation.Secret != "" { // a rendezvous tells no guesser which
			err = fmt.Errorf("%w, or the link is damaged", err)
		}
		return nil, err
	}
	return c, nil
}

// takeoverWait is longer than the players of a room take to replace a host that has crashed, even with most of its heirs.
const takeoverWait, takeoverPoll = 10 * time.Second, 250 * time.Millisecond

// HostOrJoin is Join for a code that is not blank, or for a page that was opened by a room's link. Otherwise it is Host.
// A hosting page that is reloaded joins its own room again, if others play on there.
func HostOrJoin(game, code string, options *Options) (conn *Conn, err error) {
	if code = cmp.Or(strings.TrimSpace(code), Invited()); code != "" {
		return Join(game, code, options)
	}
	if link := recallRoom(game); link != "" {
		conn, _ = Join(game, link, options) // otherwise it has ended meanwhile
	}
	if conn == nil {
		conn, err = Host(game, options)
	}
	if err == nil {
		conn.forget = rememberRoom(game, conn)
	}
	return conn, err
}

// awaitAnswer outlasts a change of host.
func (m *member) awaitAnswer() error {
	for {
		v, _ := m.Reign().Conn.(*visit)
		err := v.Wait(m.guest.answered)
		if m.guest.answered.Err() != nil {
			return nil //nolint:nilerr // an answer ends the wait by its context
		} else if !v.isPast.Load() {
			return err
		}
		m.locked(func() {}) // the next visit is being made
	}
}

// Invited returns the page's own URL if it is a room's link, for Join. Otherwise, and natively, it is "".
func Invited() string {
	if i, _ := signal.Parse(pageURL()); i.Code == "" {
		return ""
	}
	return pageURL()
}
