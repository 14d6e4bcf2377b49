package netclock

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/authority"
	"github.com/ebitempo/ebitempo/netclock/internal/core/event"
	"github.com/ebitempo/ebitempo/netclock/internal/core/ticker"
)

// A Clock runs a game's ticks in step with its host.
//
// Handlers run inside Advance, in the order they were added. They may add and
// remove handlers and call any method but Advance and Run.
//
// Stats, Rate, Match and Config are safe from any goroutine, as are the readings of
// the [Synchronizer]. All else belongs to the game's goroutine.
type Clock struct {
	config        Config
	now           func() time.Duration // monotonic local time
	on            handlers
	agenda        event.Agenda[MatchID, Tick]
	advancing     bool
	hostings      uint64 // under Config.Seed, so that no Start repeats the match of another
	stoppedTicker ticker.Ticker

	ownRate, rate atomic.Int32 // as configured, and as adjusted to the host
	session       atomic.Pointer[session]
	predictor     atomic.Pointer[func(PeerID, []byte)]
}

// New returns a stopped clock, or an ErrConfig that names each field out of range.
// It starts no goroutine.
func New(config Config) (*Clock, error) {
	filled, err := config.filled()
	if err != nil {
		return nil, err
	}
	c := &Clock{config: filled}
	epoch := filled.Now()
	c.now = func() time.Duration { return filled.Now().Sub(epoch) }
	if config.Now == nil {
		c.now = func() time.Duration { return time.Since(epoch) } // skips the wall clock
	}
	c.ownRate.Store(int32(filled.TickRate))
	c.rate.Store(int32(filled.TickRate))
	return c, nil
}

// Config returns the clock's settings, with the defaults filled in.
func (c *Clock) Config() Config {
	config := c.config
	config.TickRate = int(c.ownRate.Load())
	return config
}

// Start begins to sync over link, and never blocks. On a host, tick 0 is now;
// a client ticks once it is synced. It fails with ErrStarted, ErrNoLink, or
// the link's own error.
func (c *Clock) Start(link Link) error {
	if c.session.Load() != nil {
		return ErrStarted
	}
	s := newSession(&c.config, c.now())
	if err := c.attach(s, link); err != nil {
		return err
	}
	c.session.Store(s)
	if _, alone := link.(*offline); alone && !c.config.SuppressOfflineWarning {
		c.config.Logger.Warn("netclock: started offline, so nobody can join; Config.SuppressOfflineWarning silences this")
	}
	return nil
}

// Stop ends ticking and sync and forgets the match. It keeps the handlers and
// leaves the link open. It is safe twice, and in a handler: no other runs after it.
func (c *Clock) Stop() {
	if s := c.session.Swap(nil); s != nil {
		s.stopped = true
		s.driver.Load().stop()
		c.rate.Store(c.ownRate.Load())
		c.on.stop.Emit(new(bool))
	}
}

// SetTickRate replaces Config.TickRate, for an engine whose own rate is known only once it
// runs. It fails with ErrConfig, or with ErrStarted once Advance has run since Start.
func (c *Clock) SetTickRate(rate int) error {
	config, err := Config{TickRate: rate}.filled()
	if err != nil {
		return err
	}
	s := c.session.Load()
	if s != nil && s.advanced {
		return fmt.Errorf("%w: its tick rate cannot change", ErrStarted)
	}
	c.ownRate.Store(int32(config.TickRate))
	c.rate.Store(int32(config.TickRate))
	if d := c.driver(); d != nil {
		d.rate.Store(int32(config.TickRate))
		if d.isHost() {
			d.withAuthority(func(a *authority.Authority) { a.SetRate(c.now(), config.TickRate) })
		}
	}
	return nil
}

// Link returns the link that the clock was started on, or nil.
func (c *Clock) Link() Link {
	if d := c.driver(); d != nil {
		return d.link
	}
	return nil
}

// AttachPredict has the clock pass on the datagrams of [PredictChannel], as
// [Link.Attach] does and on the link's goroutines. It is for package predict, or a
// prediction layer of your own in its place. A second call before detach fails with ErrLinkInUse.
func (c *Clock) AttachPredict(receive func(from PeerID, data []byte)) (detach func(), err error) {
	if !c.predictor.CompareAndSwap(nil, &receive) {
		return nil, fmt.Errorf("%w: its clock can have only one predict.Inputs", ErrLinkInUse)
	}
	return func() { c.predictor.CompareAndSwap(&receive, nil) }, nil
}

func (c *Clock) receivePredict(from PeerID, data []byte) {
	if receive := c.predictor.Load(); receive != nil {
		(*receive)(from, data)
	}
}

// Synced reports whether the clock shares its host's time: on a host from
// Start, on a client from OnSynced until OnDisconnected.
func (c *Clock) Synced() bool {
	d := c.driver()
	return d != nil && d.synced.Load()
}

// InMatch reports whether a match is on, paused or not, as of the last Advance.
func (c *Clock) InMatch() bool { return c.ticker().InMatch() }

// Rate returns the tick rate in use, which a client may have taken from its host.
func (c *Clock) Rate() Rate { return Rate(c.rate.Load()) }

// Physics returns the physics factor of one tick. It is the same on every peer.
func (c *Clock) Physics() PhysicsFactor {
	return PhysicsFactor(c.config.PhysicsTPS) / PhysicsFactor(c.Rate())
}

// Tick returns the tick that is running, or the last that ran in this match; 0 if none.
func (c *Clock) Tick() Tick { return Tick(c.ticker().Tick()) }

// Time returns the simulation time as of the last Advance.
func (c *Clock) Time() time.Duration { return c.ticker().Time() }

// TimeIn returns the simulation time that the clock expects d of real time from
// this instant, by all that it knew at the last Advance. d may be negative.
// TimeIn(0) is for drawing between ticks.
func (c *Clock) TimeIn(d time.Duration) time.Duration { return c.ticker().TimeIn(c.now(), d) }

// Scale returns the speed of the simulation as of the last Advance: 1 as a rule, 0 in a pause or with no match on.
func (c *Clock) Scale() float64 { return c.ticker().Scale() }

// Paused reports whether a match is on and paused, as of the last Advance.
func (c *Clock) Paused() bool { return c.InMatch() && c.Scale() == 0 }

// TickFactor returns how far the simulation time is past Tick, as of the last
// Advance: 0 when it has just run, 1 when the next is due.
func (c *Clock) TickFactor() float64 { return min(max(c.ticker().Owed(), 0), 1) }

// LocalTick returns a tick that is set once on joining and then rises by one
// with every tick run, through any jump or new match. Use it for local timers.
func (c *Clock) LocalTick() Tick { return Tick(c.ticker().LocalTick()) }

// LocalTime returns LocalTick as a duration.
func (c *Clock) LocalTime() time.Duration { return c.Rate().Duration(c.LocalTick()) }

// ticker returns one that has never ticked if the clock is stopped.
func (c *Clock) ticker() *ticker.Ticker {
	if s := c.session.Load(); s != nil {
		return &s.ticker
	}
	return &c.stoppedTicker
}

// driver returns nil if the clock is stopped.
func (c *Clock) driver() *driver {
	if s := c.session.Load(); s != nil {
		return s.driver.Load()
	}
	return nil
}
