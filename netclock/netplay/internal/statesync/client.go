package statesync

import (
	"cmp"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A History is a predict.History of frames.
type History[W, I any] interface {
	At(netclock.Tick) *Frame[W, I]
	Set(netclock.Tick, *Frame[W, I])
	Restore(netclock.Tick, *Frame[W, I]) bool
	Between(netclock.Position) (from, to *Frame[W, I], factor float64, ok bool)
}

// Timelines are what a Client keeps its states and inputs in.
type Timelines[W, I any] struct {
	// These return empty ones. Each match gets its own, since package predict can only guess which match a state is of.
	NewHistory   func() History[W, I]
	NewSnapshots func() Snapshots[W]
	Own          func(netclock.Tick) turn.Action[I]
	// Replay has the predicted ticks after one run again.
	Replay func(netclock.Tick) bool
}

// A Client takes snapshots, and predicts from them.
type Client[W, I any] struct {
	match     *match.Client
	rules     *match.Rules[W, I]
	timelines Timelines[W, I]
	history   History[W, I]
	past      *past[W] // nil for a player in one world
	follower  follower[W, I]
	predictor predictor[W, I]
	present   picture.Artist[W]

	newest     *Frame[W, I] // from a snapshot, in the clock's match
	exact      *Frame[W, I] // the newest of those that is surely the host's
	early      *arrival     // the newest of a match that the clock has yet to enter
	owesReplay bool         // by what has come in this frame
	ending     *ending[W, I]
	// Where the host can change, a state counts as exact only once its effects have come, so that a new host can be given both.
	// unheard are the oldest and the newest that wait. known is the last that has counted, in any match.
	unheard    [2]*Frame[W, I]
	known      *Frame[W, I]
	knownMatch netclock.MatchID

	// In one world under Hide, the painter learns how the others move from the snapshots alone.
	drifter  *picture.Painter[W]
	lesson   lesson[W]
	learntAt netclock.Tick
}

// An ending is the last tick of a match. It stays on the screen until the next match has one.
type ending[W, I any] struct {
	*Frame[W, I]
	moment    wire.Moment
	number    uint64
	arrivedAt time.Time
}

// NewClient returns one that has no state.
func NewClient[W, I any](m *match.Client, rules *match.Rules[W, I], timelines Timelines[W, I]) *Client[W, I] {
	c := &Client[W, I]{match: m, rules: rules, timelines: timelines, follower: newFollower(m, rules)}
	c.predictor.runner.Rules, c.present = rules, rules.Style.NewArtist(c.predictedAt)
	if rules.IsOneWorld && rules.HasSecrets && !m.Hello.Watches {
		c.drifter, _ = c.present.(*picture.Painter[W])
	}
	c.emptyTimelines()
	return c
}

func (c *Client[W, I]) emptyTimelines() {
	if c.history = c.timelines.NewHistory(); !c.rules.IsOneWorld || c.match.Hello.Watches {
		c.past = newPast(&c.rules.Style, c.timelines.NewSnapshots())
		c.predictor.runner.Past = c.past.seenAt
	}
}

// Welcome follows each of the host's, with the last moment that still holds.
func (c *Client[W, I]) Welcome(holds wire.Moment) {
	c.early = nil
	if c.follower.reconnect(); c.match.Hello.Known != (wire.Moment{}) && c.known != nil {
		c.follower.receiver.keep(base{sharedBase, c.knownMatch, c.known.image})
	}
	c.predictor.runner.Audience, c.predictor.me, c.predictor.hints = []wire.Seat{c.match.Me}, c.match.Me, nil
	if !c.rules.SharesInputs() {
		c.predictor.runner.OnlyOf = c.match.Me
	}
	c.unheard = [2]*Frame[W, I]{}
	if c.known != nil && (wire.Moment{Match: c.knownMatch, Tick: c.known.Tick}).After(holds) {
		c.known = nil
	}
	if (c.newest != nil && c.predictor.runner.At(c.newest.Tick).After(holds)) || (c.ending != nil && c.ending.moment.After(holds)) || holds == (wire.Moment{}) {
		c.ending, c.newest, c.exact = nil, nil, nil // or else its prediction would give its effects again
	} else if c.ending != nil {
		c.ending.number = 0 // they count afresh on each connection
	}
}

// Receive takes a message of the host's.
func (c *Client[W, I]) Receive(kind wire.Kind, r *wire.Reader, now match.Now) error {
	if kind == wire.Inputs {
		c.takeHints(r)
	}
	if kind != wire.Snapshot {
		return nil
	}
	c.match.Stats.StateBytes += int64(1 + len(r.Rest))
	a, err := c.follower.take(r, now.Time)
	if a == nil || err != nil {
		return err
	}
	if a.isLast || a.Match == c.predictor.runner.Match {
		return c.use(a, now)
	}
	if c.early == nil || a.number > c.early.number {
		c.early = a
	}
	return nil
}

// StartMatch follows the clock into one.
func (c *Client[W, I]) StartMatch(constants match.Constants, now match.Now) error {
	c.newest, c.exact, c.unheard = nil, nil, [2]*Frame[W, I]{}
	c.follower.mirror.restart(constants)
	c.emptyTimelines()
	c.predictor.restart(constants)
	if early := c.early; early != nil && early.Match == constants.Match {
		c.early = nil
		return c.use(early, now)
	}
	return nil
}

func (c *Client[W, I]) use(a *arrival, now match.Now) error {
	f := &Frame[W, I]{image: a.state}
	if err := c.follower.restore(a, &f.State, &c.predictor.runner.Frozen); err != nil {
		return err
	}
	for i := range f.Players {
		f.Players[i].GuessNext()
	}
	c.match.Stats.States++
	if c.ending == nil || a.number > c.ending.number {
		c.noteEnding(a, f, now.Time)
	}
	if a.Match != c.predictor.runner.Match {
		return nil
	}
	if !c.match.Hello.Watches {
		f.findLateTaps(a.settled, c.timelines.Own, turn.LimitsAt(c.predictor.runner.Rate, now.Scale))
	}
	if c.correct(f, a.isLast, now); c.past != nil {
		c.past.add(f.still())
	}
	if c.newest == nil || f.Tick >= c.newest.Tick {
		c.newest = f
		c.predictor.hints.forget(f.Tick)
	}
	if a.isExact && (c.unheard[1] == nil || f.Tick >= c.unheard[1].Tick) {
		c.unheard = [2]*Frame[W, I]{cmp.Or(c.unheard[0], f), f}
		c.confirm()
	}
	return nil
}

func (c *Client[W, I]) confirm() {
	runner := &c.predictor.runner
	for i, f := range c.unheard {
		if f == nil || (c.known != nil && len(c.match.Hello.Lineage) > 0 && runner.At(f.Tick).After(c.match.Hello.Heard)) {
			continue
		}
		if c.unheard[i] = nil; c.exact == nil || f.Tick >= c.exact.Tick {
			c.exact, c.known, c.knownMatch = f, f, runner.Match
		}
	}
}

// noteEnding is given a snapshot that is newer than the ending, if there is one.
func (c *Client[W, I]) noteEnding(a *arrival, f *Frame[W, I], now time.Time) {
	switch {
	case a.isLast && c.ending != nil && c.ending.moment == a.Moment:
	case a.isLast:
		if c.ending = (&ending[W, I]{f, a.Moment, a.number, now}); a.Match >= c.knownMatch || c.known == nil {
			c.known, c.knownMatch = f, a.Match
		}
	default: // also in the same match, which a host may have ended while it was cut off
		c.ending = nil
	}
}

// shownEnding returns nil while a match is on.
func (c *Client[W, I]) shownEnding() *ending[W, I] {
	if c.ending == nil || (c.newest != nil && c.predictor.runner.Match > c.ending.moment.Match) {
		return nil
	}
	return c.ending
}

// Step predicts a tick, from the end of an earlier one. A partial step is that of the tick that is being drawn.
func (c *Client[W, I]) Step(from, tick netclock.Tick, isPartial bool, now match.Now) error {
	before := c.history.At(from)
	if before == nil || c.match.Hello.Watches || c.shownEnding() != nil {
		return nil
	}
	f, err := c.predictor.step(before, tick, c.timelines.Own(tick), isPartial, now)
	if err != nil {
		return err
	}
	if !isPartial {
		c.history.Set(tick, f)
	}
	c.predictor.dropEffectsFrom(tick)
	c.predictor.effects = c.match.AppendMine(c.predictor.effects, f.effects, c.predictor.runner.At(tick))
	return nil
}

// Frame releases the effects that are due at the positions that are drawn.
func (c *Client[W, I]) Frame(predicted, interpolated netclock.Position, now match.Now) {
	runner := &c.predictor.runner
	c.confirm()
	due, drawn, limits := runner.At(interpolated.Tick), interpolated.Tick, turn.LimitsAt(max(runner.Rate, 1), now.Scale)
	if c.owesReplay = false; c.newest != nil {
		if c.learn(); c.past == nil {
			due.Tick, drawn = c.newest.Tick, predicted.Tick
		}
	}
	if end := c.shownEnding(); end != nil {
		c.match.Reconcile(end.moment, nil, limits)
		if c.hasReached(end, interpolated, now.Time) {
			due, drawn = end.moment, end.Tick
		}
	} else if c.newest != nil {
		c.match.Reconcile(runner.At(c.newest.Tick), c.predictor.effectsAfter(c.newest.Tick), limits)
	}
	c.match.Release(due, drawn, max(runner.Rate, 1), now.Time)
}

// Confirmed returns the newest state that is known to be true, or nil.
func (c *Client[W, I]) Confirmed() *match.State[W, I] {
	if end := c.shownEnding(); end != nil && (c.newest != nil || end.moment.Match >= c.predictor.runner.Match) {
		return &end.State
	}
	if c.exact == nil {
		return nil
	}
	return &c.exact.State
}
