package netplay

import (
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/event"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/local"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A Game is one end of a multiplayer game. Its clock drives it: by ebitenhook.Play,
// or on a server by Clock.Run. It belongs to the game's goroutine.
type Game[W, I any] struct {
	rules   Rules[W, I]
	options Options
	clock   *netclock.Clock
	err     atomic.Pointer[error]
	started bool

	loop     *predict.Loop // with snapshots
	inputs   *predict.Inputs[input[I]]
	relayed  func(netclock.PeerID, []byte) // with inputs alone
	recorder *recorder[W, I]

	client *client[W, I]
	view   View[W]
	server *authority[W, I] // on a dedicated server
	host   *ownHost[W, I]   // on a host that plays
}

// New returns a game on a clock of its own, or an ErrType or a netclock.ErrConfig that names the field.
//
// read returns this player's input, once for each tick. With nil the game only watches: as a spectator, or as a dedicated server.
func New[W, I any](clock *netclock.Clock, rules Rules[W, I], read func() I, options *Options) (*Game[W, I], error) {
	filled, err := options.filled(rules.Mode)
	if err := errors.Join(err, rules.check(filled)); err != nil {
		return nil, err
	}
	g := &Game[W, I]{rules: rules, options: filled, clock: clock}
	g.client = g.newClient(read)
	if rules.Mode == Snapshots {
		predictor, err := newPredictor(g.client)
		if err != nil {
			return nil, err
		}
		g.client.follower, g.loop, g.inputs = predictor, predictor.loop, predictor.inputs
	} else {
		peer := newInputPeer(g.client)
		g.client.follower, g.relayed = peer, peer.inbox.put
	}
	clock.OnAdvance(g.frame)
	clock.OnStop(g.stop)
	return g, nil
}

// Start starts the clock on a link: a client's, a host's or netclock.Offline. It fails as Clock.Start does.
// Clock.Stop ends the game, and the link stays the caller's to close.
//
// A host that plays runs the rules on a goroutine of its own, so that its window can hold up nobody.
// Its clock is then a client's like any other, and gets the other peers' messages but not their joining.
func (g *Game[W, I]) Start(conn netclock.Conn) error {
	if g.clock.Link() != nil {
		return netclock.ErrStarted
	}
	if v := reflect.ValueOf(conn); conn == nil || (v.Kind() == reflect.Pointer && v.IsNil()) {
		return netclock.ErrNoLink
	}
	g.err.Store(nil)
	if err := g.start(conn); err != nil {
		g.stop()
		return err
	}
	g.started = true
	return nil
}

func (g *Game[W, I]) start(conn netclock.Conn) (err error) {
	if conn.ID() != netclock.HostID {
		return g.join(conn)
	}
	link, ok := conn.(wire.Link)
	if !ok {
		return fmt.Errorf("%w: a host's link must be a FlowReporter and a Transferrer, as package pipelink makes any", netclock.ErrConfig)
	}
	if g.client.read == nil {
		g.server = g.newAuthority(g.clock, link)
		return g.server.start(g.inputs)
	}
	hub := local.NewHub(link)
	if g.host, err = g.startOwnHost(hub); err != nil {
		return err
	}
	return g.join(hub.Player())
}

func (g *Game[W, I]) join(conn netclock.Conn) error {
	g.client.start(conn)
	return g.clock.Start(&filter{Link: conn, take: g.client.take, relayed: g.relayed})
}

func (g *Game[W, I]) frame() {
	if !g.started {
		g.fail(fmt.Errorf("%w: call the netplay.Game's Start, not its clock's", netclock.ErrConfig))
	}
	g.client.frame()
}

func (g *Game[W, I]) stop() {
	if g.host != nil {
		g.host.stop()
	}
	if g.server != nil {
		g.server.stop()
	}
	g.client.follower.stop()
	if g.recorder != nil {
		g.recorder.tape.End(nil)
	}
	g.server, g.host, g.recorder, g.started = nil, nil, nil, false
	g.client.session, g.view = session{}, View[W]{}
}

// fail keeps the first error. Any goroutine may call it.
func (g *Game[W, I]) fail(err error) {
	if g.err.CompareAndSwap(nil, &err) {
		g.clock.Config().Logger.Error("netplay: the game cannot go on", "error", err)
	}
}

// Err returns why the game cannot go on, or nil: a fault of its own, such as a state past its limit, or a host
// that has refused it or has left. A server's clock stops at a fault. For a host that is only silent, see View.Lost.
func (g *Game[W, I]) Err() error {
	if err := g.err.Load(); err != nil {
		return *err
	}
	return g.client.finalLoss()
}

// Control starts or ends a match, pauses or scales. On a host that plays, use runs on the host's goroutine,
// within a tick. It fails with netclock.ErrNotHost, or netclock.ErrTooManyChanges if 256 calls are waiting.
func (g *Game[W, I]) Control(use func(netclock.HostControls)) error {
	return g.onHost(func(a *authority[W, I]) { use(a.clock.Host()) })
}

func (g *Game[W, I]) onHost(call func(*authority[W, I])) error {
	switch {
	case g.server != nil:
		call(g.server)
		return nil
	case g.host != nil:
		return g.host.post(call)
	}
	return netclock.ErrNotHost
}

// Clock returns the clock that New was given.
func (g *Game[W, I]) Clock() *netclock.Clock { return g.clock }

// Loop returns the game's prediction, for its Stats and the overlay. It is nil with Rollback and Lockstep.
func (g *Game[W, I]) Loop() *predict.Loop { return g.loop }

func (g *Game[W, I]) effectHandlers() *event.List[dueEffect] { return &g.client.onEffect }
