package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/hosting"
	"github.com/ebitempo/ebitempo/netclock"
)

// A localHost runs the match on a goroutine of its own, so that it goes on while a player freezes.
type localHost struct {
	truth  atomic.Pointer[arena.World]
	close  func() error
	orders chan func(netclock.HostControls) // for its goroutine
}

func startHost(s settings) (h *localHost, join string, err error) {
	conn, join, err := listen(cmp.Or(s.host, "127.0.0.1:0"), s)
	if err != nil {
		return nil, "", err
	}
	match, err := hosting.Start(conn, s.Hosting, slog.Default())
	if err != nil {
		return nil, "", errors.Join(err, conn.Close())
	}
	h = &localHost{orders: make(chan func(netclock.HostControls), 16)}
	clock := match.Clock()
	clock.OnAdvance(func() {
		world, _ := match.Confirmed()
		h.truth.Store(&world)
		for len(h.orders) > 0 {
			(<-h.orders)(clock.Host())
		}
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = clock.Run(ctx) }) // a fault of the game is logged, and told to the players
	h.close = func() error {
		cancel()
		running.Wait()
		err := match.Stop()
		_ = conn.Close() // whoever misses the goodbye times out
		return err
	}
	return h, join, nil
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
	return h.truth.Load()
}
