package statesync

import (
	"cmp"
	"slices"
	"time"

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

	viewers        map[wire.Seat]*viewer
	empty          *match.Image
	teller         teller
	censor         *censor[W, I] // nil if every client is sent the whole world
	before, seated []turn.Player[I]
	firstTick      netclock.Tick
	sent           netclock.Tick // the last that was due to be sent
	bridges        map[wire.Seat]*bridge[I]
	recent         []*match.Image // of the last host's
	bridgesEnd     netclock.Tick
}

// A viewer is a client that gets snapshots.
type viewer struct {
	sender
	visible   *match.Image // the last that a censor has made for it
	nextAudit time.Time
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

// NewHost returns one that sends up to perSecond snapshots.
func NewHost[W, I any](m *match.Host[W, I], sources HostSources[I], perSecond int) *Host[W, I] {
	h := &Host[W, I]{match: m, sources: sources, perSecond: netclock.Tick(perSecond), viewers: map[wire.Seat]*viewer{}}
	if h.empty = (&match.Image{World: m.Sim.Rules.Plan.EmptyImage()}); m.Sim.Rules.Trim != nil {
		h.censor = newCensor(m.Sim.Rules)
	}
	return h
}

// Welcome follows each hello.
func (h *Host[W, I]) Welcome(s *seats.Seat, hello *seats.Hello, now match.Now) {
	if b := h.bridges[s.ID]; b != nil && !b.hasHello {
		b.hasHello = true
		b.TakeAll(h.match.InputsOf(hello, now), h.match.Sim.Tick, turn.LimitsAt(h.match.Sim.Rate, now.Scale))
	}
	if h.viewers[s.ID] == nil {
		h.viewers[s.ID] = &viewer{sender: sender{peer: s.Peer, empty: h.empty}}
	}
	h.viewers[s.ID].restart(&h.match.Out)
	h.share(h.viewers[s.ID], hello)
	h.viewers[s.ID].lastTap = h.match.Sim.Tick
}

// Drop follows each loss of a connection.
func (h *Host[W, I]) Drop(s *seats.Seat) { delete(h.viewers, s.ID) }

// Receive takes a message of a welcomed client.
func (h *Host[W, I]) Receive(s *seats.Seat, kind wire.Kind, r *wire.Reader, now match.Now) error {
	if kind != wire.SnapshotAck {
		return nil
	}
	v, a := h.viewers[s.ID], readAck(r)
	if r.Err() != nil {
		return r.Err()
	}
	v.trust.take(a.faults, v.acknowledge(a.number, now.Time, &h.match.Out))
	if a.hasHeard && a.number == v.base.number {
		s.Effects.Acknowledge(v.base.moment())
	}
	return nil
}

// StartMatch follows the match's Start.
func (h *Host[W, I]) StartMatch(match.Now) error {
	h.firstTick, h.sent, h.bridges = h.match.Sim.Tick+1, 0, nil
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
	if tick <= sim.Tick { // the last host's clock was ahead of this one's
		return nil
	}
	if tick > h.bridgesEnd {
		h.bridges, h.recent = nil, nil
	}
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
	// Commands are between one client and the host, so the others get only what comes of them.
	isPublic := h.censor == nil && len(t.Commands) == 0 && tick == sim.Tick+1
	h.before = append(h.before[:0], sim.Players...)
	result, err := h.match.Run(&t, now)
	if !isPublic {
		h.teller.addTurn(sim.Moment(), nil)
		return err
	}
	for i := 0; i < len(t.Players) && !result.LookedBack; i++ { // it changes in every tick, and has made no difference
		t.Players[i].ViewAge = 0
	}
	h.teller.addTurn(sim.Moment(), t.Append(nil, h.before, 0))
	return err
}

// readAction replaces what was expected of a player.
func (h *Host[W, I]) readAction(p *turn.Player[I], tick netclock.Tick, limits turn.Limits) (err error) {
	switch {
	case p.Bot:
		p.Action, err = h.match.PlayBot(p.ID)
	case p.Away:
		p.Action = turn.Action[I]{Missing: true}
	default:
		v, sent := h.viewers[p.ID], turn.Action[I]{Missing: true}
		if v != nil { // or else they are on their way from the last host
			sent = h.sources.Action(v.peer, tick)
		}
		if b := h.bridges[p.ID]; b != nil {
			sent = b.action(tick, sent, limits)
		}
		if p.Action = h.match.Sim.Rules.Legal.Allow(sent); v == nil {
			break
		}
		if p.Missing || p.LateBy > 0 {
			v.lastGuess, v.guesses = tick, append(v.guesses, tick)
		}
		v.guesses = slices.DeleteFunc(v.guesses, func(guessed netclock.Tick) bool { return tick-guessed >= limits.Tap })
		if !sent.Missing && sent.HasTap() {
			v.lastTap = max(v.lastTap, tick-sent.LateBy)
		}
	}
	return err
}

// IsDue reports whether the last tick gets a snapshot. That also holds for the last tick before a pause or an end, whatever the rate.
func (h *Host[W, I]) IsDue(now match.Now) bool {
	sim := h.match.Sim
	if sim.Match == 0 || sim.Tick < h.firstTick {
		return false
	}
	every := (netclock.Tick(sim.Rate) + h.perSecond - 1) / h.perSecond
	return h.sent == 0 || sim.Tick == h.sent || sim.Tick-h.sent >= every || now.Scale == 0 || h.match.HasEnded
}

// Frame sends the effects and the snapshots.
func (h *Host[W, I]) Frame(now match.Now) error {
	sim, out, isDue := h.match.Sim, &h.match.Out, h.IsDue(now)
	if isDue {
		h.sent = sim.Tick
	}
	mayAudit := h.censor != nil
	for _, s := range h.match.Seats.All() {
		if !s.IsConnected() {
			continue
		}
		effects, isAll := h.match.FewEffects(s, effectsRoom)
		v, more := h.viewers[s.ID], extras{effects: effects}
		next := stamp{Moment: sim.Moment(), isLast: h.match.HasEnded, owesEffects: !isAll, hasEffects: effects != nil}
		if !isDue || !v.wants(&next, h.sources.Traffic, now.Time, out) {
			continue
		}
		visible, err := h.visibleTo(s.ID, v)
		if err != nil {
			return err
		}
		if i, plays := turn.Find(sim.Players, s.ID); plays && mayAudit && v.base.match == sim.Match && now.Time.After(v.nextAudit) {
			more.audit = h.censor.audit(sim.Constants, &sim.Players[i], v.base.Image, visible)
			mayAudit, v.nextAudit = false, now.Time.Add(auditGap)
		}
		next.settled, next.effectMessages = v.settled(sim.Tick, turn.LimitsAt(sim.Rate, now.Scale)), s.Effects.Messages
		v.send(&h.teller, next, visible, more, now.Time, out)
	}
	return nil
}

func (h *Host[W, I]) visibleTo(seat wire.Seat, v *viewer) (*match.Image, error) {
	whole, err := h.match.Sim.Image()
	if err != nil || h.censor == nil {
		return whole, err
	}
	v.visible, err = h.censor.imageFor(seat, &h.match.Sim.State, cmp.Or(v.visible, whole))
	return v.visible, err
}
