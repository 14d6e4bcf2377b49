package netplay

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/estate"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/link"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// errClientPanicked is all that the host is told.
var errClientPanicked = errors.New("its game has panicked")

// A follower is the part of a client that follows the host's ticks, in one mode.
type follower[W, I any] interface {
	estate.Witness
	// Welcome follows each of the host's, with the last moment that still holds.
	Welcome(holds wire.Moment)
	// Move comes before the hello to another host, which OwnInputs go with.
	Move()
	OwnInputs() turn.Queue[I]
	Recent() []*match.Image
	Receive(kind wire.Kind, r *wire.Reader, now match.Now) error
	StartMatch(c match.Constants, now match.Now) error
	// Confirmed returns the newest state that is known to be true, or nil. Draw needs one.
	Confirmed() *match.State[W, I]
	Draw(predicted, interpolated netclock.Position, isPlain bool, now time.Time) (ahead, behind W)

	endMatch()
	frame(now match.Now) error
	// stop is told whether the state is whole. After a fault it may not be.
	stop(isWhole bool)
	stats() match.Stats
	waiting() wire.Seat
}

// A client drives a player's or a spectator's parts by a clock and a link, from Start to Stop. It belongs to the game's goroutine.
type client[W, I any] struct {
	setup[W, I]
	readTime func() time.Time
	player[W, I]
	lane     *link.Lane
	match    *match.Client
	follower follower[W, I]
	heir     *estate.Heir

	isOver          bool // by Stop, or by a fault of its own
	lost, finalLoss error
	closesAt        time.Time // zero unless the host has said
	isConnected     bool
	checkpoint      *wire.Reader // a checkpoint that has overtaken the welcome
	hasWarned       bool         // of dropped effects
	hasHadWorld     bool
	lastLegacy      *timeline.Legacy // of the host before this one
	announcedAt     time.Time
}

// A player is what a client is handed of its Game.
type player[W, I any] struct {
	read       func() I // nil for a spectator
	guests     *guests[I]
	prover     seats.Prover
	early      seats.Outgoing // the commands from before Start
	prediction *prediction[W, I]
	handlers   *handlers
}

// newClient leaves it to the caller to start the clock on its lane.
func newClient[W, I any](s setup[W, I], conn netclock.Conn, p player[W, I]) (*client[W, I], error) {
	c := &client[W, I]{setup: s, player: p, readTime: s.clock.Config().Now}
	hello := seats.Hello{Identity: s.rules.identity, Session: rand.Uint64() | 1, Watches: p.read == nil, PlayerName: s.options.PlayerName}
	hello.MayHost = !hello.Watches && !s.options.NoMigration
	c.match = match.NewClient(hello, p.prover.SealingKey(), p.early, c.readTime())
	c.heir = estate.NewHeir(c.match, s.options.MaxStateSize)
	c.lane = link.NewLane(conn, s.rules.Name, 0, link.Handlers{Event: c.takeEvent, Message: c.takeMessage})
	return c, c.follow()
}

// follow makes the follower for the mode of its rules.
func (c *client[W, I]) follow() error {
	mode, rules := c.rules.Mode, c.rules.forParts(c.options)
	c.match.Hello.Mode, c.match.PredictsAll = uint8(mode), mode == Rollback || (mode == Snapshots && rules.SharesInputs())
	c.match.RunsAll = mode != Snapshots
	readInput := func() (turn.Input[I], error) { return c.guests.read(c.read()) }
	if mode == Snapshots {
		c.follower = c.prediction.follow(c.match, rules, readInput, c.do)
	} else {
		c.follower = newInputFollower(c.setup, c.match, readInput, c.post)
	}
	c.listen()
	return c.prediction.use(mode == Snapshots)
}

// listen has the lane's datagrams go where the mode needs them.
func (c *client[W, I]) listen() {
	if f, hasInputsAlone := c.follower.(*inputFollower[W, I]); hasInputsAlone {
		c.lane.TakeDatagrams(f.newInbox())
	} else {
		c.lane.TakeDatagrams(nil)
	}
}

// changeMode follows a host that has another.
func (c *client[W, I]) changeMode(mode Mode, now match.Now) error {
	if mode == c.rules.Mode { // the answer to an earlier hello
		return nil
	}
	rules := c.rules.inMode(mode)
	if err := rules.checkMode(Options{}); err != nil {
		return fmt.Errorf("%w: the host's mode does not suit these rules: %s", netclock.ErrVersion, err.Error())
	}
	c.follower.stop(true)
	c.rules = rules
	c.match.Lose()
	if err := c.follow(); err != nil || !c.clock.InMatch() {
		return err
	}
	return c.follower.StartMatch(constantsOf(c.clock, c.clock.Match()), now)
}

// greet says hello to a host whose run is known, unless it has. That run may be a new one on the same link.
func (c *client[W, I]) greet(now match.Now) {
	c.guests.refuse(c.match.TakeRefusals())
	c.match.Tell(c.guests.party(), c.clock.Stats().RTT, now.Time)
	if run := c.lane.HostRun(); c.isConnected && run != 0 && (!c.match.HasGreeted() || run != c.match.Hello.Proof.HostRun) {
		c.match.Greet(c.prover.Prove(run, c.lane.ID(), c.match.Hello.Session), c.passageTo(run))
	}
	c.announce(now.Time)
}

