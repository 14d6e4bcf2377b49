package statesync

import (
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// HostSources are what a Host reads.
type HostSources[I any] struct {
	// Action returns a client's for a tick, by the rule of package late.
	Action  func(netclock.PeerID, netclock.Tick) turn.Action[I]
	Traffic func(netclock.PeerID) wire.Traffic
}

// A Host runs each tick when it is due, and sends the result.
type Host[W, I any] struct {
	match     *match.Host[W, I]
	sources   HostSources[I]
	perSecond netclock.Tick // the most snapshots

	viewers   map[wire.Seat]*viewer
	encoder   encoder
	surprises surprises
	seated    []turn.Player[I]
	firstTick netclock.Tick
	sent      netclock.Tick // the last that was due to be sent
}

// A viewer is a client that gets snapshots.
type viewer struct {
	sender
	lastGuess netclock.Tick   // in which its own input was late
	guesses   []netclock.Tick // the same, for as long as a tap of theirs may still run
	lastTap   netclock.Tick   // the tick for which its newest tap was read, among the taps that have run
}

// settled returns the tick up to which no tap of this client's is still to come, once a tick has run.
func (v *viewer) settled(tick netclock.Tick, limits turn.Limits) netclock.Tick {
	if tick-v.lastGuess >= limits.Tap {
		return tick
	}
	return v.lastTap
}

// surelySettled is settled for a command, which must not run before even a tap that a later one has overtaken.
func (v *viewer) surelySettled(tick netclock.Tick) netclock.Tick {
	if len(v.guesses) > 0 {
		return v.guesses[0] - 1
	}
	return tick
}

// surprises remembers when something last happened that a client could not have predicted. Its own input is never that.
type surprises struct {
	last    netclock.Tick
	by      wire.Seat
	earlier netclock.Tick // the last by anyone else
}

func (s *surprises) add(tick netclock.Tick, by wire.Seat) {
	if by != s.by {
		s.earlier = s.last
	}
	s.last, s.by = tick, by
}

func (s *surprises) lastFor(seat wire.Seat) netclock.Tick {
	if seat == s.by {
		return s.earlier
	}
	return s.last
}

// NewHost returns one that sends up to perSecond snapshots.
func NewHost[W, I any](m *match.Host[W, I], sources HostSources[I], perSecond int) *Host[W, I] {
	return &Host[W, I]{match: m, sources: sources, perSecond: netclock.Tick(perSecond), viewers: map[wire.Seat]*viewer{}}
}

// Welcome follows each hello.
func (h *Host[W, I]) Welcome(s *seats.Seat, _ *seats.Hello, _ match.Now) {
	if h.viewers[s.ID] == nil {
		h.viewers[s.ID] = &viewer{sender: sender{peer: s.Peer}}
	}
	h.viewers[s.ID].restart(&h.match.Out)
	h.viewers[s.ID].lastTap = h.match.Sim.Tick
}

// Drop follows each loss of a connection.
func (h *Host[W, I]) Drop(s *seats.Seat) { delete(h.viewers, s.ID) }

// Receive takes a message of a welcomed client.
func (h *Host[W, I]) Receive(s *seats.Seat, kind wire.Kind, r *wire.Reader, now match.Now) error {
	if kind != wire.SnapshotAck {
		return nil
	}
	if number := r.Uvarint(); r.Err() == nil {
		h.viewers[s.ID].acknowledge(number, now.Time, &h.match.Out)
	}
	return r.Err()
}

// StartMatch follows the match's Start.
func (h *Host[W, I]) StartMatch(match.Now) error {
	h.firstTick, h.sent = h.match.Sim.Tick+1, 0
	h.surprises = surprises{last: h.firstTick}
	for _, v := range h.viewers {
		v.lastGuess, v.guesses, v.lastTap = 0, nil, h.match.Sim.Tick
	}
	return nil
}

// EndMatch sends the last tick at once, since the next match may begin in this frame.
func (h *Host[W, I]) EndMatch(now match.Now) error {
	h.match.HasEnded = true
	return h.Frame(now)
}

// Tick runs one.
func (h *Host[W, I]) Tick(tick netclock.Tick, now match.Now) error {
	sim := h.match.Sim
	limits := turn.LimitsAt(sim.Rate, now.Scale)
	plan := h.match.Plan(tick, h.seated[:0], now, func(id wire.Seat) netclock.Tick { return h.viewers[id].surelySettled(tick - 1) })
	h.seated = plan.Players
	t := turn.Next(tick, sim.Players, plan.Players)
	t.Commands = plan.Commands
	for i := range t.Players {
		if err := h.readAction(&t.Players[i], tick, limits); err != nil {
			return err
		}
	}
	isSurprise := tick != sim.Tick+1 || len(t.Commands) > 0 || !turn.SamePeople(sim.Players, t.Players)
	result, err := h.match.Run(&t, now)
	if isSurprise || result.LookedBack || sim.Rules.Hide != nil {
		h.surprises.add(tick, wire.Nobody)
	}
	return err
}

// readAction replaces what was expected of a player.
func (h *Host[W, I]) readAction(p *turn.Player[I], tick netclock.Tick, limits turn.Limits) (err error) {
	expected, wasMissing := p.Data, p.Missing
	switch {
	case p.Bot:
		p.Action, err = h.match.PlayBot(p.ID)
	case p.Away:
		p.Action = turn.Action[I]{Missing: true}
	default:
		v := h.viewers[p.ID]
		sent := h.sources.Action(v.peer, tick)
		p.Action = h.match.Sim.Rules.Legal.Allow(sent)
		if p.Missing || p.LateBy > 0 {
			v.lastGuess, v.guesses = tick, append(v.guesses, tick)
		}
		v.guesses = slices.DeleteFunc(v.guesses, func(guessed netclock.Tick) bool { return tick-guessed >= limits.Tap })
		if !sent.Missing && sent.HasTap() {
			v.lastTap = max(v.lastTap, tick-sent.LateBy)
		}
	}
	if p.Data != expected || p.Missing != wasMissing || p.LateBy > 0 {
		h.surprises.add(tick, p.ID)
	}
	return err
}

// isDue also holds for the last tick before a pause or an end, whatever the rate.
func (h *Host[W, I]) isDue(now match.Now) bool {
	sim := h.match.Sim
	if sim.Match == 0 || sim.Tick < h.firstTick {
		return false
	}
	every := (netclock.Tick(sim.Rate) + h.perSecond - 1) / h.perSecond
	return h.sent == 0 || sim.Tick == h.sent || sim.Tick-h.sent >= every || now.Scale == 0 || h.match.HasEnded
}

// Frame sends the effects and the snapshots.
func (h *Host[W, I]) Frame(now match.Now) error {
	sim, out, isDue := h.match.Sim, &h.match.Out, h.isDue(now)
	if isDue {
		h.sent = sim.Tick
	}
	for _, s := range h.match.Seats.All() {
		if !s.IsConnected() {
			continue
		}
		v := h.viewers[s.ID]
		next := stamp{Moment: sim.Moment(), isLast: h.match.HasEnded, owesEffects: !h.match.SendEffects(s, sim.Moment())}
		if !isDue || !v.wants(&next, h.sources.Traffic, now.Time, out) {
			continue
		}
		visible, err := h.visibleTo(s.ID)
		if err != nil {
			return err
		}
		next.lastSurprise = max(h.surprises.lastFor(s.ID), v.lastGuess)
		next.settled, next.effectMessages = v.settled(sim.Tick, turn.LimitsAt(sim.Rate, now.Scale)), s.Effects.Messages
		v.send(&h.encoder, &next, visible, now.Time, out)
	}
	return nil
}

func (h *Host[W, I]) visibleTo(seat wire.Seat) (*match.Encoded, error) {
	sim := h.match.Sim
	if sim.Rules.Hide == nil {
		return sim.Encoded()
	}
	visible := match.State[W, I]{Players: slices.Clone(sim.Players), World: new(W)}
	for i := range visible.Players {
		visible.Players[i].Input = turn.Input[I]{}
	}
	if err := sim.Rules.Plan.Copy(visible.World, sim.World); err != nil {
		return nil, err
	}
	sim.Rules.Hide(visible.World, seat)
	return visible.Encode(sim.Rules, 0)
}
