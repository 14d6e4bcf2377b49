package netclock

import (
	"math/rand/v2"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/authority"
	"github.com/ebitempo/ebitempo/netclock/internal/core/estimator"
	"github.com/ebitempo/ebitempo/netclock/internal/core/ticker"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/tracker"
)

// A session is all that a clock knows between one Start and the next Stop.
type session struct {
	// Shared with other goroutines.
	driver  atomic.Pointer[driver] // replaced by a handover
	stretch atomic.Uint64          // the bits of the stretch minus 1
	offset  atomic.Int64

	// The game's goroutine alone.
	ticker      ticker.Ticker
	watch       tracker.Watch
	stopped     bool
	advanced    bool
	hostJoined  bool
	refusedRate bool          // the host's, under MismatchDisconnect
	syncedIsDue bool          // OnSynced waits until the time has been set
	nextWarning time.Duration // local time
}

func newSession(config *Config, now time.Duration) *session {
	return &session{ticker: ticker.New(ticker.Config{
		MaxTicksPerFrame: config.MaxTicksPerFrame, MaxBatch: config.MaxBatch, NeverSkip: config.NeverSkip,
		StallThreshold: config.StallThreshold, RecalibrateThreshold: config.RecalibrateThreshold, MaxStretch: config.MaxStretch,
	}, now)}
}

// attach puts a session on a link, as its host or its client. After a handover it carries on from the old link's view.
func (c *Clock) attach(s *session, link Link) error {
	// A failed Dial returns a nil pointer.
	if v := reflect.ValueOf(link); link == nil || (v.Kind() == reflect.Pointer && v.IsNil()) {
		return ErrNoLink
	}
	d, err := newDriver(link, c.now, c.receivePredict)
	if err != nil {
		return err
	}
	var view tracker.View
	if old := s.driver.Load(); old != nil {
		old.stop()
		d.dropped.Store(old.dropped.Load())
		view = *old.view.Load()
		view.LastPong = c.now() // the successor gets a whole timeout
		s.watch.Handover(&view)
		s.hostJoined, s.refusedRate = false, false
	}
	if link.ID() == HostID {
		d.authority = c.newAuthority(s, link, view.Timeline)
		d.synced.Store(true)
	} else {
		d.tracker = tracker.New(tracker.Config{
			PingInterval: c.config.PingInterval, PanicThreshold: c.config.PanicThreshold,
			Samples: c.config.Samples, AdjustSteps: c.config.AdjustSteps,
		}, rand.Uint32(), view)
	}
	d.rate.Store(c.ownRate.Load())
	d.start()
	s.driver.Store(d)
	if owned, ok := link.(ownedLink); ok {
		owned.Lend(d.legacy(c.config.Now))
	}
	return nil
}

func (d *driver) legacy(readTime func() time.Time) func() *timeline.Legacy {
	return func() *timeline.Legacy {
		if view := d.view.Load(); view.Timeline != nil {
			return &timeline.Legacy{Timeline: *view.Timeline, HostTime: view.Reference.At(d.now()), At: readTime()}
		}
		return nil
	}
}

// newAuthority begins a timeline, unless it has inherited one in a handover, or its link brings one.
func (c *Clock) newAuthority(s *session, link Link, inherited *timeline.Timeline) *authority.Authority {
	config := authority.Config{
		ID: rand.Uint32(), Clock: estimator.Line{Local: c.now()},
		Timeout: c.config.Timeout, RefuseOtherRates: c.config.MismatchAction == MismatchDisconnect,
	}
	chance := rand.Uint64()
	if c.config.Seed != 0 {
		c.hostings++
		chance = rand.NewPCG(c.config.Seed, c.hostings).Uint64()
	}
	first := timeline.Timeline{Version: 1, Match: 1 + chance>>1, Running: true, Segments: []timeline.Segment{{Scale: 1}}}
	if owned, ok := link.(ownedLink); ok && owned.Legacy() != nil {
		legacy := owned.Legacy()
		config.Clock.Host, first = legacy.HostTime+c.config.Now().Sub(legacy.At), legacy.Timeline
		s.ticker.JoinLate(first.Match)
	} else if inherited != nil {
		config.Clock.Host, first = s.ticker.BecomeHost(config.Clock.Local, *inherited)
		s.syncedIsDue, first.Version = true, 1
	} else if c.config.StartInLobby {
		first.Running, first.Segments[0].Scale = false, 0
	}
	first.Rate = int(c.Rate())
	return authority.New(config, first)
}

// Handover moves a client to another link with no break in its ticks, when its host has left.
//
// On a host's link the clock becomes the host, and goes on with the match as it knew it. On a
// client's link it follows that successor: OnSynced or OnDisconnected tells how that went. The
// old link stays the caller's to close. Choosing the successor, and moving the game's state, are
// up to the game; peers get new IDs.
//
// It fails with ErrNotStarted unless the clock is a client that has been synced, and otherwise as Start does.
// On the clock of a netplay game it fails with ErrConfig.
func (c *Clock) Handover(link Link) error {
	s := c.session.Load()
	if owned, ok := c.Link().(ownedLink); ok {
		if next, isOwned := link.(ownedLink); !isOwned || next == owned {
			return owned.HandoverError()
		}
		return c.attach(s, link)
	}
	if s == nil || c.IsHost() || s.ticker.Timeline() == nil {
		return ErrNotStarted
	}
	return c.attach(s, link)
}
