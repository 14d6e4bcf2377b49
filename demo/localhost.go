package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/match"
	"github.com/ebitempo/ebitempo/netclock"
)

// A localHost runs the match on a goroutine of its own, so that it goes on while a player freezes.
type localHost struct {
	match *match.Host
	close func()
}

func startHost(s settings) (h *localHost, join string, err error) {
	conn, join, err := listen(cmp.Or(s.host, "127.0.0.1:0"), s)
	if err != nil {
		return nil, "", err
	}
	host, err := match.NewHost(conn, match.HostConfig{Clock: netclock.Config{TickRate: s.Rate}, Bots: s.Bots, Log: slog.Default()})
	if err != nil {
		return nil, "", errors.Join(err, conn.Close())
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = host.Clock.Run(ctx) }) // only ctx ends it
	return &localHost{match: host, close: func() {
		cancel()
		running.Wait()
		host.Clock.Stop()
		_ = conn.Close() // whoever misses the goodbye times out
	}}, join, nil
}

// world returns the true state, or nil if this process is not the host.
func (h *localHost) world() *arena.World {
	if h == nil {
		return nil
	}
	return h.match.World()
}
