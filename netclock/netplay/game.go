package netplay

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/keeper"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/link"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A Game is one end of a multiplayer game. Its clock drives it: by ebitenhook.Play,
// or on a server by Clock.Run. It belongs to the game's goroutine.
type Game[W, I any] struct {
	rules      *checkedRules[W, I]
	options    Options
	clock      *netclock.Clock
	read       func() I
	guests     guests[I]
	secret     string         // of this player's seat, unless a keeper has one
	early      seats.Outgoing // the commands from before Start
	prediction *prediction[W, I]
	handlers   handlers
	err        atomic.Pointer[error]
	hostings   uint64 // as a player

	// The rest lasts from Start to Stop.
	client      *client[W, I]
	server      *host[W, I]       // on a dedicated server, which has no client
	ownHost     *ownHost[W, I]    // on a host that plays
	room        succession.Room   // where the host can change
	reign       *succession.Reign // that it follows there
	recording   *Recording
	view        View[W]
	presences   presences
	releaseSeat func() // of a keeper
}

// New returns a game on a clock of its own, or an ErrType or a netclock.ErrConfig that names the field. For a nil clock it makes one with the default settings.
//
// read returns this player's input, once for each tick. With nil the game only watches: as a spectator, or as a dedicated server.
func New[W, I any](clock *netclock.Clock, rules Rules[W, I], read func() I, options *Options) (*Game[W, I], error) {
	checked, filled, err := rules.check(options)
	if err := errors.Join(err, turn.CheckInputSize[I]()); err != nil {
		return nil, err
	}
	if clock == nil {
		clock, _ = netclock.New(netclock.Config{}) // only a bad setting fails
	}
	g := &Game[W, I]{rules: checked, options: filled, clock: clock, read: read, secret: cmp.Or(filled.SeatSecret, rand.Text()), early: seats.NewOutgoing()}
	g.handlers = handlers{log: clock.Config().Logger, vocabulary: checked.vocabulary}
	if g.prediction, err = newPrediction(clock, checked, &filled, read != nil); err != nil {
		return nil, err
	}
	clock.OnSynced(func() { g.withClient((*client[W, I]).synced) })
	clock.OnDisconnected(func(err error) { g.withClient(func(c *client[W, I]) { c.disconnected(err) }) })
	clock.OnMatchStarted(func(s netclock.MatchStart) { g.withClient(func(c *client[W, I]) { c.startMatch(s.Match) }) })
	clock.OnMatchEnded(func() { g.withClient(func(c *client[W, I]) { c.follower.endMatch() }) })
	clock.OnAdvance(g.frame)
	clock.OnStop(g.stop)
	return g, nil
}

func (g *Game[W, I]) withClient(use func(*client[W, I])) {
	if g.client != nil {
		use(g.client)
	}
}

// Start starts the clock on a link: a client's, a host's or netclock.Offline. It fails as Clock.Start does.
// Clock.Stop ends the game, and the link stays the caller's to close. On the host of a roomlink, either first hands the match to another player.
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
	room := g.roomOf(conn)
	if err := g.start(conn, room); err != nil {
		g.stop()
		return err
	}
	if g.room, g.early = room, seats.NewOutgoing(); room != nil && g.ownHost != nil {
		room.Preside(g.reign, g.ownHost)
	}
	return nil
}

func (g *Game[W, I]) start(conn netclock.Conn, room succession.Room) (err error) {
	prover, own := seats.NewProver(rand.Text(), ""), link.OwnPeer
	if conn.ID() != netclock.HostID || room != nil { // a room's host may come back as a player
		if prover, err = g.proverFor(conn); err != nil {
			return err
		}
	}
	if room != nil {
		g.reign = room.Reign()
		conn, own = g.reign.Conn, g.reign.Own
	}
	if conn.ID() != netclock.HostID {
		return g.join(conn, prover)
	}
	hostConn, ok := conn.(link.HostConn)
	if !ok {
		return fmt.Errorf("%w: a host's link must be a FlowReporter and a Transferrer, as package pipelink makes any", netclock.ErrConfig)
	}
	if g.read == nil {
		if err := g.prediction.use(g.rules.Mode == Snapshots); err != nil {
			return err
		}
		g.server = newHost(g.setup(), hostConn, g.prediction, hosting{})
		g.server.handlers = &g.handlers
		g.server.match.Seats.AdoptCommands(g.early)
		return g.clock.Start(g.server.lane)
	}
	hub := link.NewHub(hostConn, own)
	config := g.clock.Config()
	if g.hostings++; config.Seed != 0 { // so that no Start repeats the match of another
		config.Seed ^= (g.hostings - 1) << 32
	}
	if g.ownHost, err = startOwnHost(g.setup(), config, hub, hosting{room: room}); err != nil {
		return err
	}
	return g.join(hub.Player(), prover)
}

