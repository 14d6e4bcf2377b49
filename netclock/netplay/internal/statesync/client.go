package statesync

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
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

// Snapshots are a predict.Snapshots of worlds.
type Snapshots[W any] interface {
	Add(netclock.Tick, W) bool
	At(netclock.Position) W
	Between(netclock.Position) (from, to W, factor float64, ok bool)
}

// Timelines are what a Client keeps its states and inputs in.
type Timelines[W, I any] struct {
	// New returns empty ones. Each match gets its own, since package predict can only guess which match a state is of.
	New func() (History[W, I], Snapshots[W])
	Own func(netclock.Tick) turn.Action[I]
}

// A Client takes snapshots, and predicts its own player.
type Client[W, I any] struct {
	match     *match.Client
	rules     *match.Rules[W, I]
	timelines Timelines[W, I]
	history   History[W, I]
	snapshots Snapshots[W]
	follower  follower[W, I]
	shelf     plan.Shelf
	predictor predictor[W, I]
	fader     picture.Fader[W]

	newest     *Frame[W, I] // from a snapshot, in the clock's match
	exact      *Frame[W, I] // the newest of those that is surely the host's
	early      *arrival     // the newest of a match that the clock has yet to enter
	owesReplay bool         // from a snapshot of this frame
	ending     *ending[W, I]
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
	c.history, c.snapshots = timelines.New()
	c.predictor.runner.Rules, c.predictor.runner.Past = rules, c.seenAt
	c.fader.Blend, c.fader.Path = rules.Blend, c.predictedAt
	return c
}

// Welcome follows each of the host's.
func (c *Client[W, I]) Welcome(isNewHost bool) {
	c.early = nil
	c.follower.reconnect()
	c.predictor.runner.Audience, c.predictor.runner.OnlyOf = []wire.Seat{c.match.Me}, c.match.Me
	if isNewHost {
		c.ending, c.newest, c.exact = nil, nil, nil // or else its prediction would give its effects again
	} else if c.ending != nil {
		c.ending.number = 0 // they count afresh on each connection
	}
}

// Receive takes a message of the host's.
func (c *Client[W, I]) Receive(kind wire.Kind, r *wire.Reader, now match.Now) error {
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
	c.newest, c.exact = nil, nil
	c.follower.mirror.restart(constants)
	c.history, c.snapshots = c.timelines.New()
	c.predictor.restart(constants)
	if early := c.early; early != nil && early.Match == constants.Match {
		c.early = nil
		return c.use(early, now)
	}
	return nil
}

func (c *Client[W, I]) use(a *arrival, now match.Now) error {
	f := &Frame[W, I]{}
	if err := f.Restore(c.rules, a.state, &c.shelf); err != nil {
		return err
	}
	for i := range f.Players {
		f.Players[i].GuessNext()
	}
	c.match.Stats.States++
	if c.ending == nil || a.number > c.ending.number {
		c.noteEnding(a, f, now.Time)
	}
	if a.isLast {
		c.fader.Correct()
	}
	if a.Match != c.predictor.runner.Match {
		return nil
	}
	if !c.match.Hello.Watches {
		f.findLateTaps(a.settled, c.timelines.Own, turn.LimitsAt(c.predictor.runner.Rate, now.Scale))
	}
	c.correct(f, a.isLast)
	c.snapshots.Add(f.Tick, *f.World)
	if c.newest == nil || f.Tick >= c.newest.Tick {
		c.newest = f
	}
	if a.isExact && (c.exact == nil || f.Tick >= c.exact.Tick) {
		c.exact = f
	}
	return nil
}

// correct has the prediction go on from a snapshot, unless it has foreseen that.
func (c *Client[W, I]) correct(f *Frame[W, I], isLast bool) {
	if c.newest != nil && f.Tick < c.newest.Tick && !c.isEmpty() { // a newer one has overtaken it
		return
	}
	predicted := c.history.At(f.Tick)
	if !isLast && !c.owesReplay && c.hasForeseen(predicted, f) {
		return
	}
	// On a fast link the host answers within the tick that is being drawn, and there is nothing to run again.
	if c.owesReplay || predicted != c.predictor.begun.before || !c.hasForeseen(c.predictor.begun.after, f) {
		c.fader.Correct()
	}
	c.history.Restore(f.Tick, f)
	c.owesReplay = true
}

func (c *Client[W, I]) hasForeseen(predicted, truth *Frame[W, I]) bool {
	if predicted == nil || predicted.Tick != truth.Tick || predicted.hasSkipped || !predicted.lateTaps.IsEmpty() || !truth.lateTaps.IsEmpty() {
		return false
	}
	goesOnAlike := func(a, b turn.Player[I]) bool {
		return a.Person == b.Person && (a.ID == c.match.Me || a.Equal(&b.Action))
	}
	return slices.EqualFunc(predicted.Players, truth.Players, goesOnAlike) && c.rules.Plan.AreEqual(predicted.World, truth.World)
}

// noteEnding is given a snapshot that is newer than the ending, if there is one.
func (c *Client[W, I]) noteEnding(a *arrival, f *Frame[W, I], now time.Time) {
	switch {
	case a.isLast && c.ending != nil && c.ending.moment == a.Moment:
	case a.isLast:
		c.ending = &ending[W, I]{f, a.Moment, a.number, now}
	case c.ending != nil && c.ending.moment.Match != a.Match:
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
	c.predictor.effects = c.match.AppendMine(c.predictor.effects, f.effects, c.predictor.runner.At(tick), false)
	return nil
}

// Frame releases the effects that are due at the interpolated position.
func (c *Client[W, I]) Frame(interpolated netclock.Position, now match.Now) {
	runner := &c.predictor.runner
	c.owesReplay = false
	drawn, limits := runner.At(interpolated.Tick), turn.LimitsAt(max(runner.Rate, 1), now.Scale)
	if end := c.shownEnding(); end != nil {
		c.match.Reconcile(end.moment, nil, limits)
		if c.hasReached(end, interpolated, now.Time) {
			drawn = end.moment
		}
	} else if c.newest != nil {
		c.match.Reconcile(runner.At(c.newest.Tick), c.predictor.effectsAfter(c.newest.Tick), limits)
	}
	c.match.Release(drawn, drawn.Tick, max(runner.Rate, 1), now.Time)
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
