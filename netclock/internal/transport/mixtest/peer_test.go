package mixtest_test

import (
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// A peer is one machine, with a clock, a link and a game.
type peer struct {
	*netclock.Clock
	game
	world    *world
	number   int
	settings string
	crystal  netsim.Clock
	wakes    time.Time // from its last sleep

	conn      netclock.Conn
	socket    net.PacketConn
	path      *netsim.Path // of a client
	address   string       // the join string of the host that conn leads to, or is
	starts    int          // on conn
	started   time.Time
	hasSynced bool // since its last Start
	gone      bool

	frameLength time.Duration
	nextFrame   time.Time
	repeated    func() // a control that is used in every frame
	repeatAt    place
	repeatUntil time.Time

	on hooks
}

// hooks tell the contracts what the library has no event for.
type hooks struct {
	stop, handover, frame, resume []func()
	pause                         []func(last netclock.Tick)
	input                         []func(from netclock.PeerID, in predict.Input[input])
	// settled returns what is still amiss in the calm period, or nil.
	settled []func() error
}

func callAll(hooks []func()) {
	for _, hook := range hooks {
		hook()
	}
}

// newPeer returns a stopped peer with random settings.
func (w *world) newPeer() *peer {
	w.joins++
	p := &peer{world: w, number: w.joins}
	p.frameLength = time.Second / pick[time.Duration](w, 25, 60, 60, 144)
	p.nextFrame = time.Now().Add(w.upTo(p.frameLength))
	p.crystal.SetDrift(200e-6 * (w.random.Float64() - 0.5))
	config := netclock.Config{
		TickRate:       pick(w, 20, 30, 30, 60),
		MismatchAction: pick(w, netclock.MismatchAdjust, netclock.MismatchAdjust, netclock.MismatchWarn),
		MaxBatch:       pick(w, 1, 4),
		NeverSkip:      w.oneIn(4),
		StartInLobby:   w.oneIn(4),
		Timeout:        pick(w, 2*time.Second, 10*time.Second),
		Logger:         slog.New(slog.DiscardHandler),
		Now:            p.crystal.Now,
	}
	options := predict.Options{InputDelay: pick(w, 0, 0, 1, 4), MaxBatch: pick(w, 1, 4), NoPartialTicks: w.oneIn(3)}
	p.settings = fmt.Sprintf("frame %v, TickRate %d, MismatchAction %d, MaxBatch %d, NeverSkip %t, Timeout %v, %+v",
		p.frameLength, config.TickRate, config.MismatchAction, config.MaxBatch, config.NeverSkip, config.Timeout, options)
	var err error
	p.Clock, err = netclock.New(config)
	p.must(err)
	p.OnSynced(func() { p.hasSynced = true })
	p.newGame(&options)
	for _, watch := range contracts {
		watch(p)
	}
	p.addPlaces() // last, so that the contracts see each event before an action does
	w.peers = append(w.peers, p)
	return p
}

// listen gives the peer a host's link, in place of any other.
func (p *peer) listen() {
	socket := p.world.socket()
	timeout := pick(p.world, 3*time.Second, 10*time.Second, 30*time.Second)
	host, err := quiclink.Listen("", &quiclink.Options{PacketConn: socket, Timeout: timeout})
	p.must(err)
	p.setLink(host, socket, host.JoinString())
	p.path = nil
}

// connect gives the peer a link to the present host, in place of any other.
func (p *peer) connect() {
	w := p.world
	profile := pick(w, netsim.Profiles()...)
	p.path = netsim.NewPath(profile, w.random.Uint64())
	p.cut(0)
	socket := p.path.Wrap(w.socket())
	timeout := pick(w, 3*time.Second, 10*time.Second, 30*time.Second)
	p.notef("  connects over %s, link timeout %v", profile.Name, timeout)
	client, err := quiclink.Connect(w.host.address, &quiclink.Options{PacketConn: socket, Timeout: timeout, Reconnect: time.Hour})
	p.must(err)
	p.setLink(client, socket, w.host.address)
}

func (p *peer) setLink(conn netclock.Conn, socket net.PacketConn, address string) {
	if p.conn != nil {
		p.world.closeLater(p.conn, p.socket)
	}
	p.conn, p.socket, p.address = conn, socket, address
	p.starts = 0
}

func (p *peer) start() {
	p.must(p.Start(p.conn))
	p.countStart()
}

func (p *peer) countStart() {
	p.starts++
	p.started = time.Now()
}

func (p *peer) stop() {
	p.Stop()
	p.hasSynced = false
	callAll(p.on.stop)
}

func (p *peer) leave() {
	p.stop()
	p.gone = true
	p.world.closeLater(p.conn, p.socket)
	p.world.peers = slices.DeleteFunc(p.world.peers, func(other *peer) bool { return other == p })
}

func (p *peer) frame() {
	p.nextFrame = time.Now().Add(p.frameLength)
	p.reach(betweenFrames)
	p.Advance()
	callAll(p.on.frame)
}

// freeze holds back the peer's next frame for d.
func (p *peer) freeze(d time.Duration) { p.nextFrame = time.Now().Add(d) }

// cut drops a client's packets for d, and in any case while it or its host sleeps.
func (p *peer) cut(d time.Duration) {
	p.path.Cut(max(d, time.Until(p.wakes), time.Until(p.world.host.wakes)))
}

// client returns the peer that has an ID on this host, or nil if it has left.
func (p *peer) client(id netclock.PeerID) *peer {
	for _, other := range p.world.peers {
		if other.address == p.address && other.conn.ID() == id {
			return other
		}
	}
	return nil
}
