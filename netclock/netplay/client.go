package netplay

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/event"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A follower is the part of a client that follows the host's ticks.
type follower[W, I any] interface {
	// welcome follows each of the host's. resumed is false if that host has not seen this client before.
	welcome(resumed bool)
	receive(kind wire.Kind, r *wire.Reader) error
	frame() error
	stop()
	// statistics completes those that the client keeps.
	statistics() Stats
	// confirmed returns the newest state that is known to be true, or nil.
	confirmed() *state[W, I]
	// draw and drawPlain are called only while there is one.
	draw(predicted, interpolated netclock.Position) (ahead, behind W)
	drawPlain(predicted, interpolated netclock.Position) (ahead, behind W)
}

// A client is a player's or a spectator's side of a game. It belongs to the game's goroutine.
type client[W, I any] struct {
	rules      *Rules[W, I]
	options    *Options
	clock      *netclock.Clock
	now        func() time.Time
	read       func() I // nil for a spectator
	onError    func(error)
	onEffect   event.List[dueEffect]
	onMismatch event.List[Mismatch]
	follower   follower[W, I]

	session
}

// A session is what a client knows from Start to Stop.
type session struct {
	conn     netclock.Conn // nil unless this end is a client
	hello    hello
	me       PlayerID  // Nobody until the host's first welcome
	welcomed bool      // on this connection
	syncedAt time.Time // zero unless the welcome is overdue from then
	lost     error
	early    *wire.Reader // a state that has overtaken the welcome
	waiting  PlayerID     // as in View
	commands commandSender
	effects  effect.Ledger
	stats    Stats
}

func (g *Game[W, I]) newClient(read func() I) *client[W, I] {
	c := &client[W, I]{rules: &g.rules, options: &g.options, clock: g.clock, now: g.clock.Config().Now, read: read, onError: g.fail}
	g.clock.OnSynced(func() {
		c.lost = nil
		if c.me == Nobody {
			c.syncedAt = c.now()
		}
	})
	g.clock.OnDisconnected(func(err error) {
		c.lost, c.syncedAt = err, time.Time{}
		if c.finalLoss() == nil { // so Err says nothing
			c.clock.Config().Logger.Warn("netplay: the host is out of reach; show View.Lost. The game resumes only if its link has the option Reconnect", "error", err)
		}
	})
	return c
}

func (c *client[W, I]) start(conn netclock.Conn) {
	h := hello{identity: c.rules.identity(), mode: c.rules.Mode, session: rand.Uint64() | 1, watches: c.read == nil, playerName: c.options.PlayerName}
	c.session = session{conn: conn, hello: h, commands: newCommandSender()}
}

// check ends this client's game if err is not nil.
func (c *client[W, I]) check(err error) {
	if err != nil && c.conn != nil {
		c.onError(err)
		c.conn.Disconnect(netclock.HostID, err)
	}
}

// finalLoss returns why the host is lost, unless it may come back.
func (c *client[W, I]) finalLoss() error {
	if errors.Is(c.lost, netclock.ErrTimeout) && !errors.Is(c.lost, netclock.ErrGaveUp) {
		return nil
	}
	return c.lost
}

// readInput gives the zero input for one that cannot be sent, and ends the game.
func (c *client[W, I]) readInput() input[I] {
	in, err := newInput(c.read())
	c.check(err)
	return in
}

// take handles an event of the link, and reports whether it was netplay's alone.
func (c *client[W, I]) take(e netclock.LinkEvent) bool {
	switch e.Kind {
	case netclock.PeerJoined:
		_ = c.conn.SendReliable(netclock.HostID, c.hello.encode()) // the clock reports a lost host
		c.commands.resend(c.conn)
	case netclock.PeerLeft:
		c.welcomed, c.commands.open, c.early = false, false, nil
		c.lost = e.Err // the clock tells only of the first reason
	case netclock.PeerMessage:
		kind, r, ours := wire.Open(e.Data)
		ours = ours && e.Peer == netclock.HostID
		if ours {
			c.check(c.receive(kind, &r))
		}
		return ours
	}
	return false
}

func (c *client[W, I]) receive(kind wire.Kind, r *wire.Reader) error {
	switch {
	case kind == wire.Welcome:
		w := readWelcome(r)
		if r.Err() != nil {
			return r.Err()
		}
		c.me, c.welcomed, c.syncedAt = w.player, true, time.Time{}
		if !w.resumed {
			c.effects, c.hello.heard = effect.Ledger{}, wire.Moment{}
		}
		c.follower.welcome(w.resumed)
		if early := c.early; early != nil {
			c.early = nil
			return c.follower.receive(wire.State, early)
		}
	case !c.welcomed && kind == wire.State:
		c.early = r
	case !c.welcomed: // this has overtaken the welcome, and will be repeated
	case kind == wire.CommandsRan:
		c.commands.dropUpTo(r.Uvarint())
	default:
		return c.follower.receive(kind, r)
	}
	return r.Err()
}

func (c *client[W, I]) frame() {
	if c.conn == nil {
		return
	}
	// The host gives up first, so that its words are the ones that a player sees.
	if !c.syncedAt.IsZero() && c.now().Sub(c.syncedAt) > 2*helloWait {
		c.syncedAt = time.Time{}
		c.check(fmt.Errorf("%w: the game is %q on the client, and the host's is older or another", netclock.ErrVersion, c.rules.Name))
	}
	c.check(c.follower.frame())
}

// releaseEffects gives the game those whose ticks are being drawn, and those that isEarly picks.
func (c *client[W, I]) releaseEffects(drawn wire.Moment, isEarly func(effect.Effect) bool) {
	isDue := func(e effect.Effect) bool { return !e.After(drawn) || (e.Match == drawn.Match && isEarly(e)) }
	c.effects.Release(isDue, func(e effect.Effect) {
		late := c.clock.Rate().Duration(max(drawn.Tick-e.Tick, 0))
		if e.Match != drawn.Match {
			late = effectSlack
		}
		c.onEffect.Emit(new(c.conn == nil), dueEffect{e.Record, late})
	})
}

// report tells the game, or else the log, of a state that is not the host's.
func (c *client[W, I]) report(m Mismatch) {
	if c.onMismatch.IsEmpty() {
		c.clock.Config().Logger.Warn("netplay: the same inputs gave another state than the host's. Does Step read keys, the time, "+
			"math/rand, a global or a map's order? Options.Check finds most of those", "tick", m.Tick, "field", m.Field)
	}
	c.onMismatch.Emit(new(bool), m)
}

// progress returns how much of a large state has arrived.
func (c *client[W, I]) progress() float64 {
	link, ok := c.conn.(netclock.Transferrer)
	if !ok {
		return 0
	}
	transfer, ok := link.Incoming(netclock.HostID)
	if !ok {
		return 0
	}
	arrived, total := transfer.Progress()
	return float64(arrived) / float64(max(total, 1))
}
