//go:build !js

// Package matchserver is a dedicated server for a netplay game: many matches on one UDP port and one WebSocket URL.
//
// [Serve] is the whole program. Players come by roomlink's Join, NewMatch and QuickPlay, natively or in a browser.
// Several servers share their players by registering at one rendezvous.
package matchserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/webnet"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// A Server runs one game's matches, each on a goroutine of its own. Any goroutine may use it.
type Server[W, I any] struct {
	options Options
	prepare preparer[W, I]
	hall    *hall
	front   *webnet.Host
	listing *listing // nil with no rendezvous
	ports   ports
	status  http.Handler
	close   func() error
}

// Serve is [Listen], and then [Server.Run].
func Serve[W, I any](ctx context.Context, rules netplay.Rules[W, I], setup func(*Match[W, I]) error, options *Options) error {
	s, err := Listen(rules, setup, options)
	if err != nil {
		return err
	}
	return s.Run(ctx)
}

// Listen starts a server. It makes a match whenever a player asks for one.
//
// setup, if not nil, chooses each match's settings, or refuses the player with its error. It may run for several matches at once.
// Listen fails if Options.Rendezvous refuses the server, but not if that is out of reach.
func Listen[W, I any](rules netplay.Rules[W, I], setup func(*Match[W, I]) error, options *Options) (*Server[W, I], error) {
	s := &Server[W, I]{options: *cmp.Or(options, &Options{})}
	if err := s.open(rules, setup); err != nil {
		if s.ports.close(); s.front != nil {
			_ = s.front.Close() // it has no match
		}
		return nil, fmt.Errorf("matchserver: %w", err)
	}
	stopSweeping := s.hall.beginSweeping()
	s.close = sync.OnceValue(func() error {
		s.hall.drain(0)
		stopSweeping()
		s.listing.close()
		s.ports.close()
		return s.front.CloseWithReason(stoppedText)
	})
	return s, nil
}

func (s *Server[W, I]) open(rules netplay.Rules[W, I], setup func(*Match[W, I]) error) (err error) {
	o := &s.options
	_, rulesErr := netplay.New(nil, rules, nil, nil)
	if err := errors.Join(rulesErr, o.fill(rules.Name)); err != nil {
		return err
	}
	if s.listing, err = newListing(o); err != nil {
		return err
	}
	meters := newMeters()
	s.prepare = preparer[W, I]{rules, setup, meters.lateness}
	if s.hall, err = newHall(o, s.listing, meters); err != nil {
		return err
	}
	if s.ports, err = openPorts(o); err != nil {
		return err
	}
	asked := func(d draft) (plan, error) { return s.prepare.plan(d, nil) }
	if s.front, err = webnet.Listen(o.Listen, webnet.HostOptions(o.Host), &door{hall: s.hall, prepare: asked}, time.Now); err != nil {
		return err
	}
	if err := s.listing.begin(s.front.JoinString, s.hall.load); err != nil {
		return err
	}
	s.status = newStatus(s.hall, s.front, meters)
	s.ports.serve(s, desk{o.Game, s.front, meters}, s.status, o.Logger)
	o.Logger.Info("listening", "addr", s.front.Addr().String(), "join", s.JoinString())
	return nil
}

// Run waits, and then closes the server. At SIGTERM it drains first, also if that signal has ended ctx. At an interrupt, a second signal or any other end of ctx, it does not.
func (s *Server[W, I]) Run(ctx context.Context) error {
	signals, drained := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	drain := sync.OnceFunc(func() {
		go func() {
			defer close(drained)
			s.Drain()
		}()
	})
	var cause string
	for ended, isFirst := ctx.Done(), true; cause == ""; {
		select {
		case <-ended:
			if cause = context.Cause(ctx).Error(); strings.HasPrefix(cause, syscall.SIGTERM.String()+" signal") { // as signal.NotifyContext words it
				cause, ended = "", nil
				drain()
			}
		case <-drained:
			cause = "drained"
		case got := <-signals:
			if got != syscall.SIGTERM || !isFirst {
				cause = got.String()
				break
			}
			isFirst = false
			drain()
		}
	}
	if err := s.Close(); err != nil {
		s.options.Logger.Warn("not everyone heard the goodbye", "error", err)
	}
	s.options.Logger.Info("stopped", "cause", cause)
	return nil
}

// Drain makes no more matches, tells the players, and returns when all matches have ended: each once it is empty, or else after Options.Drain.
func (s *Server[W, I]) Drain() {
	s.options.Logger.Info("draining", "matches", len(s.List()), "within", s.options.Drain.String())
	s.hall.drain(s.options.Drain)
}

// Close ends every match now, waits for their OnEnd, and closes the ports. Call it from no match's own function.
func (s *Server[W, I]) Close() error { return s.close() }

// Make starts a match that nobody has asked for, and returns its code. adjust, if not nil, runs after Listen's setup.
// It fails with netclock.ErrLimit at Options.MaxMatches, and with netclock.ErrClosed once the server drains.
func (s *Server[W, I]) Make(adjust func(*Match[W, I]) error) (code string, err error) {
	r, err := s.hall.make(draft{}, func(d draft) (plan, error) { return s.prepare.plan(d, adjust) })
	if err != nil {
		return "", err
	}
	return string(r.code), nil
}

// End has a match end within a tick, with a text that its players get in netclock.ErrHostLeft. It is false if none has that code.
func (s *Server[W, I]) End(code, reason string) bool { return s.hall.endByCode(code, reason) }

// A Summary describes a match.
type Summary struct {
	Code   string
	IsOpen bool
	Since  time.Time
	// Players have places, also while they are away. Vacancies is how many more would get one.
	Players, Vacancies int
}

// List returns the matches, the oldest first.
func (s *Server[W, I]) List() []Summary { return s.hall.list() }

// JoinString is as weblink.Host's. Those who connect by it meet in one match, which is not open to quick play.
func (s *Server[W, I]) JoinString() string { return s.front.JoinString() }

// ServeHTTP is for a site of your own, in place of Options.WebSocket. Mount it at Host.WebSocketURL, and at /rendezvous.
// It is the players' rendezvous, takes their WebSockets, and gives any other request the join string.
func (s *Server[W, I]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if isForDesk(r) {
		desk{s.options.Game, s.front, s.hall.meters}.ServeHTTP(w, r)
	} else {
		s.front.ServeHTTP(w, r)
	}
}

// Status returns what Options.Status serves, for a site of your own.
func (s *Server[W, I]) Status() http.Handler { return s.status }
