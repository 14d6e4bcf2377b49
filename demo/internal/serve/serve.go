//go:build !js

// Package serve is the dedicated host behind the server and web commands.
package serve

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/demo/internal/hosting"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

// A Server is a match on a port.
type Server struct {
	Link     *weblink.Host
	match    *hosting.Match
	log      *slog.Logger
	lastTurn atomic.Pointer[time.Time] // of its loop
}

// New starts to listen. The match ticks once Run is called.
func New(addr string, options weblink.HostOptions, flags cli.Hosting) (*Server, error) {
	link, err := weblink.Listen(addr, &options)
	if err != nil {
		return nil, err
	}
	s := &Server{Link: link, log: slog.New(slog.NewJSONHandler(os.Stdout, nil))}
	s.match, err = hosting.Start(link, flags, s.log)
	if err != nil {
		return nil, errors.Join(err, link.Close())
	}
	s.match.Clock().OnJump(func(j netclock.Jump) {
		s.log.Warn("ticks skipped", "from", j.From, "to", j.To, "cause", j.Cause.String())
	})
	s.match.Clock().OnAdvance(func() { s.lastTurn.Store(new(time.Now())) })
	return s, nil
}

// Run hosts the match until ctx ends, and then says goodbye. It returns the fault of a game that has ended before.
func (s *Server) Run(ctx context.Context) error {
	s.log.Info("listening", "addr", s.Link.Addr().String(), "join", s.Link.JoinString())
	_ = s.match.Clock().Run(ctx) // only ctx or a fault ends it
	fault := s.match.Err()
	if err := s.match.Stop(); err != nil {
		s.log.Error("the replay is not whole", "error", err)
	}
	if err := s.Link.CloseWithReason("the server has stopped"); err != nil {
		s.log.Warn("not everyone heard the goodbye", "error", err)
	}
	s.log.Info("stopped", "cause", cmp.Or(fault, context.Cause(ctx)))
	return fault
}
