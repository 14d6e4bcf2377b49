package netplay

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// forParts returns the rules as the parts call them, for one goroutine.
func (r *checkedRules[W, I]) forParts(options *Options) *match.Rules[W, I] {
	run := &runner[W, I]{gameStep: r.Step, isLegal: r.Legal}
	run.random = rand.New(&run.source)
	run.context = turnContext{made: map[PlayerID]uint32{}, seen: map[int64]any{}, vocabulary: r.vocabulary}
	rules := &match.Rules[W, I]{
		Step: run.step, Plan: r.world, Terms: r.vocabulary.list, Legal: r.Legal,
		Style: picture.Style[W]{Blend: r.Blend, Plan: r.world}, IsOneWorld: r.isOneWorld(),
		Check: options.Check, MaxStateSize: options.MaxStateSize,
	}
	if rules.HasSecrets = r.Hide != nil; rules.HasSecrets || r.Cull != nil {
		rules.Trim = r.trim
	}
	if r.Bot != nil {
		rules.Bot = func(w *W, bot wire.Seat) I { return r.Bot(w, PlayerID(bot)) }
	}
	return rules
}

func (r *checkedRules[W, I]) trim(w *W, seat wire.Seat) {
	if r.Cull != nil {
		r.Cull(w, PlayerID(seat))
	}
	if r.Hide != nil {
		r.Hide(w, PlayerID(seat))
	}
}

func constantsOf(clock *netclock.Clock, id netclock.MatchID) match.Constants {
	return match.Constants{Match: id, Rate: clock.Rate(), Physics: clock.Physics()}
}

// A runner calls a game's Step with the public types.
type runner[W, I any] struct {
	gameStep func(*W, Turn[I])
	isLegal  turn.Judge[I]
	source   rand.ChaCha8
	random   *rand.Rand
	players  []Player[I]
	context  turnContext
}

// A turnContext is what a Turn's functions work on. One is reused for every tick.
type turnContext struct {
	constants *match.Constants
	made      map[PlayerID]uint32
	// past is a func(netclock.Position) *W, since a Turn does not name W.
	past any
	// seen has what Seen has made in this tick, by its age. Each is a *W.
	seen       map[int64]any
	audience   []wire.Seat
	guests     []PlayerID
	onlyOf     wire.Seat
	vocabulary *vocabulary
	result     match.Result
	err        error
}

func (r *runner[W, I]) step(w *W, t *turn.Turn[I], s *match.Setting[W]) (match.Result, error) {
	var seed [32]byte
	binary.BigEndian.PutUint64(seed[0:], uint64(s.Match))
	binary.BigEndian.PutUint64(seed[8:], uint64(t.Tick))
	copy(seed[16:], s.Secret[:])
	r.source.Seed(seed)

	c := &r.context
	clear(c.made)
	clear(c.seen)
	c.constants, c.past, c.audience, c.onlyOf = &s.Constants, s.Past, s.Audience, s.OnlyOf
	c.result, c.err = match.Result{}, nil
	r.seat(t.Players)
	r.gameStep(w, Turn[I]{
		Tick: t.Tick, Delta: s.Rate.TickLength(), Physics: s.Physics, Rand: r.random,
		Players: r.players, Joined: playerIDs(t.Joined), Returned: playerIDs(t.Returned), Left: playerIDs(t.Left),
		commands: t.Commands, context: c,
	})
	return c.result, c.err
}

// seat makes a Player of each seat, and of each of its guests.
func (r *runner[W, I]) seat(seats []turn.Player[I]) {
	r.players, r.context.guests = r.players[:0], r.context.guests[:0]
	for i := range seats {
		s := &seats[i]
		p := Player[I]{ID: PlayerID(s.ID), Name: s.Name, Machine: PlayerID(s.ID), Away: s.Away, Bot: s.Bot, lateBy: s.LateBy, viewAge: s.ViewAge}
		p.Input, p.Missing = r.isLegal.Part(&s.Action, 0)
		r.players = append(r.players, p)
		for g := range s.Party.All() {
			p.ID, p.Name = PlayerID(s.ID.Guest(g.Number)), g.Name
			p.Input, p.Missing = r.isLegal.Part(&s.Action, g.Slot)
			r.players, r.context.guests = append(r.players, p), append(r.context.guests, p.ID)
		}
	}
	if len(r.context.guests) > 0 {
		slices.SortFunc(r.players, func(a, b Player[I]) int { return cmp.Compare(a.ID, b.ID) })
	}
}

func playerIDs(seats []wire.Seat) (ids []PlayerID) {
	for _, seat := range seats {
		ids = append(ids, PlayerID(seat))
	}
	return ids
}
