package inputsync

import (
	"cmp"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/late"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Client gets inputs alone, and runs the whole world.
type Client[W, I any] struct {
	Recorder match.Recorder[W, I] // may be nil

	match      *match.Client
	predicts   bool
	ownLimit   netclock.Tick    // Options.PredictionLimit
	clockMatch netclock.MatchID // 0 with none on
	clockRate  netclock.Rate
	offered    *offer // until it can be used
	lastOffer  uint64 // that it has taken
	isLoading  bool   // one is on its way
	early      earlyTurns
	lagWatch   lagWatch

	exchange      exchange[I]
	course        course[W, I]
	checks        checks
	lastConfirmed netclock.Tick // Healing runs the ticks up to it again.

	pacing
	artist picture.Artist[W]

	turn    turn.Turn[I]    // that is being run
	effects []effect.Effect // kept so that a frame allocates nothing
}

// NewClient returns one that has no state. If it predicts, it runs up to limit ticks past the inputs that it knows, or by default with 0.
func NewClient[W, I any](m *match.Client, rules *match.Rules[W, I], predicts bool, limit int) *Client[W, I] {
	c := &Client[W, I]{match: m, predicts: predicts, ownLimit: netclock.Tick(limit)}
	c.course.runner.Rules, c.course.inPlace = rules, !predicts && !rules.Style.Moves()
	c.artist = rules.Style.NewArtist(c.course.spanAt)
	return c
}

// Welcome follows each of the host's, with the last moment that still holds.
func (c *Client[W, I]) Welcome(holds wire.Moment) {
	c.offered, c.lastOffer, c.isLoading, c.early, c.exchange.news.lastInput = nil, 0, false, earlyTurns{}, 0
	if c.exchange.lastTurn().After(holds) || holds == (wire.Moment{}) {
		c.LeaveMatch()
	} else if holds != wire.Forever {
		c.Move()
	}
}

// LeaveMatch forgets the state, and ends the recording's match.
func (c *Client[W, I]) LeaveMatch() {
	if s := c.Confirmed(); s != nil && c.Recorder != nil {
		c.Recorder.Finish(c.course.runner.Constants, s)
	}
	c.course.frames, c.exchange = nil, exchange[I]{}
}

// StartMatch follows the clock into one.
func (c *Client[W, I]) StartMatch(constants match.Constants, _ match.Now) error {
	c.clockMatch, c.clockRate, c.lagWatch = constants.Match, constants.Rate, lagWatch{}
	return nil
}

// EndMatch follows the clock out of one.
func (c *Client[W, I]) EndMatch() { c.clockMatch = 0 }

// Receive takes a message of the host's.
func (c *Client[W, I]) Receive(kind wire.Kind, r *wire.Reader, _ match.Now) error {
	switch kind {
	case wire.Checkpoint:
		if o := readOffer(r); r.Err() == nil && o.number > c.lastOffer && (c.offered == nil || o.number > c.offered.number) {
			c.offered = o
		}
	case wire.Loading:
		c.isLoading = r.Uvarint() > 0
	case wire.Turns:
		id := netclock.MatchID(r.Fixed(8))
		if id == c.exchange.match && c.Confirmed() != nil && turnsFollow(*r) <= c.exchange.log.Last() {
			return c.exchange.takeTurns(r, 0)
		}
		return c.early.take(id, r)
	default:
	}
	return r.Err()
}

// TakeOffer goes on from the host's checkpoint, once the clock is in its match and the effects before it have come.
func (c *Client[W, I]) TakeOffer(now match.Now) error {
	o := c.offered
	if o == nil || (o.Match != c.clockMatch && !o.isLast && o.Match != c.exchange.match) || (!o.heals && o.Moment().After(c.match.Hello.Heard)) {
		return nil
	}
	if c.Confirmed() != nil && o.Match != c.exchange.match {
		if err := c.playToTheEnd(now); err != nil {
			return err
		}
	}
	s, err := c.decode(o)
	if err != nil {
		return err
	}
	c.lastOffer, c.offered, c.isLoading = o.number, nil, false
	c.match.Stats.States++
	c.match.Stats.StateBytes += int64(len(o.State))
	if c.Confirmed() != nil && o.Match == c.exchange.match && c.exchange.log.Continues(s.Tick) {
		return c.heal(s, o.heals)
	}
	c.LeaveMatch()
	c.course.runner.Constants = o.Constants
	c.course.restart(s)
	c.exchange, c.checks, c.lastConfirmed = newExchange[I](o.Moment()), nil, o.Tick
	c.exchange.log = c.early.after(o.Moment())
	c.playhead, c.drawn = playhead{Rate: o.Rate}, 0
	c.artist.Restart()
	return nil
}

func (c *Client[W, I]) decode(o *offer) (s match.State[W, I], err error) {
	rules, data := c.course.runner.Rules, o.State
	if s.Tick, s.Ran = o.Tick, o.Ran; o.isCompressed {
		if data, err = wire.Decompress(data, match.MaxEncodedSize(rules.MaxStateSize)); err != nil {
			return s, err
		}
	}
	err = s.Decode(rules, data)
	return s, err
}

// heal runs the turns since a state again. differs says that this end had another state at that tick.
func (c *Client[W, I]) heal(s match.State[W, I], differs bool) error {
	if ours, wasChecked := c.checks.at(s.Tick); wasChecked && differs {
		p, world := c.course.runner.Rules.Plan, new(W)
		_ = p.Decode(ours.data, world, plan.Unbounded) // at worst, the report names the first field
		field, _ := p.Difference(world, s.World)
		c.match.Mismatches = append(c.match.Mismatches, match.Mismatch{Tick: s.Tick, Field: cmp.Or(field, "a type's own encoding, which must always give the same bytes")})
	}
	newest := c.course.newest().Tick
	c.course.restart(s)
	c.checks, c.lastConfirmed = nil, max(c.lastConfirmed, s.Tick)
	if c.Recorder != nil {
		c.Recorder.Interrupt()
	}
	return c.runUpTo(min(newest, c.exchange.log.Last()+c.limit()), newest, nil)
}

// TakeDatagram takes one of the relay's.
func (c *Client[W, I]) TakeDatagram(data []byte, now time.Time) error {
	if (!c.match.IsWelcomed && !c.match.GoesOn) || c.Confirmed() == nil {
		return nil
	}
	return c.exchange.takeDatagram(data, now)
}

func (c *Client[W, I]) isInMatch() bool {
	return c.Confirmed() != nil && c.exchange.match == c.clockMatch
}

// InputsDue returns the ticks to read an input for, once the host has said what the delay is.
// present is the tick that the clock is at once it has caught up.
func (c *Client[W, I]) InputsDue(now match.Now, present netclock.Tick) (first, last netclock.Tick) {
	e := &c.exchange
	if !c.isInMatch() || !e.hasNews {
		return 1, 0
	}
	c.follow(&e.news, now.Time)
	first, last = e.own.Last+1, now.Tick+c.delay
	if c.match.Hello.Watches || last == 0 {
		return 1, 0
	}
	if hasJumped := e.own.Last == 0 || max(last-first, first-last) > netclock.Tick(c.course.runner.Rate); hasJumped {
		first = last
	}
	// After a hitch, some ticks are beyond reach. A press must not be spent on one of those.
	for ; first <= last && first < present+c.delay-c.course.runner.Rate.Ticks(late.Scaled(deadline/2, now.Scale))-1; first++ {
		c.AddInput(first, e.newest.Repeat())
	}
	return first, last
}

// AddInput takes this player's for a tick that is due.
func (c *Client[W, I]) AddInput(tick netclock.Tick, in turn.Input[I]) {
	a := c.course.runner.Rules.Legal.Allow(turn.Action[I]{Input: in})
	c.exchange.addOwn(tick, a)
	c.match.NoteInput(c.course.runner.At(tick), a.HasTap())
}

// Report sends the inputs, and says what has arrived.
func (c *Client[W, I]) Report(now time.Time) {
	c.match.Hello.LastTurn = c.exchange.lastTurn()
	if (!c.match.IsWelcomed && !c.match.GoesOn) || c.Confirmed() == nil {
		return
	}
	if !c.isInMatch() {
		c.exchange.stopInputs()
	}
	report := up{status: status{offer: c.lastOffer, wantedDelay: c.wantedDelay()}}
	if n := len(c.checks); n > 0 {
		report.checksum = c.checks[n-1].checksum
	}
	c.exchange.send(report, c.course.runner.Rate, now, &c.match.Out)
}

// Run runs the ticks that are due, and releases their effects. The clock is a factor of the way to its next tick.
// A frame that is far behind catches up only while hasTime says so.
func (c *Client[W, I]) Run(now match.Now, factor float64, hasTime func() bool) error {
	if err := c.watchLag(now); err != nil || c.Confirmed() == nil {
		return err
	}
	if !c.isInMatch() {
		return c.playToTheEnd(now)
	}
	owed := c.course.newest().Tick + 2*max(now.Tick-c.lastTick, 1)
	c.lastTick = now.Tick
	if err := c.runUpTo(c.pace(now, factor), owed, hasTime); err != nil {
		return err
	}
	c.releaseEffects(netclock.Tick(float64(now.Tick)+factor-c.playhead.UsualLag(now.Time)), now)
	return nil
}

func (c *Client[W, I]) watchLag(now match.Now) error {
	newest := wire.Latest(c.exchange.lastTurn(), wire.Moment{Match: c.early.match, Tick: c.early.log.Last()})
	if c.clockMatch == 0 || newest.Match != c.clockMatch {
		return nil
	}
	return c.lagWatch.check(newest.Tick, now.Tick, c.clockRate, now.Time)
}

// playToTheEnd runs the last turns of a match that has ended.
func (c *Client[W, I]) playToTheEnd(now match.Now) error {
	last := c.exchange.log.Last()
	c.Waiting = wire.Nobody
	if err := c.runUpTo(last, last, nil); err != nil {
		return err
	}
	if len(c.course.frames) > 1 {
		c.course.restart(*c.Confirmed())
	}
	if c.clockMatch != 0 { // the next is on, so an outage has held these up for as long as the clock ran on
		last = max(last, c.lastTick)
	}
	c.releaseEffects(last, now)
	return nil
}

// Confirmed returns the newest state that is known to be true, or nil.
func (c *Client[W, I]) Confirmed() *match.State[W, I] {
	if f := c.course.at(c.course.confirmed); f != nil {
		return &f.State
	}
	return nil
}

// Draw returns the one world twice. It needs a confirmed state. A plain picture has no easing.
func (c *Client[W, I]) Draw(at, _ netclock.Position, isPlain bool, now time.Time) (ahead, behind W) {
	shown := float64(c.course.newest().Tick)
	if c.isInMatch() { // it never goes back
		shown = min(max(at.Float()-c.phase.shift-c.playhead.Lag(now), c.drawn), shown)
	}
	if isPlain {
		ahead = *c.course.runner.Rules.Style.Between(c.course.spanAt(picture.PositionAt(shown)))
	} else {
		c.drawn, ahead = shown, c.artist.Draw(picture.PositionAt(shown), now)
	}
	return ahead, ahead
}