// A setup is what a host or a client is handed.
type setup[W, I any] struct {
	rules   *checkedRules[W, I]
	options *Options
	clock   *netclock.Clock
	fail    func(error) // for any goroutine
}

func (g *Game[W, I]) setup() setup[W, I] {
	return setup[W, I]{g.rules, &g.options, g.clock, g.fail}
}

func (g *Game[W, I]) proverFor(conn netclock.Conn) (_ seats.Prover, err error) {
	secret, place := g.secret, g.rules.Name
	if g.options.SeatSecret == "" && g.read != nil && (g.options.RememberSeat || keeper.IsAutomatic) {
		if secret, g.releaseSeat, err = keeper.Take(g.rules.Name); err != nil {
			g.releaseSeat = nil
			return seats.Prover{}, fmt.Errorf("netplay: Options.RememberSeat: %w", err)
		}
	}
	if c, ok := conn.(interface{ Destination() string }); ok { // what is before the @ changes with the host's certificate
		place += "@" + strings.ToLower(strings.TrimSpace(c.Destination()[strings.LastIndex(c.Destination(), "@")+1:]))
	}
	return seats.NewProver(secret, place), nil
}

func (g *Game[W, I]) join(conn netclock.Conn, prover seats.Prover) (err error) {
	if g.client, err = newClient(g.setup(), conn, player[W, I]{g.read, &g.guests, prover, g.early, g.prediction, &g.handlers}); err != nil {
		return err
	}
	return g.clock.Start(g.client.lane)
}

func (g *Game[W, I]) frame() {
	if g.ownHost != nil {
		g.ownHost.noteUpdate()
	}
	if g.client != nil {
		if g.room != nil {
			g.frameInRoom()
		} else {
			g.client.frame()
		}
		g.endRecordingOfOtherMode()
		g.present() // here, so that Draw allocates nothing
	} else if g.server == nil {
		g.fail(fmt.Errorf("%w: call the netplay.Game's Start, not its clock's", netclock.ErrConfig))
	}
}

func (g *Game[W, I]) stop() {
	if g.room != nil {
		g.room.Withdraw()
	}
	if g.ownHost != nil {
		g.ownHost.stop()
	}
	if g.server != nil {
		g.server.stop()
	}
	g.withClient((*client[W, I]).stop)
	if g.recording != nil {
		g.recording.tape.End(nil)
	}
	if g.releaseSeat != nil {
		g.releaseSeat()
	}
	g.client, g.server, g.ownHost, g.recording, g.view, g.releaseSeat = nil, nil, nil, nil, View[W]{}, nil
	g.room, g.reign = nil, nil
}

// fail keeps the first error. Any goroutine may call it.
func (g *Game[W, I]) fail(err error) {
	if g.err.CompareAndSwap(nil, &err) {
		g.handlers.log.Error("netplay: the game cannot go on", "error", err)
	}
}

// Err returns why the game cannot go on, or nil: a fault of its own, such as an ErrPanic or a state past its limit, or a host
// that has refused it, has left, or is lost for good. A server's clock stops at a fault. For a host that may come back, see View.Lost.
func (g *Game[W, I]) Err() error {
	if err := g.err.Load(); err != nil {
		return *err
	}
	if g.client != nil {
		return g.client.finalLoss
	}
	return nil
}

// Control starts or ends a match, pauses or scales. On a host that plays, use runs on the host's goroutine,
// within a tick. It fails with netclock.ErrNotHost, or netclock.ErrTooManyChanges if 256 calls are waiting.
func (g *Game[W, I]) Control(use func(netclock.HostControls)) error {
	return g.onHost(func(h *host[W, I]) { use(h.clock.Host()) })
}

func (g *Game[W, I]) onHost(call func(*host[W, I])) error {
	switch {
	case g.server != nil:
		g.server.run(call)
		return nil
	case g.ownHost != nil:
		return g.ownHost.post(call)
	}
	return netclock.ErrNotHost
}

// anyHost returns nil on a client.
func (g *Game[W, I]) anyHost() *host[W, I] {
	if g.ownHost != nil {
		return g.ownHost.host
	}
	return g.server
}

// Clock returns the clock that New was given, or has made.
func (g *Game[W, I]) Clock() *netclock.Clock { return g.clock }

// Loop returns the game's prediction, for its Stats and the overlay. It is nil with Rollback and Lockstep.
func (g *Game[W, I]) Loop() *predict.Loop {
	if g.Mode() != Snapshots {
		return nil
	}
	return g.prediction.loop
}

// Mode returns that of the rules, until a client has heard of another from its host.
func (g *Game[W, I]) Mode() Mode { return g.rulesInUse().Mode }

func (g *Game[W, I]) rulesInUse() *checkedRules[W, I] {
	if g.client != nil {
		return g.client.rules
	}
	return g.rules
}

func (g *Game[W, I]) stage() *handlers { return &g.handlers }
