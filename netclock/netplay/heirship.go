package netplay

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/link"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
)

// announceGap keeps a client within what a host takes of the clock's datagrams.
const announceGap = 25 * time.Millisecond

func (c *client[W, I]) fitness() succession.Fitness {
	wasInLobby := c.match.IsWelcomed && c.clock.Synced() && !c.clock.InMatch() // so it can begin a match of which nobody has had a tick
	hasWorld := c.follower.Confirmed() != nil || c.hasHadWorld || wasInLobby
	if c.isOver || c.finalLoss != nil || !c.match.Hello.MayHost || len(c.match.Hello.Lineage) == 0 || !hasWorld {
		return succession.Unfit
	}
	c.hasHadWorld = true
	if !c.heir.CanInherit(c.needsBackup()) {
		return succession.Willing
	}
	return succession.Able
}

// slack allows for the gap between the host's packets, and for a long way.
func (c *client[W, I]) slack() time.Duration {
	const pingGap, usualTrip = 250 * time.Millisecond, 100 * time.Millisecond
	gap := time.Duration(min(float64(c.clock.Rate().TickLength())/c.clock.Scale(), float64(pingGap)))
	return gap + 3*max(c.clock.Stats().RTT-usualTrip, 0)
}

func (c *client[W, I]) needsBackup() bool {
	return (c.rules.Hide != nil || c.rules.Cull != nil) && c.clock.InMatch()
}

func (c *client[W, I]) cannotInherit() error {
	switch {
	case c.lane.Known() == nil || !c.heir.CanInherit(false):
		return errNoHeir
	case c.heir.CanInherit(c.needsBackup()):
		return nil
	case c.rules.Hide != nil:
		return errSecretsGone
	}
	return errNoHeir
}

// legacy returns what this end knows of the host's time, or nil. Until a successor has taken over, its clock may show a match older than this end's ticks.
func (c *client[W, I]) legacy() *timeline.Legacy {
	known := c.lane.Known()
	if known != nil && c.lastLegacy != nil && c.follower.Known().Match > netclock.MatchID(known.Timeline.Match) {
		known.Timeline = c.lastLegacy.Timeline
	}
	return known
}

// moveTo follows a new host, and greets it at once.
func (c *client[W, I]) moveTo(conn netclock.Conn, reign *succession.Reign, carried []netclock.LinkEvent) error {
	lane := link.NewLane(conn, c.rules.Name, reign.Run, link.Handlers{Event: c.takeEvent, Message: c.takeMessage})
	c.lastLegacy = c.legacy()
	if err := c.clock.Handover(lane); err != nil {
		return err
	}
	c.lane = lane
	c.lane.Carry(carried)
	c.listen()
	goesOn := reign.IsBequeathed && c.match.IsWelcomed && c.rules.Mode != Snapshots
	c.match.Lose()
	c.match.GoesOn = goesOn
	c.follower.Move()
	c.match.Roster = c.match.Roster.WithNoHost()
	c.checkpoint, c.finalLoss, c.lost, c.isConnected = nil, nil, nil, c.lane.IsConnected()
	c.greet(nowOf(c.clock, c.readTime))
	return nil
}

// passageTo returns what a hello brings to a host that may have taken over from the last.
func (c *client[W, I]) passageTo(run uint64) seats.Passage {
	if !c.match.MayMoveTo(run) {
		return seats.Passage{}
	}
	inputs := c.follower.OwnInputs()
	var sum uint32
	if recent := c.follower.Recent(); len(recent) > 0 {
		sum = recent[len(recent)-1].Sum()
	}
	return seats.Passage{
		Known: c.follower.Known(), KnownSum: sum, Timeline: link.TimelineOf(c.legacy()),
		Inputs: inputs.AppendRun(nil, 0, 0, seats.MaxInputsSize), InputsMatch: c.match.Inputs.Last.Match,
	}
}

// announce spares a new host the wait for a ping.
func (c *client[W, I]) announce(now time.Time) {
	if c.match.HasGreeted() && c.match.MayMoveTo(c.lane.HostRun()) && now.Sub(c.announcedAt) >= announceGap {
		c.announcedAt = now
		c.lane.Announce()
	}
}
