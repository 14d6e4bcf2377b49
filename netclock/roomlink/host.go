package roomlink

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
)

// Host opens a room, and returns when it has a code. That takes a few round trips to the rendezvous.
// game is a name of up to 128 bytes that Join must give too.
//
// From then on the room outlasts the rendezvous: direct players stay, and the code works again as soon as it is back.
func Host(game string, options *Options) (*Conn, error) {
	o, optionsErr := settle(game, options)
	venue, venueErr := o.venue(signal.Invitation{})
	own, ownErr := newOwnRendezvous(o)
	m := newMember(place{options: o, venue: venue, game: game, own: own}, signal.Invitation{})
	founding := charter{Secret: signal.NewSecret(), Limits: o.Limits, LinksOnly: o.LinksOnly, RelayOnly: o.RelayOnly}
	office, officeErr := newOffice(m.place, &founding, false, m)
	if err := errors.Join(optionsErr, officeErr, venueErr, ownErr, peers.CheckHostJoinData(o.JoinData, o.Admit)); err != nil {
		return nil, fmt.Errorf("roomlink: %w", err)
	}
	line, err := office.room.claim(context.Background())
	if err != nil {
		own.close()
		return nil, err
	}
	founding.Token, founding.Page = office.room.opening.Token, cmp.Or(o.Page, pageURL(), own.page(), siteOf(venue))
	office.calls.invitation.Code = founding.Token.Code()
	m.guest.id, m.guest.invitation.Code = succession.Founder, founding.Token.Code()
	m.office, m.reign = office, signal.Reign{Term: 1, Host: m.name}
	m.beginTenure(founding)
	m.current.Store(&succession.Reign{Conn: office.Host, Own: succession.Founder})
	office.open(line)
	return newConn(conn{m}), nil
}
