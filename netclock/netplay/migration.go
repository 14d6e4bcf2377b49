package netplay

import (
	"errors"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/link"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
)

var (
	errSecretsGone = errors.New("only its game knew what is hidden from the players")
	errNoHeir      = errors.New("no player was ready to take over")
	errNotHostNow  = fmt.Errorf("%w: another player hosts now, and the file is whole up to there", netclock.ErrNotHost)
)

// HandOver has another player host the match, within some seconds, and this one stay as a player. With Nobody, it is whoever serves the others best.
// View.Here shows when it has happened.
//
// It fails with netclock's ErrNotHost, with its ErrNoPeer unless that player could take over, and with its ErrConfig in a match that was not joined by a code.
func (g *Game[W, I]) HandOver(to PlayerID) error {
	switch {
	case g.anyHost() == nil:
		return netclock.ErrNotHost
	case g.room == nil:
		return fmt.Errorf("%w: only a player's roomlink.Host can hand over, and not with Options.NoMigration", netclock.ErrConfig)
	case to == Nobody:
		return g.room.HandOver(netclock.NoPeer)
	}
	peer, isNominee := g.ownHost.host.peerOf(to)
	if !isNominee {
		return fmt.Errorf("%w: player %d cannot take over", netclock.ErrNoPeer, to)
	}
	return g.room.HandOver(peer)
}

// roomOf returns nil unless this end can follow a change of host.
func (g *Game[W, I]) roomOf(conn netclock.Conn) succession.Room {
	holder, ok := conn.(succession.Holder)
	if !ok || (conn.ID() == netclock.HostID && (g.read == nil || g.options.NoMigration)) {
		return nil
	}
	return holder.Succession()
}

// frameInRoom is the client's frame, and then its move to a new host if there is one.
func (g *Game[W, I]) frameInRoom() {
	c, next := g.client, g.room.Reign()
	var carried []netclock.LinkEvent
	if next != g.reign {
		carried = c.lane.Drain()
	}
	if c.frame(); g.client == c && next != g.reign && !c.isOver {
		g.reign = next
		c.do(func(match.Now) error {
			if err := g.follow(carried); !errors.Is(err, netclock.ErrClosed) { // or else there is yet another host, or this end has closed
				return err
			}
			return nil
		})
	}
	if g.client != c {
		return
	}
	if lost := g.room.Lost(); c.finalLoss == nil && errors.Is(lost, netclock.ErrClosed) {
		c.loseForGood(lost)
	}
	g.room.Vouch(c.fitness(), c.slack())
}

func (g *Game[W, I]) follow(carried []netclock.LinkEvent) error {
	c := g.client
	if last := g.ownHost; last != nil {
		last.stop()
		if g.ownHost = nil; last.hasQuit.Load() {
			c.loseForGood(netclock.ErrClosed)
			return nil
		}
		if g.recording.isOn() && g.recording.isHosts {
			g.recording.tape.End(errNotHostNow)
		}
	}
	var conn netclock.Conn = g.reign.Conn
	if conn.ID() == netclock.HostID {
		if reason := c.cannotInherit(); reason != nil {
			if g.room.Decline(reason.Error()) {
				c.loseForGood(fmt.Errorf("%w: %w", netclock.ErrHostLeft, reason))
			}
			return nil
		}
		hub := link.NewHub(g.reign.Conn, g.reign.Own)
		if err := g.takeOver(hub); err != nil {
			return err
		}
		conn = hub.Player()
	}
	return c.moveTo(conn, g.reign, carried)
}

func (g *Game[W, I]) takeOver(hub *link.Hub) error {
	c := g.client
	inquest, err := c.heir.Inherit(c.follower, g.reign.IsBequeathed, c.readTime())
	if err != nil {
		return err
	}
	s, config := c.setup, g.clock.Config()
	if s.options, err = g.options.under(inquest.Will.Settings, s.rules.Mode, s.rules.Bot != nil); err != nil {
		return err
	}
	config.TickRate = int(g.clock.Rate())
	if g.ownHost, err = startOwnHost(s, config, hub, hosting{room: g.room, inquest: inquest, legacy: c.legacy(), recent: c.follower.Recent(), run: g.reign.Run}); err == nil {
		g.room.Preside(g.reign, g.ownHost)
	}
	return err
}

// lost returns why the host is out of reach, or nil.
func (g *Game[W, I]) lost() error {
	if g.room != nil && g.client.finalLoss == nil && g.room.Lost() != nil {
		return g.room.Lost()
	}
	return g.client.lost
}
