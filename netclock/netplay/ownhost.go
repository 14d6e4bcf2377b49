package netplay

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/link"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
)

const (
	// maxPosted is how many calls may wait for the host's goroutine.
	maxPosted = 256
	// A successor does not wait for its ticks to take the players' hellos.
	settlingTime, settlingGap = 500 * time.Millisecond, 3 * time.Millisecond
)

// An ownHost runs the match of a host that plays, on a clock and a goroutine of its own.
type ownHost[W, I any] struct {
	host     *host[W, I]
	posted   chan func(*host[W, I])
	cancel   context.CancelFunc
	running  sync.WaitGroup
	patience patience
	heir     atomic.Pointer[netclock.PeerID] // once it abdicates
	hasQuit  atomic.Bool

	// The game's goroutine alone: the last whole state that it has asked for.
	decodedFrom *match.Image
	decoded     *match.State[W, I]
}

func startOwnHost[W, I any](s setup[W, I], config netclock.Config, hub *link.Hub, in hosting) (_ *ownHost[W, I], err error) {
	if s.clock, err = netclock.New(config); err != nil {
		return nil, err
	}
	var p *prediction[W, I]
	if s.rules.Mode == Snapshots {
		if p, err = newPrediction(s.clock, s.rules, s.options, false); err != nil {
			return nil, err
		}
	}
	o := &ownHost[W, I]{host: newHost(s, hub, p, in), posted: make(chan func(*host[W, I]), maxPosted)}
	o.host.hidesFromItself = o.host.match.Sim.Rules.Trim != nil
	if o.host.own = hub.Own; in.inquest == nil {
		o.host.match.Seats.ExpectHost(seatOf(hub.Own), hub.Own, s.options.PlayerName, config.Now())
	}
	s.clock.OnMessage(func(m netclock.Message) {
		if err := hub.Forward(m); err != nil { // the window has long stopped
			hub.Disconnect(m.From, err)
		}
	})
	o.noteUpdate()
	isAlone := isOffline(hub.HostConn)
	s.clock.OnAdvance(func() {
		if isAlone { // first, so that a pause which the game orders as it returns holds
			o.patience.follow(s.clock)
		}
		for i := len(o.posted); i > 0 && o.host.inquest == nil; i-- {
			o.host.run(<-o.posted)
		}
		if o.hasQuit.Load() && o.host.inquest == nil {
			o.host.leave()
		}
	})
	if err := s.clock.Start(o.host.lane); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	o.cancel = cancel
	o.running.Go(func() {
		for end := time.Now().Add(settlingTime); in.inquest != nil && ctx.Err() == nil && (o.host.inquest != nil && !o.host.isOver || time.Now().Before(end)); time.Sleep(settlingGap) {
			s.clock.Advance()
		}
		_ = s.clock.Run(ctx) // it ends with ctx, or after an error that Game.Err has
		if heir := o.heir.Load(); heir != nil && *heir != netclock.NoPeer {
			o.host.bequeath(*heir, !o.hasQuit.Load())
		}
		s.clock.Stop()
		o.host.stop()
	})
	return o, nil
}

func (o *ownHost[W, I]) noteUpdate() { o.patience.updatedAt.Store(new(o.host.readTime())) }

// Quit implements succession.Host.
func (o *ownHost[W, I]) Quit() { o.hasQuit.Store(true) }

// Abdicate implements succession.Host.
func (o *ownHost[W, I]) Abdicate(heir netclock.PeerID) {
	o.heir.Store(&heir)
	o.stop()
}

func (o *ownHost[W, I]) post(call func(*host[W, I])) error {
	if o.heir.Load() != nil {
		return netclock.ErrNotHost
	}
	select {
	case o.posted <- call:
		return nil
	default:
		return netclock.ErrTooManyChanges
	}
}

// whole returns the host's newest state, or nil. It is for a game with Rules.Hide or Cull.
func (o *ownHost[W, I]) whole() *match.State[W, I] {
	if c := o.host.whole.Load(); c != o.decodedFrom {
		o.decodedFrom, o.decoded = c, &match.State[W, I]{}
		if err := o.decoded.Restore(o.host.rules.forParts(o.host.options), c, nil); err != nil {
			o.decoded = nil
			o.host.fail(err)
		}
	}
	return o.decoded
}

func (o *ownHost[W, I]) stop() {
	o.cancel()
	o.running.Wait()
}
