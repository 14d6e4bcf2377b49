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
	match  *match.Host
	close  func()
	orders chan func(netclock.HostControls) // for its goroutine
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
	orders := make(chan func(netclock.HostControls), 16)
	host.Clock.OnAdvance(func() {
		for len(orders) > 0 {
			(<-orders)(host.Clock.Host())
		}
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = host.Clock.Run(ctx) }) // only ctx ends it
	return &localHost{match: host, orders: orders, close: func() {
		cancel()
		running.Wait()
		host.Clock.Stop()
		_ = conn.Close() // whoever misses the goodbye times out
	}}, join, nil
}

// order has the host's goroutine use its controls. A key pressed faster than it can follow is dropped.
func (h *localHost) order(use func(netclock.HostControls)) {
	select {
	case h.orders <- use:
	default:
	}
}

// world returns the true state, or nil if this process is not the host.
func (h *localHost) world() *arena.World {
	if h == nil {
		return nil
	}
	return h.match.World()
}
