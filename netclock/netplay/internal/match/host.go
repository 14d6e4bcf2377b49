package match

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// longestLead is more than a client reads its inputs ahead of the host, besides the input delay.
const longestLead, longestInputDelay = time.Second, 30

// A Now is what a part is told of the clock.
type Now struct {
	Time  time.Time
	Tick  netclock.Tick
	Scale float64
}

// A Host is the match as its host has it, in any mode.
type Host[W, I any] struct {
	Sim   *Simulation[W, I]
	Seats *seats.Table
	Out   wire.Outbox
	// HasEnded says that the simulation's last tick is the last of its match.
	HasEnded bool
	// Dropped counts the effects past a limit.
	Dropped int64
	Effects effect.Log
	// Lineage is empty where the host cannot change.
	Lineage seats.Lineage
	sealer  *effect.Sealer // nil there, and under Hide, where even the size of an effect is a secret
}

// NewHost returns one with no match.
func NewHost[W, I any](sim *Simulation[W, I], table *seats.Table) *Host[W, I] {
	sim.foldHistory()
	return &Host[W, I]{Sim: sim, Seats: table}
}

// Start begins a match from a state with a copy of its world, which the game may keep for the next. Its players keep their places.
func (h *Host[W, I]) Start(c Constants, from State[W, I], now Now) error {
	world := new(W)
	if err := h.Sim.Rules.Plan.CopyAll(nil, world, from.World); err != nil {
		return err
	}
	h.Seats.StartMatch()
	if len(from.Players) > 0 {
		h.Seats.Await(turn.People(from.Players), now.Time)
	}
	h.Sim.Restart(c, State[W, I]{from.Tick, from.Players, world, h.Sim.Ran})
	h.HasEnded = false
	return nil
}

// Found makes this the first host of a match that may have others.
func (h *Host[W, I]) Found(run uint64, key effect.Key) {
	h.Seats.CountCommands()
	h.Lineage, h.Sim.Ran = seats.Lineage{{Run: run, Key: key.Public()}}, NewTally
	if !h.Sim.Rules.HasSecrets {
		h.sealer = effect.NewSealer(key, h.Seats.SealingKey)
	}
}

// Unfold returns an account's state, and its turns after that.
func Unfold[W, I any](rules *Rules[W, I], a *Account) (s State[W, I], turns []turn.Turn[I], err error) {
	s.Tick, s.Ran = a.Tick, a.Ran
	if err := s.Decode(rules, a.State); err != nil {
		return s, nil, err
	}
	before := s.Players
	for i, encoded := range a.Turns[min(int(a.Tick-a.TurnsAfter), len(a.Turns)):] {
		t, err := turn.Read(encoded, a.Tick+netclock.Tick(i), before)
		if err != nil || t.Tick != a.Tick+netclock.Tick(i)+1 {
			return s, nil, wire.ErrMalformed
		}
		turns, before = append(turns, t), t.Players
	}
	return s, turns, nil
}

// Inherit follows Found on a later host. It goes on from an account and a will.
func (h *Host[W, I]) Inherit(c Constants, a *Account, will *seats.Will, handing seats.Handing, now Now) error {
	era := h.Lineage[0]
	era.From = a.Last()
	h.Lineage, h.Sim.Ran = a.Lineage.With(era), a.Ran
	var turns []turn.Turn[I]
	if a.State != nil {
		from, later, err := Unfold(h.Sim.Rules, a)
		if err != nil {
			return err
		}
		c.Match, c.Secret, turns = a.Match, a.Secret, later
		h.Sim.Restart(c, from)
	}
	ran := h.Sim.Ran
	for i := range turns {
		ran = ran.After(turns[i].Commands)
	}
	handing.Ran = ran.Of
	h.Seats.Inherit(will, handing, now.Time)
	for i := range a.Effects {
		a.Effects[i].Effects = h.sealer.Seal(a.Effects[i].Effects, now.Time)
	}
	h.Effects.Restore(a.Effects, h.Sim.Moment(), now.Time)
	for i := range turns {
		if _, err := h.Run(&turns[i], now); err != nil {
			return err
		}
	}
	if handing.IsStale {
		h.Seats.CatchUp(turn.People(h.Sim.Players), h.Sim.Match, now.Time)
	}
	for _, p := range h.Sim.Players {
		if will.Precedes(p.ID) && p.ID == p.ID.Machine() {
			h.Seats.Reserve(p.Person, now.Time)
		}
	}
	return nil
}

