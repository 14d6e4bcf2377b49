package roomlink

import (
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
)

// A conn is a member as the game and netplay use it. Its link is that of the current reign.
type conn struct{ member *member }

func (c conn) link() succession.Conn { return c.member.current.Load().Conn }

func (c conn) ID() netclock.PeerID              { return c.link().ID() }
func (c conn) Poll() (netclock.LinkEvent, bool) { return c.link().Poll() }

func (c conn) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (func(), error) {
	return c.link().Attach(receive)
}

func (c conn) Disconnect(peer netclock.PeerID, reason error) { c.link().Disconnect(peer, reason) }
func (c conn) Send(to netclock.PeerID, data []byte) error    { return c.link().Send(to, data) }

func (c conn) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	return c.link().SendDatagram(to, channel, data)
}

func (c conn) SendReliable(to netclock.PeerID, data []byte) error {
	return c.link().SendReliable(to, data)
}

func (c conn) Flow(to netclock.PeerID) (netclock.Flow, error) { return c.link().Flow(to) }

func (c conn) Transfer(to netclock.PeerID, data []byte) (netclock.Transfer, error) {
	return c.link().Transfer(to, data)
}

func (c conn) Incoming(from netclock.PeerID) (netclock.Transfer, bool) {
	return c.link().Incoming(from)
}

// Succession implements succession.Holder.
func (c conn) Succession() succession.Room { return c.member }

func (c conn) Close() error              { return c.close("") }
func (c conn) close(reason string) error { return c.member.close(reason) }

func (c conn) invitation() (signal.Invitation, bool) {
	i := c.member.invitation()
	return i, i.Secret != ""
}

func (c conn) counters() netclock.Counters {
	if host, ok := c.link().(*peers.Host); ok {
		return host.Counters()
	}
	return netclock.Counters{}
}

func (c conn) route(to netclock.PeerID) (Route, bool) {
	var session peers.Watched
	if link, ok := c.link().(interface {
		SessionOf(netclock.PeerID) peers.Session
	}); ok {
		session, _ = link.SessionOf(to).(peers.Watched)
	}
	return c.member.paths.routeOf(session)
}

// Reign implements succession.Room, as do the methods below.
func (m *member) Reign() *succession.Reign { return m.current.Load() }

func (m *member) Lost() error {
	if lost := m.lost.Load(); lost != nil {
		return *lost
	}
	return nil
}

func (m *member) Vouch(f succession.Fitness, slack time.Duration) {
	m.slack.Store(int64(slack))
	if isFirst := m.vouchedAt.Swap(int64(time.Since(m.madeAt))+1) == 0; isFirst {
		m.locked(m.watch)
	}
	if last := m.fitness.Swap(uint32(f)); succession.Fitness(last) == succession.Unfit {
		m.locked(m.sendReport) // not at the next look, since the host must have it when a newcomer's hello comes
	}
}

func (m *member) Preside(r *succession.Reign, game succession.Host) {
	m.locked(func() {
		if m.watch(); m.tenure != nil && r == m.current.Load() {
			m.presider, m.isSuccessor = game, false
		}
	})
}

func (m *member) Nominate(nominees []succession.Nominee) (s succession.Standing) {
	m.locked(func() {
		if m.tenure == nil {
			return
		}
		if hasNewcomer := m.council.nominate(nominees); hasNewcomer && !m.isEnding { // they must be an heir by the time they have the world
			m.reviewCouncil()
		}
		s = m.council.standing
	})
	return s
}

func (m *member) HandOver(to netclock.PeerID) error {
	err := netclock.ErrNotHost
	m.locked(func() {
		if m.tenure == nil || m.isEnding {
			return
		}
		last := m.council.favourite
		m.council.favourite = to
		m.council.review()
		if heir := m.council.heir(to); heir == nil || !heir.isFit() {
			m.council.favourite, err = last, fmt.Errorf("%w: a player can take over only while their game is connected and running", netclock.ErrNoPeer)
		} else {
			m.council.favourite, m.handOverAt, err = heir.peer, time.Now(), nil
		}
	})
	return err
}

func (m *member) Withdraw() {
	m.fitness.Store(uint32(succession.Unfit))
	m.resignNow(false)
	m.locked(func() {
		if m.tenure != nil {
			m.presider = nil
		}
	})
}

func (m *member) Decline(reason string) (hasEnded bool) {
	m.locked(func() {
		switch {
		case m.tenure == nil:
		case m.Reign().IsBequeathed && len(m.council.order) > 0: // or else an election has found nobody better
			m.makeWay()
		default:
			hasEnded = true
			m.running.Go(func() { _ = m.shutDown(reason) }) // the game has ended in any case
		}
	})
	return hasEnded
}
