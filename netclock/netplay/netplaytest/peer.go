package netplaytest

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A Peer is the host or a client. It belongs to the test's goroutine.
type Peer[W, I any] struct {
	Game *netplay.Game[W, I]
	Conn netclock.Conn
	// Path is a client's way to the host: cut it, or change it. With a Network, the host has one too.
	Path *netsim.Path
	// View is what its last frame drew.
	View netplay.View[W]

	// OnUpdate, if set, is called before each frame, and OnDraw after it.
	OnUpdate func()
	OnDraw   func(netplay.View[W])
	// FrameTime is the time between its frames. Default: a 60th of a second.
	FrameTime time.Duration
	// MayFail keeps Game.Err from failing the test.
	MayFail bool

	isServer   bool
	hosts      bool
	isLeaving  bool
	hasClosed  atomic.Bool
	due        time.Time
	leaving    sync.WaitGroup
	startAgain func() *Peer[W, I]
}

func (m *Match[W, I]) newPeer(rules netplay.Rules[W, I], input func() I, options *netplay.Options, conn netclock.Conn) *Peer[W, I] {
	m.t.Helper()
	config := m.setup.Config
	if isClient := m.Host != nil; isClient && config.Now == nil {
		var crystal netsim.Clock
		crystal.SetDrift(50e-6)
		config.Now = crystal.Now
	}
	config.Seed = cmp.Or(config.Seed, m.setup.Seed+1, 1)
	clock, err := netclock.New(config)
	must(m.t, err)
	game, err := netplay.New(clock, rules, input, options)
	must(m.t, err)
	if m.BeforeStart != nil {
		m.BeforeStart(game)
	}
	must(m.t, game.Start(conn))
	const phaseStep = 6181 * time.Microsecond // spreads the peers' frames
	frameTime := time.Second / 60
	phase := time.Duration(len(m.peers())+int(m.setup.Seed%97)) * phaseStep % frameTime
	return &Peer[W, I]{Game: game, Conn: conn, FrameTime: frameTime, due: time.Now().Add(phase)}
}

// Leave stops a peer and closes its link, as a player who quits does.
func (p *Peer[W, I]) Leave() {
	if p.MayFail = true; p.Conn.ID() != netclock.HostID || p.Path == nil { // a room's host hands over first
		p.Game.Clock().Stop()
	}
	if p.isLeaving {
		return
	}
	p.isLeaving = true
	p.leaving.Go(func() { // it waits for the other end, and the others must play on
		_ = p.Conn.Close()
		p.hasClosed.Store(true)
	})
}

// drawnTimes follows ebitenhook.
func (p *Peer[W, I]) drawnTimes() (predicted, interpolated time.Duration) {
	if loop := p.Game.Loop(); loop != nil {
		return loop.Times()
	}
	clock := p.Game.Clock()
	at := clock.Time()
	if clock.Scale() > 0 {
		at = max(at-clock.Rate().TickLength(), 0)
	}
	return at, at
}

func (p *Peer[W, I]) frame() {
	if p.OnUpdate != nil {
		p.OnUpdate()
	}
	clock := p.Game.Clock()
	if p.hasClosed.Load() {
		clock.Stop()
	} else if p.isLeaving { // its game waits in Close
		p.due = time.Now().Add(p.FrameTime)
		return
	}
	clock.Advance()
	rate := clock.Rate()
	predicted, interpolated := p.drawnTimes()
	p.View = p.Game.View(rate.Position(predicted), rate.Position(interpolated))
	if p.OnDraw != nil {
		p.OnDraw(p.View)
	}
	wait := p.FrameTime
	if p.isServer && clock.Scale() > 0 { // it wakes for each tick, as Clock.Run does
		untilTick := float64(rate.Duration(clock.Tick()+1)-clock.Time()) / clock.Scale()
		wait = min(wait, max(time.Duration(untilTick), 0)+time.Microsecond)
	}
	p.due = time.Now().Add(wait)
}
