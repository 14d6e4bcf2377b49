//go:build !js

package matchserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// ErrStuck is a match that has run no frame for ten seconds, as when a Step never returns. Go cannot stop that goroutine, so it counts
// toward Options.MaxMatches for as long as it runs.
var ErrStuck = errors.New("the match's goroutine is stuck")

// A Match is the settings of one that is about to start. They belong to the goroutine that is given them, until it returns.
type Match[W, I any] struct {
	// Code is the match's own. AskedBy is the player who has asked for it, with their JoinData, or nil for [Server.Make].
	Code    string
	AskedBy *netclock.JoinRequest

	// Rules begin as the server's. Config has a logger that names the match by a number.
	Rules   netplay.Rules[W, I]
	Options netplay.Options
	Config  netclock.Config
	// IsOpen lets quick play fill it, up to Options.MaxPlayers. It begins true if quick play has asked for the match.
	IsOpen bool
	// Linger is how long it goes on with nobody connected and no place kept, also before its first player. Up to 24 h, default 1 min.
	Linger time.Duration

	// Admit, if set, follows the server's own. Quick play passes over a match that refuses its player.
	Admit func(netclock.JoinRequest) error
	// OnStart, if set, runs on the match's goroutine before its first tick. It may add handlers to the game and its clock, and its error ends the match.
	OnStart func(*netplay.Game[W, I]) error
	// OnEnd, if set, gets the last world, and the fault that has ended the match, if any. After a panic that world may be half a tick on,
	// and with ErrStuck it is the zero one.
	OnEnd func(last W, fault error)
}

// A draft is what is known of a match before its setup.
type draft struct {
	code    signal.Code
	askedBy *netclock.JoinRequest
	isOpen  bool
	log     *slog.Logger
}

// A plan is a match as the hall knows it, without the game's types.
type plan struct {
	isOpen bool
	linger time.Duration
	admit  func(netclock.JoinRequest) error
	// play returns once ctx ends, or at a fault. Either it or the hall's watch then calls conclude.
	play     func(ctx context.Context, conn netclock.Conn, hasRun *atomic.Bool) error
	conclude func(fault error)
}

type preparer[W, I any] struct {
	rules    netplay.Rules[W, I]
	setup    func(*Match[W, I]) error
	lateness prometheus.Observer
}

func (p preparer[W, I]) plan(d draft, adjust func(*Match[W, I]) error) (plan, error) {
	m := &Match[W, I]{Code: string(d.code), AskedBy: d.askedBy, Rules: p.rules, Config: netclock.Config{Logger: d.log}, IsOpen: d.isOpen}
	for _, choose := range []func(*Match[W, I]) error{p.setup, adjust} {
		if choose == nil {
			continue
		}
		if err := choose(m); err != nil {
			return plan{}, err
		}
	}
	if m.Config.Logger == nil {
		m.Config.Logger = d.log
	}
	g := &game[W, I]{onStart: m.OnStart, onEnd: m.OnEnd}
	if err := errors.Join(setting.Fill("Linger", &m.Linger, time.Minute, time.Millisecond, 24*time.Hour), g.build(m, p.lateness)); err != nil {
		d.log.Error("matchserver: a match's settings are refused", "error", err)
		return plan{}, err
	}
	return plan{m.IsOpen, m.Linger, m.Admit, g.play, g.conclude}, nil
}

// A game is one match's netplay. It belongs to that match's goroutine.
type game[W, I any] struct {
	*netplay.Game[W, I]
	onStart func(*netplay.Game[W, I]) error
	onEnd   func(W, error)
	last    W
}

func (g *game[W, I]) build(m *Match[W, I], lateness prometheus.Observer) error {
	clock, err := netclock.New(m.Config)
	if err != nil {
		return err
	}
	clock.OnStop(func() { g.last, _ = g.Confirmed() }) // before the game's own handler, which forgets it
	clock.OnBeforeTick(func(s netclock.Step) {
		lateness.Observe(max(clock.TimeIn(0)-clock.Rate().Duration(s.Tick), 0).Seconds())
	})
	log, rarely := m.Config.Logger, &rate.Sometimes{Interval: 10 * time.Second}
	clock.OnJump(func(j netclock.Jump) {
		rarely.Do(func() { log.Warn("ticks skipped", "from", j.From, "to", j.To, "cause", j.Cause.String()) })
	})
	seldom := &rate.Sometimes{Interval: 10 * time.Second}
	clock.OnPeerLeft(func(d netclock.Departure) {
		if errors.Is(d.Err, netclock.ErrLimit) {
			seldom.Do(func() { log.Warn("a player is dropped for passing a limit", "peer", d.Peer, "error", d.Err) })
		}
	})
	g.Game, err = netplay.New(clock, m.Rules, nil, &m.Options)
	return err
}

func (g *game[W, I]) play(ctx context.Context, conn netclock.Conn, hasRun *atomic.Bool) error {
	fault := guard(func() error {
		err := g.Start(conn)
		if err == nil && g.onStart != nil {
			err = g.onStart(g.Game)
		}
		if err == nil {
			_ = g.Clock().Run(ctx) // only ctx or a fault ends it
		}
		return err
	})
	hasRun.Store(true)
	return errors.Join(fault, guard(func() error {
		g.Clock().Stop()
		return g.Err()
	}))
}

func (g *game[W, I]) conclude(fault error) {
	var last W
	if !errors.Is(fault, ErrStuck) {
		last = g.last
	}
	if g.onEnd != nil {
		g.onEnd(last, fault)
	}
}

// guard is for the server's own code, which netplay does not call.
func guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", netplay.ErrPanic, cause, debug.Stack())
		}
	}()
	return call()
}
