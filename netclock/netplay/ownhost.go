package netplay

import (
	"context"
	"sync"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/local"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// maxPosted is how many calls may wait for the host's goroutine.
const maxPosted = 256

// An ownHost runs the authority of a host that plays, on a clock and a goroutine of its own.
type ownHost[W, I any] struct {
	posted  chan func(*authority[W, I])
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (g *Game[W, I]) startOwnHost(hub *local.Hub) (*ownHost[W, I], error) {
	clock, err := netclock.New(g.clock.Config())
	if err != nil {
		return nil, err
	}
	var inputs *predict.Inputs[input[I]]
	if g.rules.Mode == Snapshots {
		if _, inputs, err = newPrediction[I](clock, &g.options, nil); err != nil {
			return nil, err
		}
	}
	h := &ownHost[W, I]{posted: make(chan func(*authority[W, I]), maxPosted)}
	a := g.newAuthority(clock, hub)
	a.simulation.me = playerOf(local.Peer)
	clock.OnMessage(func(m netclock.Message) {
		if err := hub.Forward(m); err != nil { // the window has long stopped
			hub.Disconnect(m.From, err)
		}
	})
	clock.OnAdvance(func() {
		for range len(h.posted) {
			call := <-h.posted
			call(a)
		}
	})
	if err := a.start(inputs); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	h.cancel = cancel
	h.running.Go(func() {
		_ = clock.Run(ctx) // it ends with ctx, or after an error that Game.Err has
		clock.Stop()
		a.stop()
	})
	return h, nil
}

func (h *ownHost[W, I]) post(call func(*authority[W, I])) error {
	select {
	case h.posted <- call:
		return nil
	default:
		return netclock.ErrTooManyChanges
	}
}

func (h *ownHost[W, I]) stop() {
	h.cancel()
	h.running.Wait()
}