// do runs what may call the game. An error or a panic ends this client's game.
func (c *client[W, I]) do(call func(now match.Now) error) {
	if c.isOver {
		return
	}
	err := guard(func() error { return call(nowOf(c.clock, c.readTime)) })
	if c.post(); err == nil {
		return
	}
	c.fail(err)
	if errors.Is(err, ErrPanic) {
		err = errClientPanicked
	}
	if !c.isOver {
		c.isOver = true
		c.lane.Disconnect(netclock.HostID, err)
	}
}

func (c *client[W, I]) post() {
	if !c.isOver {
		c.lane.Post(&c.match.Out)
	}
}

func (c *client[W, I]) stop() {
	isWhole := !c.isOver
	c.isOver = true
	if err := guard(func() error { c.follower.stop(isWhole); return nil }); err != nil {
		c.fail(err)
	}
}

func (c *client[W, I]) synced() { c.lost = c.finalLoss }

// disconnected follows the link's own word, unless the clock has noticed first.
func (c *client[W, I]) disconnected(err error) {
	if c.lost = err; c.finalLoss == nil && len(c.match.Hello.Lineage) == 0 { // in a room, another host may be on its way
		c.handlers.log.Warn("netplay: the host is out of reach; show View.Lost. The game resumes only if its link has the option Reconnect", "error", err)
	}
}

func (c *client[W, I]) takeEvent(e netclock.LinkEvent) {
	if e.Kind == netclock.PeerJoined {
		c.finalLoss, c.isConnected = nil, true
		return
	}
	c.match.Lose()
	c.lost, c.checkpoint, c.isConnected = e.Err, nil, false
	isLasting := func(reason error) bool { return errors.Is(e.Err, reason) } // for a game's own link, which may not say Final
	if e.Final || slices.ContainsFunc([]error{netclock.ErrGaveUp, netclock.ErrClosed, netclock.ErrRemoved, netclock.ErrVersion}, isLasting) {
		c.finalLoss = e.Err
	}
}

func (c *client[W, I]) loseForGood(err error) { c.lost, c.finalLoss = err, err }

func (c *client[W, I]) takeMessage(_ netclock.PeerID, kind wire.Kind, r *wire.Reader) {
	c.do(func(now match.Now) error {
		if isTaken, err := c.heir.Receive(kind, r, c.follower, now.Time); isTaken {
			return err
		}
		switch {
		case kind == wire.Welcome:
			return c.welcome(r, now)
		case kind == wire.Closing:
			c.closesAt = readClosing(r, now.Time)
		case kind == wire.Reseated:
			c.match.Lose()
		case kind == wire.OtherMode && !c.match.IsWelcomed:
			return c.changeMode(Mode(r.Byte()), now)
		case !c.match.IsWelcomed && kind == wire.Checkpoint:
			c.checkpoint = r
		case !c.match.IsWelcomed: // this has overtaken the welcome, and will be repeated
		case !c.match.Receive(kind, r):
			return c.follower.Receive(kind, r, now)
		}
		return r.Err()
	})
}

func (c *client[W, I]) welcome(r *wire.Reader, now match.Now) error {
	w := seats.ReadWelcome(r)
	if r.Err() != nil || w.Session != c.match.Hello.Session { // that is for an earlier Start on this connection
		return r.Err()
	}
	_, isRelated := w.Lineage.Common(c.match.Hello.Lineage)
	c.heir.Welcome(isRelated)
	c.closesAt = time.Time{}
	c.follower.Welcome(c.match.Welcome(w, now.Time))
	early := c.checkpoint
	if c.checkpoint = nil; early != nil {
		return c.follower.Receive(wire.Checkpoint, early, now)
	}
	return nil
}

func (c *client[W, I]) startMatch(id netclock.MatchID) {
	c.do(func(now match.Now) error { return c.follower.StartMatch(constantsOf(c.clock, id), now) })
}

func (c *client[W, I]) command(record wire.Record) error {
	err := c.match.Command(record, c.readTime())
	c.post()
	return err
}

func (c *client[W, I]) say(record wire.Record) error {
	err := c.match.Say(record, c.readTime())
	c.post()
	return err
}

func (c *client[W, I]) frame() {
	c.do(func(now match.Now) error {
		c.greet(now)
		err := c.follower.frame(now)
		c.heir.KeepBacklog(now.Time)
		c.match.Acknowledge(now.Time)
		c.tellGame()
		return cmp.Or(err, c.handlers.err, c.match.Glossary.Check(c.rules.vocabulary.list(), "on the client", "on the host"))
	})
	c.lane.Flush(c.readTime())
}

func (c *client[W, I]) tellGame() {
	m := c.match
	c.handlers.report(m.Mismatches, &c.isOver, "netplay: the same inputs gave another state than the host's. Does Step read keys, the time, "+
		"math/rand, a global or a map's order? Options.Check finds most of those")
	c.handlers.tell(&m.Said, &c.isOver)
	for _, e := range m.Due {
		c.handlers.onEffect.Emit(&c.isOver, e)
	}
	clear(m.Due)
	m.Mismatches, m.Due = nil, m.Due[:0]
	if m.Stats.DroppedEffects > 0 && !c.hasWarned && !c.lane.IsOwn() { // a host that plays has said so itself
		c.hasWarned = true
		warnOfDroppedEffects(c.handlers.log)
	}
}

// draw fills in a view's worlds, unless there are none.
func (c *client[W, I]) draw(v *View[W], predicted, interpolated netclock.Position, isPlain bool) {
	c.do(func(now match.Now) error {
		if c.follower.Confirmed() != nil {
			v.Predicted, v.Interpolated = c.follower.Draw(predicted, interpolated, isPlain, now.Time)
			v.World, v.Ready = v.Predicted, true
		}
		return nil
	})
}
