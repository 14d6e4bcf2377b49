package netplay

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A sharer is the part of a host that runs the ticks and tells the clients of them.
type sharer interface {
	// welcome follows each hello, and drop each loss of a connection.
	welcome(m *member, resumed bool)
	drop(m *member)
	receive(m *member, kind wire.Kind, r *wire.Reader) error
	startMatch() error
	endMatch() error
	tick(tick netclock.Tick) error
	frame() error
}

// An authority is the host's side of a game. It belongs to the goroutine that advances its clock.
type authority[W, I any] struct {
	rules    *Rules[W, I]
	options  *Options
	identity identity
	clock    *netclock.Clock
	now      func() time.Time
	link     wire.Link
	onError  func(error)
	removes  []func() // of its handlers

	members     members
	ownCommands commandQueue
	simulation  *simulation[W, I]
	sharer      sharer
}

func (g *Game[W, I]) newAuthority(clock *netclock.Clock, link wire.Link) *authority[W, I] {
	a := &authority[W, I]{
		rules: &g.rules, options: &g.options, identity: g.rules.identity(), clock: clock, now: clock.Config().Now,
		link: link, onError: g.fail, simulation: newSimulation(&g.rules, &g.options),
	}
	if plain.CanShare[W]() {
		a.simulation.pointerLog = clock.Config().Logger
	}
	a.removes = []func(){
		clock.OnClientSynced(a.clientSynced), clock.OnMatchStarted(a.startMatch), clock.OnMatchEnded(a.endMatch),
		clock.OnTick(a.step), clock.OnAdvance(a.frame),
	}
	return a
}

// start needs inputs only for snapshots.
func (a *authority[W, I]) start(inputs *predict.Inputs[input[I]]) error {
	link := &filter{Link: a.link, take: a.take}
	if a.rules.Mode == Snapshots {
		a.sharer = newBroadcaster(a, inputs)
	} else {
		r := newRelayer(a)
		a.sharer, link.relayed = r, r.sequencer.receive
	}
	return a.clock.Start(link)
}

func (a *authority[W, I]) stop() {
	a.simulation.finishRecording()
	for _, remove := range a.removes {
		remove()
	}
}

// check ends the game for everyone if err is not nil.
func (a *authority[W, I]) check(err error) (ok bool) {
	if err != nil {
		a.onError(err)
		a.link.Disconnect(netclock.Everyone, err)
		a.clock.Stop()
	}
	return err == nil
}

// take handles an event of the link, and reports whether it was netplay's alone.
func (a *authority[W, I]) take(e netclock.LinkEvent) bool {
	m := a.members.find(playerOf(e.Peer))
	switch {
	case e.Kind == netclock.PeerJoined:
		a.members.connect(e.Peer)
	case m == nil:
	case e.Kind == netclock.PeerLeft:
		m.leave(e.Err, a.now())
		a.sharer.drop(m)
	default:
		kind, r, ours := wire.Open(e.Data)
		if !ours {
			return false
		}
		if err := a.receive(m, kind, &r); err != nil {
			a.link.Disconnect(e.Peer, err)
		}
		return true
	}
	return false
}

func (a *authority[W, I]) receive(m *member, kind wire.Kind, r *wire.Reader) error {
	switch {
	case kind == wire.Hello:
		return a.greet(m, r)
	case !m.welcomed: // it has been refused, or this has overtaken its hello
		return nil
	case kind == wire.Command:
		return m.commands.take(r, m.player, a.now())
	}
	return a.sharer.receive(m, kind, r)
}

func (a *authority[W, I]) greet(m *member, r *wire.Reader) error {
	theirs, err := readHello(r)
	if err != nil {
		return err
	}
	if err := a.identity.match(theirs.identity, "on the host", "on the client"); err != nil {
		return err
	}
	if theirs.mode != a.rules.Mode {
		return fmt.Errorf("%w: the mode is %v on the host, %v on the client", netclock.ErrVersion, a.rules.Mode, theirs.mode)
	}
	w, err := a.members.greet(m, theirs, a.options.MaxPlayers, a.now())
	if err != nil {
		return err
	}
	a.send(m, w.encode())
	a.sharer.welcome(m, w.resumed)
	return nil
}

// send removes a client that cannot be sent a reliable message, since it would never know what it has missed.
func (a *authority[W, I]) send(m *member, message []byte) {
	if err := a.link.SendReliable(m.peer, message); err != nil {
		a.link.Disconnect(m.peer, fmt.Errorf("%w: it is too far behind: %w", netclock.ErrLimit, err))
	}
}

func (a *authority[W, I]) clientSynced(peer netclock.PeerID) {
	if m := a.members.find(playerOf(peer)); m != nil {
		m.syncedAt = a.now()
	}
}

func (a *authority[W, I]) startMatch(start netclock.MatchStart) {
	first := state[W, I]{tick: start.Tick - 1}
	if a.rules.Start != nil {
		first.world = a.rules.Start()
	}
	c := constantsOf(a.clock, start.Match)
	if a.rules.Hide != nil { // or else a client could shuffle the deck for itself
		_, _ = rand.Read(c.secret[:]) // never fails
	}
	a.simulation.restart(c, first)
	a.check(a.sharer.startMatch())
}

func (a *authority[W, I]) endMatch() { a.check(a.sharer.endMatch()) }

// step runs each tick of a batch by itself, since Step always covers one.
func (a *authority[W, I]) step(s netclock.Step) {
	for tick := s.Tick - netclock.Tick(s.Batch) + 1; tick <= s.Tick; tick++ {
		if !a.check(a.sharer.tick(tick)) {
			return
		}
	}
}

// takeCommands returns those for the next tick, before it is seated. One who is about to return waits until they have.
func (a *authority[W, I]) takeCommands() []wire.Record {
	var queues []*commandQueue
	if len(a.ownCommands.waiting) > 0 {
		queues = append(queues, &a.ownCommands)
	}
	for _, m := range a.members {
		isReturning := m.connected && m.dropped
		if len(m.commands.waiting) > 0 && !isReturning {
			queues = append(queues, &m.commands.commandQueue)
		}
	}
	return takeCommands(queues)
}

func (a *authority[W, I]) frame() {
	now := a.now()
	a.members.expire(a.options.KeepPlace, a.clock.Scale() > 0, now)
	for _, m := range a.members {
		if !m.welcomed && !m.syncedAt.IsZero() && now.Sub(m.syncedAt) > helloWait {
			a.link.Disconnect(m.peer, fmt.Errorf("%w: the game is %q on the host, and the client's is older or another", netclock.ErrVersion, a.rules.Name))
		}
		if m.welcomed && m.toldRan != m.commands.ran {
			m.toldRan = m.commands.ran
			a.send(m, binary.AppendUvarint(wire.Begin(nil, wire.CommandsRan), m.toldRan))
		}
	}
	a.check(a.sharer.frame())
}
