package predict

import (
	"log/slog"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
)

// Stats says how prediction has gone since Start. It is for finding out why a ship rubber-bands, or the others stutter.
type Stats struct {
	// Inputs counts the ticks for which the host has asked for this player's input. It had to guess for
	// LateInputs, which came afterwards, and for LostInputs, which never came or fell in a slow frame.
	Inputs, LateInputs, LostInputs int64
	// StarvedFrames are the Frames in which the interpolated timeline was past the newest snapshot,
	// or with Snapshots.Smooth so far past it that things slowed down.
	Frames, StarvedFrames int64
	// The states that History.Restore and Snapshots.Add have refused: for being more than
	// Options.MaxRollback old, and for a tick that the host cannot have reached.
	SnapshotsTooOld, SnapshotsTooNew int64
	// ReplayedTicks counts each tick every time that it is predicted again.
	ReplayedTicks int64

	// The rest needs History.Compare. Of the predictions that were Compared with the host's state, Mispredicted
	// differed. For MispredictedWithoutInput the host had to guess an input. The others are other
	// players' doing, or a step that differs from the host's tick.
	Compared, Mispredicted, MispredictedWithoutInput int64
	// MeanError and WorstError are the sizes of the mispredictions.
	MeanError, WorstError float64
}

// Stats returns a client's diagnostics. A host has each player's in [Inputs.Stats].
func (l *Loop) Stats() Stats { return l.tally.Stats }

// A tickSpan is the ticks from first to last.
type tickSpan struct{ first, last netclock.Tick }

func (s tickSpan) has(tick netclock.Tick) bool { return s.first <= tick && tick <= s.last }

// A tally keeps a loop's Stats, and gives each of its warnings once.
type tally struct {
	Stats
	logger *slog.Logger
	warned []warning

	refusedInRow int
	// A report of a guessed input can come before the snapshot that it spoiled, or after.
	guessed     recent[netclock.Tick]
	unexplained recent[tickSpan]
}

// recent holds the last 32 values.
type recent[T any] struct {
	values [32]T
	count  int
}

func (r *recent[T]) add(value T) {
	r.values[r.count%len(r.values)] = value
	r.count++
}

func (r *recent[T]) all() []T { return r.values[:min(r.count, len(r.values))] }

func (t *tally) restart() { t.guessed.count, t.unexplained.count = 0, 0 }

func (t *tally) countFrame(starved bool) {
	t.Frames++
	if starved {
		t.StarvedFrames++
	}
}

// countSnapshot takes a verdict on one. Just after a restart, some of the match before are to be expected.
func (t *tally) countSnapshot(v verdict, justRestarted bool) {
	const patience = 100
	switch v {
	case tooOld:
		t.SnapshotsTooOld++
	case tooNew:
		t.SnapshotsTooNew++
	default:
		t.refusedInRow = 0
		return
	}
	t.refusedInRow++
	if t.refusedInRow >= patience && !justRestarted {
		t.warn(warnRefused)
	}
}

// countComparison takes the error of a prediction that spanned some ticks.
func (t *tally) countComparison(size float64, ticks tickSpan) {
	t.Compared++
	if size == 0 {
		return
	}
	t.Mispredicted++
	t.MeanError += (size - t.MeanError) / float64(t.Mispredicted)
	t.WorstError = max(t.WorstError, size)
	if slices.ContainsFunc(t.guessed.all(), ticks.has) {
		t.MispredictedWithoutInput++
	} else {
		t.unexplained.add(ticks)
	}
}

// noteGuess takes a tick that the host ran without our input.
func (t *tally) noteGuess(tick netclock.Tick) {
	t.guessed.add(tick)
	spans := t.unexplained.all()
	if i := slices.IndexFunc(spans, func(s tickSpan) bool { return s.has(tick) }); i >= 0 {
		t.MispredictedWithoutInput++
		spans[i] = tickSpan{first: 1}
	}
}

// A warning is a mistake of the game's that the loop can see.
type warning string

const (
	warnSetInPartialStep warning = "History.Set was called in a partial step, which the next frame must undo; call it only if !s.Partial"
	warnReadsAhead       warning = "Snapshots.Between is read ahead of the interpolated timeline, so the others will stutter; " +
		"draw at Frame.Interpolated, and give the hook the loop in ebitenhook.Options.Prediction"
	warnRefused      warning = "every snapshot is refused; each needs the host's tick, at the host's rate, and must be under Options.MaxRollback old"
	warnFromOnClient warning = "Inputs.From has no other player's input on a client; call it under clock.IsHost()"
	warnNoReports    warning = "the host does not report on inputs; it needs a Loop and Inputs too"
	warnLeadAtLimit  warning = "inputs take longer than half of Options.MaxRollback to reach the host, and come too late"
	warnBadRepeat    warning = "the input's Repeat method is ignored, since it must take nothing and return the input's own type"
)

func (t *tally) warn(w warning) {
	if !slices.Contains(t.warned, w) {
		t.warned = append(t.warned, w)
		t.logger.Warn("predict: " + string(w))
	}
}
