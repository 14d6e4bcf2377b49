package netplay

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/inputsync"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/link"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// The input delay rises by itself up to these.
const longestRollbackDelay, longestLockstepDelay = 200 * time.Millisecond, 600 * time.Millisecond

// A relayHost is the hostMode of rollback and lockstep. It shares the relay with the link's goroutines,
// so that an input is passed on as it arrives. No function of the game's runs while it holds the lock.
type relayHost[W, I any] struct {
	match    *match.Host[W, I]
	planner  *inputsync.Host[W, I]
	lane     *link.Lane
	isLegal  turn.Judge[I]
	readTime func() time.Time
	turns    [][]byte
	fault    atomic.Pointer[error] // a panic on one of the link's goroutines

	mu    sync.Mutex
	relay *inputsync.Relay[I]
}

func newRelayHost[W, I any](s setup[W, I], m *match.Host[W, I]) *relayHost[W, I] {
	settings := inputsync.Settings{Forwards: s.rules.Mode == Rollback, LeastDelay: netclock.Tick(s.options.InputDelay)}
	switch {
	case s.options.FixedDelay:
	case s.rules.Mode == Rollback:
		settings.LongestDelay = longestRollbackDelay
	default:
		settings.LongestDelay = longestLockstepDelay
	}
	return &relayHost[W, I]{match: m, planner: inputsync.NewHost(m), isLegal: s.rules.Legal, readTime: s.clock.Config().Now, relay: inputsync.NewRelay[I](settings)}
}

// withRelay also sends under the lock, so that reliable turns keep their order. A link's calls never block.
func (h *relayHost[W, I]) withRelay(use func(*inputsync.Relay[I])) {
	h.mu.Lock()
	defer h.mu.Unlock()
	use(h.relay)
	h.lane.Post(&h.relay.Out)
}

// takeDatagram runs on the link's goroutines.
func (h *relayHost[W, I]) takeDatagram(from netclock.PeerID, data []byte) {
	err := guard(func() error {
		var after wire.Moment
		var isWanted bool
		if h.withRelay(func(r *inputsync.Relay[I]) { after, isWanted = r.Wanted(from) }); !isWanted {
			return nil
		}
		report, err := inputsync.ReadReport(data, after, h.isLegal)
		if now := h.readTime(); err == nil {
			h.withRelay(func(r *inputsync.Relay[I]) { r.Take(from, report, now) })
		}
		return err
	})
	if errors.Is(err, ErrPanic) {
		h.fault.CompareAndSwap(nil, new(err))
	} else if err != nil {
		h.lane.Disconnect(from, err)
	}
}

func (h *relayHost[W, I]) Welcome(s *seats.Seat, hello *seats.Hello, now match.Now) {
	h.lane.Post(&h.match.Out) // the welcome goes before any turn
	inputs := h.match.InputsOf(hello, now)
	h.withRelay(func(r *inputsync.Relay[I]) {
		r.Welcome(s.Peer, s.ID, s.Watches, hello.LastTurn, now.Time)
		r.TakeInputs(s.ID, inputs)
	})
}

func (h *relayHost[W, I]) Resume(a *match.Account, _ []*match.Image, now match.Now) {
	players := h.planner.Restart()
	h.withRelay(func(r *inputsync.Relay[I]) {
		r.Restart(h.match.Sim.Constants, h.match.Sim.Tick, players)
		r.Resume(a, now)
		for _, s := range h.match.Seats.All() {
			if peer, isExpected := s.Expected(); isExpected && a.IsWhole {
				r.Presume(peer, s.ID, s.Watches, now.Time)
			}
			if !s.IsAway() {
				r.Await(s.ID)
			}
		}
	})
}

func (h *relayHost[W, I]) Account(heir netclock.PeerID, now match.Now) (a match.Account, err error) {
	var planned []wire.Record
	var isEnough bool
	h.withRelay(func(r *inputsync.Relay[I]) {
		h.turns, planned = r.Abandon(h.match.Sim.Tick)
		a, isEnough = r.Account(heir)
	})
	h.match.Seats.GiveBack(planned)
	if err := h.planner.Run(h.turns, now); err != nil || isEnough {
		return a, err
	}
	whole, err := h.match.Sim.Account(h.match.Sim.Rules, h.match.Sim.Match)
	whole.Delay = a.Delay
	return whole, err
}

func (h *relayHost[W, I]) Drop(s *seats.Seat) {
	h.withRelay(func(r *inputsync.Relay[I]) { r.Drop(s.Peer) })
}

func (h *relayHost[W, I]) Receive(*seats.Seat, wire.Kind, *wire.Reader, match.Now) error { return nil }

func (h *relayHost[W, I]) StartMatch(now match.Now) error {
	players := h.planner.Restart()
	h.withRelay(func(r *inputsync.Relay[I]) { r.Restart(h.match.Sim.Constants, h.match.Sim.Tick, players) })
	return h.serve(now)
}

func (h *relayHost[W, I]) EndMatch(now match.Now) error {
	h.match.HasEnded = true
	return h.finish(now)
}

func (h *relayHost[W, I]) finish(now match.Now) error {
	h.withRelay(func(r *inputsync.Relay[I]) { h.turns = r.Finish(h.turns[:0], h.match.Sim.Tick) })
	return h.planner.Run(h.turns, now)
}

func (h *relayHost[W, I]) Tick(tick netclock.Tick, now match.Now) error {
	if h.planner.HasStalled(tick) {
		if err := h.skipTo(tick, now); err != nil {
			return err
		}
	}
	var next, last netclock.Tick
	for h.withRelay(func(r *inputsync.Relay[I]) { next, last = r.Tick(tick, now) }); next <= last; next++ {
		plan, err := h.planner.Plan(next, now, h.settled)
		if err != nil {
			return err
		}
		h.withRelay(func(r *inputsync.Relay[I]) { r.AddPlan(plan) })
	}
	return nil
}

func (h *relayHost[W, I]) skipTo(tick netclock.Tick, now match.Now) error {
	if err := h.finish(now); err != nil {
		return err
	}
	h.planner.SkipTo(tick)
	return h.StartMatch(now)
}

func (h *relayHost[W, I]) settled(seat wire.Seat) (tick netclock.Tick) {
	h.withRelay(func(r *inputsync.Relay[I]) { tick = r.Settled(seat) })
	return tick
}

func (h *relayHost[W, I]) Frame(now match.Now) error {
	if err := h.fault.Load(); err != nil {
		return *err
	}
	if h.match.Sim.Match == 0 {
		return nil
	}
	h.withRelay(func(r *inputsync.Relay[I]) { h.turns = r.Frame(h.turns[:0], h.match.Sim.Tick, now.Time) })
	if err := h.planner.Run(h.turns, now); err != nil {
		return err
	}
	return h.serve(now)
}

func (h *relayHost[W, I]) serve(now match.Now) error {
	var needs []inputsync.Need
	h.withRelay(func(r *inputsync.Relay[I]) { needs = h.planner.Needs(r, now.Time) })
	return h.planner.Serve(needs)
}
