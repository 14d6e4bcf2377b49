package predict

import (
	"errors"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/late"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
)

const maxInputDelay = 30

// Options are the settings of a Loop. nil, and a zero field, mean the default.
// Durations are simulation time, and at a scale above 1 real time.
type Options struct {
	// LateShare is the share of inputs that may reach the host too late, and of frames
	// that may have no snapshot to draw. The lead and the delay are the least that keep
	// to it. 0.001 to 0.5, default 0.01.
	LateShare float64
	// Slack, if set, replaces that rule for the lead: inputs then arrive this many
	// ticks early on average. Unity's default is 2. Up to 100.
	Slack float64
	// InputDelay makes an input count this many ticks after it is read, on a host too. The lead
	// shrinks by as much, and with it the mispredictions. Up to 30; see also [Loop.SetInputDelay].
	InputDelay int
	// Redundancy is the number of datagrams that carry each input. 1 to 16, default 4.
	Redundancy int
	// MaxLateness is how late a tap may reach the host and still count; see [NewInputs]. 1 ms to 1 s, default 250 ms.
	MaxLateness time.Duration
	// LetGoAfter ends a guess after this long: the input is then the zero T, so that a player
	// who hides the window with a key down does not hold that key. 1 ms to 1 h, default 500 ms.
	LetGoAfter time.Duration

	// PeekInPartialTicks reads each input as its tick ends, and has the partial steps before that peek at the keys,
	// as Unity does. A press then shows up to a tick sooner, but it changes a part of the tick that has
	// been drawn, so the ship pops. By default an input is read as its tick begins. The host gets it equally soon.
	PeekInPartialTicks bool
	// NoPartialTicks leaves out the partial step, for a game that must be deterministic in all it draws.
	NoPartialTicks bool
	// MaxBatch lets one step replay up to this many ticks whose inputs are alike. 1 to 1000, default 1.
	MaxBatch int
	// CarryOver starts each match with the last state of the match before, rather than with
	// every History in its initial state and every Snapshots empty.
	CarryOver bool
	// CleanMatches asks for the default, whatever CarryOver says.
	CleanMatches bool
	// MaxRollback is how far back a snapshot may restore; see [Loop.Restore]. The lead and
	// the delay are each at most half of it. 100 ms to 10 s, default 2 s.
	MaxRollback time.Duration
	// MaxRewind is how far back a host believes that a client saw the world; see
	// [Input.View]. 1 ms to MaxRollback, default half of that.
	MaxRewind time.Duration
}

func (o *Options) filled() (f Options, err error) {
	if o != nil {
		f = *o
	}
	f.CarryOver = f.CarryOver && !f.CleanMatches
	err = errors.Join(
		setting.Fill("LateShare", &f.LateShare, 0.01, 0.001, 0.5),
		setting.Fill("Slack", &f.Slack, 0, 0, 100),
		setting.Fill("InputDelay", &f.InputDelay, 0, 0, maxInputDelay),
		setting.Fill("Redundancy", &f.Redundancy, 4, 1, 16),
		setting.Fill("MaxLateness", &f.MaxLateness, late.TapLimit, time.Millisecond, time.Second),
		setting.Fill("LetGoAfter", &f.LetGoAfter, late.GuessLimit, time.Millisecond, time.Hour),
		setting.Fill("MaxBatch", &f.MaxBatch, 1, 1, 1000),
		setting.Fill("MaxRollback", &f.MaxRollback, 2*time.Second, 100*time.Millisecond, 10*time.Second),
	)
	if err == nil {
		err = setting.Fill("MaxRewind", &f.MaxRewind, f.MaxRollback/2, time.Millisecond, f.MaxRollback)
	}
	return f, err
}

// lateness returns MaxLateness in ticks.
func (o *Options) lateness(clock *netclock.Clock) netclock.Tick {
	return clock.Rate().Ticks(late.Scaled(o.MaxLateness, clock.Scale()))
}

// readAhead returns how long before the predicted timeline reaches a tick its input is read, InputDelay aside.
func (o *Options) readAhead(rate netclock.Rate) time.Duration {
	if o.PeekInPartialTicks || o.NoPartialTicks {
		return 0
	}
	return rate.TickLength()
}
