package inputsync

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A host that has stalled for up to longestStall runs the ticks that it has missed. After longer, all start again from its state.
	longestStall = 5 * time.Second
	// A larger checkpoint goes as a transfer, which holds up no other message.
	mostReliableState = 16 << 10
	leastCompressed   = 1 << 10
)

// A Host plans each turn, and runs it once its Relay has confirmed it. All its methods but Needs may call the game.
type Host[W, I any] struct {
	match     *match.Host[W, I]
	checks    checks
	nextCheck netclock.Tick
	clockTick netclock.Tick
	// owed has, for each client that skips turns, the moment up to which it must be sent their effects.
	owed map[netclock.PeerID]wire.Moment
}

// NewHost returns one with no match.
func NewHost[W, I any](m *match.Host[W, I]) *Host[W, I] {
	return &Host[W, I]{match: m, owed: map[netclock.PeerID]wire.Moment{}}
}

// Restart goes on from the simulation's state, and returns its players for the relay.
func (h *Host[W, I]) Restart() []turn.Player[I] {
	h.checks, h.nextCheck, h.clockTick = nil, 0, h.match.Sim.Tick
	return slices.Clone(h.match.Sim.Players)
}

// HasStalled is told of each of the clock's ticks, and reports whether those since the last are too many to run.
func (h *Host[W, I]) HasStalled(tick netclock.Tick) bool {
	missed := tick - h.clockTick
	h.clockTick = tick
	return missed > h.match.Sim.Rate.Ticks(longestStall)
}

// SkipTo makes a tick the simulation's next.
func (h *Host[W, I]) SkipTo(tick netclock.Tick) {
	sim := h.match.Sim
	from := sim.State
	from.Tick = max(tick-1, sim.Tick)
	sim.Restart(sim.Constants, from)
}

// Plan returns the host's part of a turn. settled is the relay's.
func (h *Host[W, I]) Plan(tick netclock.Tick, now match.Now, settled func(wire.Seat) netclock.Tick) (plan turn.Turn[I], err error) {
	plan = h.match.Plan(tick, nil, now, settled)
	if plan.IsChecked = tick >= h.nextCheck; plan.IsChecked {
		h.nextCheck = tick + h.match.Sim.Rate.Ticks(checkGap(h.match.Sim.Size()))
	}
	for i := 0; i < len(plan.Players) && err == nil; i++ {
		if p := &plan.Players[i]; p.Bot {
			p.Action, err = h.match.PlayBot(p.ID)
		}
	}
	return plan, err
}

// Run runs confirmed turns from their bytes, as each client does.
func (h *Host[W, I]) Run(turns [][]byte, now match.Now) error {
	sim := h.match.Sim
	for _, encoded := range turns {
		t, err := turn.Read(encoded, sim.Tick, sim.Players)
		if err == nil {
			_, err = h.match.Run(&t, now)
		}
		if err == nil && t.IsChecked {
			err = h.addCheck()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *Host[W, I]) addCheck() error {
	sim := h.match.Sim
	exact, err := sim.Checkpoint()
	if err != nil {
		return err
	}
	c, err := newCheck(sim.Rules.Plan, sim.Tick, sim.World)
	c.data, c.ran = exact.State, exact.Ran
	h.checks.add(c, sim.Rate)
	return err
}

// Serve sends the checkpoints that are needed, and the effects of the turns that a client skips with one.
func (h *Host[W, I]) Serve(needs []Need) error {
	var plain, compressed []byte // the last state, since a new match sends one to all
	for _, need := range needs {
		o := offer{number: need.number, heals: need.healed.data != nil, isLast: h.match.HasEnded}
		o.Checkpoint = match.Checkpoint{Constants: h.match.Sim.Constants, Tick: need.healed.tick, State: need.healed.data, Ran: need.healed.ran}
		if !o.heals {
			var err error
			if o.Checkpoint, err = h.match.Sim.Checkpoint(); err != nil {
				return err
			}
			h.owed[need.peer] = o.Moment()
			h.match.Seats.HeldBy(need.peer).Effects.Announce()
		}
		if len(o.State) > leastCompressed && !slices.Equal(plain, o.State) {
			plain, compressed = o.State, wire.Compress(o.State)
		}
		if o.isCompressed = len(o.State) > leastCompressed && len(compressed) < len(o.State); o.isCompressed {
			o.State = compressed
		}
		way := wire.Transfer
		if len(o.State) <= mostReliableState {
			way = wire.Reliable
			h.match.Out.Add(need.peer, wire.CancelTransfer)
		}
		h.match.Out.Add(need.peer, way, o.head(), o.State)
	}
	for peer, through := range h.owed {
		if s := h.match.Seats.HeldBy(peer); s == nil || h.match.SendEffects(s, through) {
			delete(h.owed, peer)
		}
	}
	return nil
}