// InputsOf returns those that a client has brought from the last host. A run that is malformed ends there.
func (h *Host[W, I]) InputsOf(hello *seats.Hello, now Now) *turn.Queue[I] {
	var q turn.Queue[I]
	if hello.InputsMatch == h.Sim.Match && len(hello.Inputs) > 0 {
		for tick, a := range turn.ReadRun[I](&wire.Reader{Rest: hello.Inputs}, 0, 0, h.horizon(now)) {
			q.Add(tick, h.Sim.Rules.Legal.Allow(a))
		}
	}
	return &q
}

// horizon returns a tick past any that an input has been read for.
func (h *Host[W, I]) horizon(now Now) netclock.Tick {
	return now.Tick + h.Sim.Rate.Ticks(time.Duration(float64(longestLead)*max(now.Scale, 1))) + longestInputDelay
}

// Receive takes a message that means the same in every mode, and reports whether it was one.
func (h *Host[W, I]) Receive(s *seats.Seat, kind wire.Kind, r *wire.Reader, now Now) (isTaken bool, err error) {
	switch kind {
	case wire.Command:
		return true, s.TakeCommand(r, h.horizon(now), now.Time)
	case wire.Party:
		return true, h.Seats.TakeParty(s, r, now.Time)
	case wire.Say:
		return true, h.Seats.TakeSaid(s, r, now.Time, &h.Out)
	case wire.RoundTrip:
		return true, s.TakeRoundTrip(r)
	case wire.Heard:
		s.Effects.Acknowledge(r.Moment())
		return true, r.Err()
	default:
		return false, nil
	}
}

// Plan returns the host's part of a turn: who plays, and the commands. It appends the players to a slice.
// settled returns the tick up to which none of a seat's taps is still to come.
func (h *Host[W, I]) Plan(tick netclock.Tick, players []turn.Player[I], now Now, settled func(wire.Seat) netclock.Tick) turn.Turn[I] {
	tooLate := tick - turn.LimitsAt(h.Sim.Rate, now.Scale).Tap - 1
	commands := h.Seats.TakeCommands(h.Sim.At(tick), func(id wire.Seat) netclock.Tick { return max(settled(id), tooLate) }, now.Time)
	return turn.Turn[I]{Tick: tick, Players: seats.Players(h.Seats, players), Commands: commands}
}

// PlayBot returns a bot's next action.
func (h *Host[W, I]) PlayBot(bot wire.Seat) (turn.Action[I], error) {
	rules := h.Sim.Rules
	in, err := turn.NewInput(rules.Bot(h.Sim.World, bot))
	return rules.Legal.Allow(turn.Action[I]{Input: in}), err
}

// Run runs a confirmed turn, and keeps its effects for the clients.
func (h *Host[W, I]) Run(t *turn.Turn[I], now Now) (Result, error) {
	h.Sim.Audience = h.Seats.Audience()
	result, err := h.Sim.Advance(t)
	h.Effects.Add(h.Sim.Moment(), h.sealer.Seal(result.Effects, now.Time), now.Time)
	h.Dropped += int64(result.Dropped)
	return result, err
}

// SendEffects sends a connected seat the effects up to a moment, as far as it has room. It reports whether that was all.
func (h *Host[W, I]) SendEffects(s *seats.Seat, through wire.Moment) (isAll bool) {
	for {
		message, isAll := h.Effects.Next(&s.Effects, s.ID, through)
		if message == nil {
			return isAll
		}
		h.Out.Add(s.Peer, wire.Reliable, message)
	}
}

// FewEffects returns the effects that a connected seat may lack, if they fit in room bytes. Otherwise it is SendEffects.
func (h *Host[W, I]) FewEffects(s *seats.Seat, room int) (few []byte, isAll bool) {
	if few, fits := h.Effects.Few(&s.Effects, s.ID, h.Sim.Moment(), room); fits {
		return few, true
	}
	return nil, h.SendEffects(s, h.Sim.Moment())
}

// Tidy ends a frame.
func (h *Host[W, I]) Tidy(now Now) {
	h.Seats.Expire(now.Scale > 0, now.Time)
	h.Seats.Tell(now.Time, &h.Out)
	terms := h.Sim.Rules.Terms()
	for _, s := range h.Seats.All() {
		if s.IsConnected() && s.ToldTerms < len(terms) {
			h.Out.Add(s.Peer, wire.Reliable, AppendTerms(wire.Begin(wire.Terms), terms[s.ToldTerms:]))
			s.ToldTerms = len(terms)
		}
	}
	h.Dropped += int64(h.Effects.Trim(h.Seats.HeardByAll(h.Sim.Moment()), now.Time))
}
