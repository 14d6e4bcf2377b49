package netplay

import (
	"sync"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/link"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/statesync"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A heraldedHost is the hostMode of snapshots in one world. It shares a herald with the link's goroutines, so that an input is passed on as it arrives.
type heraldedHost[W, I any] struct {
	*statesync.Host[W, I]
	sim  *match.Simulation[W, I]
	lane *link.Lane

	mu     sync.Mutex
	herald *statesync.Herald
}

func (h *heraldedHost[W, I]) withHerald(use func(*statesync.Herald)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	use(h.herald)
	h.lane.Post(&h.herald.Out)
}

// takeInput runs on the link's goroutines.
func (h *heraldedHost[W, I]) takeInput(from netclock.PeerID, id netclock.MatchID, tick netclock.Tick, input []byte) {
	h.withHerald(func(herald *statesync.Herald) { herald.Take(from, wire.Moment{Match: id, Tick: tick}, input) })
}

func (h *heraldedHost[W, I]) Welcome(s *seats.Seat, hello *seats.Hello, now match.Now) {
	h.Host.Welcome(s, hello, now)
	h.withHerald(func(herald *statesync.Herald) {
		if herald.Drop(s.Peer); !s.Watches {
			herald.Add(s.Peer, s.ID)
		}
	})
}

func (h *heraldedHost[W, I]) Drop(s *seats.Seat) {
	h.Host.Drop(s)
	h.withHerald(func(herald *statesync.Herald) { herald.Drop(s.Peer) })
}

func (h *heraldedHost[W, I]) Tick(tick netclock.Tick, now match.Now) error {
	err := h.Host.Tick(tick, now)
	h.withHerald(func(herald *statesync.Herald) { herald.Tick(h.sim.Moment(), h.IsDue(now)) })
	return err
}
