package netclock

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

// A Config holds a Clock's settings. A zero field means its default, so the zero Config works.
type Config struct {
	// TickRate is the number of ticks per second: 1 to 1000, default 30.
	TickRate int
	// MismatchAction says what happens when a peer has another TickRate. Default: MismatchAdjust.
	MismatchAction MismatchAction
	// PhysicsTPS is the number of Updates per second that the game's movement
	// code was written for; see [PhysicsFactor]. 1 to 10000, default 60.
	PhysicsTPS int

	// MaxTicksPerFrame keeps a slow frame from making the next one slower still.
	// Ticks beyond it stay owed. A scale above 1 multiplies it. 1 to 10000, default 8.
	MaxTicksPerFrame int
	// MaxBatch lets one step cover up to this many ticks, when more are owed than
	// MaxTicksPerFrame steps can run singly. 1 to 1000, default 1: no batches.
	MaxBatch int
	// StallThreshold is the longest gap between frames, and the longest backlog,
	// that is repaid rather than skipped. 10 ms to 1 h, default 1 s.
	StallThreshold time.Duration
	// NeverSkip makes the clock run every tick of a match exactly once: it
	// repays any backlog, and waits where it would have jumped back.
	NeverSkip bool
	// MaxStretch is the fastest that the simulation clock may run to catch up;
	// its inverse is the slowest. 1.001 to 4, default 1.25.
	MaxStretch float64
	// RecalibrateThreshold is how far the simulation clock may be from the
	// reference clock before it jumps there. 10 ms to 1 h, default 500 ms.
	RecalibrateThreshold time.Duration

	// PingInterval is the least time between pings after the burst that opens
	// a join. 100 ms to 1 min, default 250 ms.
	PingInterval time.Duration
	// Samples is the number of pongs behind Stats.RTT and Stats.Jitter. The
	// estimate of the host's time remembers more. 1 to 1024, default 8.
	Samples int
	// AdjustSteps sets how fast the reference clock closes on the estimate: each
	// pong closes 1/AdjustSteps of the gap. 1 to 1024, default 8.
	AdjustSteps int
	// PanicThreshold is how far the reference clock may be from the estimate
	// before it is reset. 10 ms to 1 h, default 500 ms.
	PanicThreshold time.Duration
	// Timeout is how long a peer may be silent before it no longer counts as
	// synced. A link has a timeout of its own: raise both together.
	// Two ping intervals to 24 h; default 10 s, or four ping intervals if that is more.
	Timeout time.Duration

	// StartInLobby makes a host sync its clients but run no tick until [HostControls.StartMatch].
	StartInLobby bool
	// SuppressOfflineWarning silences the warning that Start logs for [Offline].
	SuppressOfflineWarning bool
	// Seed, if not 0, takes the place of chance in a host's MatchIDs, and so in netplay's random numbers.
	// It is for tests: whoever guesses it knows the numbers that netplay keeps secret.
	Seed uint64
	// Logger takes the warnings. Default: slog.Default().
	Logger *slog.Logger
	// Now replaces time.Now for every reading and stamp. Any goroutine may call it.
	Now func() time.Time
}

// A MismatchAction is what a clock does about a peer with another tick rate.
// Each end applies its own.
type MismatchAction int

const (
	// MismatchAdjust makes a client take the host's rate before its first tick. A host does nothing.
	MismatchAdjust MismatchAction = iota
	// MismatchWarn logs a warning, at most one in 10 s. A client shares the host's time but keeps its own rate.
	MismatchWarn
	// MismatchDisconnect ends the connection with ErrTickRate. A host never lets such a client sync.
	MismatchDisconnect
	// MismatchSignal calls the [Clock.OnTickRateMismatch] handlers. A client keeps its own rate.
	MismatchSignal
)

// filled returns c with its defaults, or says which fields are out of range.
func (c Config) filled() (Config, error) {
	const shortest, longest = 10 * time.Millisecond, time.Hour
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Now == nil {
		c.Now = time.Now
	}
	err := errors.Join(
		setting.Fill("TickRate", &c.TickRate, 30, 1, timeline.MaxRate),
		setting.Fill("MismatchAction", &c.MismatchAction, MismatchAdjust, MismatchAdjust, MismatchSignal),
		setting.Fill("PhysicsTPS", &c.PhysicsTPS, 60, 1, 10000),
		setting.Fill("MaxTicksPerFrame", &c.MaxTicksPerFrame, 8, 1, 10000),
		setting.Fill("MaxBatch", &c.MaxBatch, 1, 1, 1000),
		setting.Fill("StallThreshold", &c.StallThreshold, time.Second, shortest, longest),
		setting.Fill("MaxStretch", &c.MaxStretch, 1.25, 1.001, 4),
		setting.Fill("RecalibrateThreshold", &c.RecalibrateThreshold, 500*time.Millisecond, shortest, longest),
		setting.Fill("PingInterval", &c.PingInterval, 250*time.Millisecond, 100*time.Millisecond, time.Minute),
		setting.Fill("Samples", &c.Samples, 8, 1, 1024),
		setting.Fill("AdjustSteps", &c.AdjustSteps, 8, 1, 1024),
		setting.Fill("PanicThreshold", &c.PanicThreshold, 500*time.Millisecond, shortest, longest),
	)
	if err == nil {
		err = setting.Fill("Timeout", &c.Timeout, max(10*time.Second, 4*c.PingInterval), 2*c.PingInterval, 24*time.Hour)
	}
	return c, err
}
