// Package budget keeps a client from running fast, on a host that steps each
// client by that client's own input frames.
//
// The host's clock grants time, and a frame runs only if its duration fits what
// remains. Frames may have gaps; time has none.
package budget

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// Errors for what a client sends, and for a call out of turn. Test for them with [errors.Is].
var (
	ErrFrame    = errors.New("budget: frame out of range")
	ErrDuration = errors.New("budget: duration out of range")
)

// maxFrame and maxTime are the furthest that a caller can move a budget. They leave room to go on without overflow.
const (
	maxFrame FrameNumber   = 1 << 62
	maxTime  time.Duration = 1 << 62
)

// A FrameNumber counts a client's frames from 0.
type FrameNumber int64

// A Frame is one of a client's steps.
type Frame[T any] struct {
	Number   FrameNumber
	Duration time.Duration
	Input    T
}

type slot[T any] struct {
	Frame[T]
	arrived bool
	start   time.Duration // the processed time before it
}

// A Budget is one client's account of frames and time, in constant memory. It is for one goroutine.
type Budget[T any] struct {
	options Options
	slots   []slot[T]

	pending, highest, ceiling FrameNumber
	allowed, processed        time.Duration
	// The furthest that pending and processed have been, which a rollback does not undo.
	reached FrameNumber
	spent   time.Duration
	waited  time.Duration // granted since a frame last ran

	givenUp  int64
	updating bool
}

// New returns a budget at frame 0 with no time, or a netclock.ErrConfig that names an option out of range.
func New[T any](options *Options) (*Budget[T], error) {
	filled, err := options.filled()
	if err != nil {
		return nil, err
	}
	b := &Budget[T]{options: filled, slots: make([]slot[T], 2*filled.Window+1), highest: -1, ceiling: math.MaxInt64}
	b.stamp()
	return b, nil
}

// slot returns a frame's place in the ring, and clears it first if it held another frame.
func (b *Budget[T]) slot(n FrameNumber) *slot[T] {
	s := &b.slots[n%FrameNumber(len(b.slots))]
	if s.Number != n {
		*s = slot[T]{Frame: Frame[T]{Number: n}}
	}
	return s
}

// stamp records the processed time as that of the pending frame.
func (b *Budget[T]) stamp() {
	s := b.slot(b.pending)
	s.start = b.processed
	b.reached, b.spent = max(b.reached, b.pending), max(b.spent, b.processed)
}

// Grant allows d more time: in OnTick, s.Delta. What exceeds Options.MaxBank is dropped.
func (b *Budget[T]) Grant(d time.Duration) {
	d = min(max(d, 0), b.options.MaxBank)
	b.allowed, b.waited = min(b.allowed+d, b.spent+b.options.MaxBank), b.waited+d
}

// Add takes a frame from the client. One that it has had before is ignored, so a client can
// resend all from PendingFrame on. It fails with ErrFrame or ErrDuration, and stores nothing.
func (b *Budget[T]) Add(f Frame[T]) error {
	if last := b.reached + FrameNumber(b.options.Window) - 1; f.Number < 0 || f.Number > last {
		return fmt.Errorf("%w: %d, want 0 to %d", ErrFrame, f.Number, last)
	}
	if f.Duration < b.options.MinFrame || f.Duration > b.options.MaxFrame {
		return fmt.Errorf("%w: %v, want %v to %v", ErrDuration, f.Duration, b.options.MinFrame, b.options.MaxFrame)
	}
	if f.Number >= b.reached && !b.slot(f.Number).arrived {
		s := b.slot(f.Number)
		s.Frame, s.arrived, b.highest = f, true, max(b.highest, f.Number)
	}
	return nil
}

// Run calls step for each frame that may run now, in order. In step, the budget
// stands after that frame; step may call any method but Run.
func (b *Budget[T]) Run(step func(Frame[T])) {
	if b.updating {
		panic("budget: Run called from a step")
	}
	b.updating = true
	defer func() { b.updating = false }()
	for b.pending <= b.MaxAllowedFrame() {
		s := *b.slot(b.pending)
		switch {
		case s.arrived && s.Duration <= b.Remaining():
			b.pending, b.processed, b.waited = b.pending+1, b.processed+s.Duration, 0
			b.stamp()
			step(s.Frame)
		case !s.arrived && b.pending < b.reached: // given up before the rollback
			b.pending++
			b.stamp()
		case !s.arrived && b.waited >= b.options.MaxWait:
			b.pending++
			b.givenUp++
			b.stamp()
		default:
			return
		}
	}
}

// PendingFrame returns the next frame to run. Send it to the client as the acknowledgement.
func (b *Budget[T]) PendingFrame() FrameNumber { return b.pending }

// MaxAllowedFrame returns the highest frame that may run: the highest that has
// arrived, unless SetMaxAllowedFrame holds it lower. It is -1 at first.
func (b *Budget[T]) MaxAllowedFrame() FrameNumber { return min(b.highest, b.ceiling) }

// SetMaxAllowedFrame holds back the frames after n, until it is called again.
func (b *Budget[T]) SetMaxAllowedFrame(n FrameNumber) { b.ceiling = n }

// Allowed returns all the time granted, less what could not be banked.
func (b *Budget[T]) Allowed() time.Duration { return b.allowed }

// Processed returns the simulation time: the sum of the frames that have run.
func (b *Budget[T]) Processed() time.Duration { return b.processed }

// Remaining returns Allowed less Processed.
func (b *Budget[T]) Remaining() time.Duration { return b.allowed - b.processed }

// Updating reports whether Run is in progress.
func (b *Budget[T]) Updating() bool { return b.updating }

// GivenUp returns the number of frames that never came in time.
func (b *Budget[T]) GivenUp() int64 { return b.givenUp }

// TimeAt returns the simulation time at which a frame began. It is false for a
// frame after the pending one, or more than Options.Window before the furthest.
func (b *Budget[T]) TimeAt(n FrameNumber) (time.Duration, bool) {
	if n < b.oldest() || n > b.pending {
		return 0, false
	}
	return b.slot(n).start, true
}

func (b *Budget[T]) oldest() FrameNumber { return max(b.reached-FrameNumber(b.options.Window), 0) }

// IncrementProcessed charges d for the pending frame and moves on, for a frame that the host
// has stepped by itself. It fails with ErrDuration if d is negative or more than remains.
func (b *Budget[T]) IncrementProcessed(d time.Duration) error {
	if d < 0 || d > b.Remaining() {
		return fmt.Errorf("%w: %v, want 0 to %v", ErrDuration, d, b.Remaining())
	}
	b.pending, b.processed, b.waited = b.pending+1, b.processed+d, 0
	b.stamp()
	return nil
}

// IncrementProcessedAt is IncrementProcessed for frame n, which may be any distance after the
// pending one. The frames before n are skipped: they take no time, and GivenUp does not count them.
// A later rollback replays only those of them that had run before.
//
// It fails with ErrFrame if n is before the pending frame or over 1<<62, and with ErrDuration
// as IncrementProcessed does. A failure changes nothing.
func (b *Budget[T]) IncrementProcessedAt(d time.Duration, n FrameNumber) error {
	if n < b.pending || n > maxFrame {
		return fmt.Errorf("%w: %d, want %d to %d", ErrFrame, n, b.pending, maxFrame)
	}
	if d < 0 || d > b.Remaining() {
		return fmt.Errorf("%w: %v, want 0 to %v", ErrDuration, d, b.Remaining())
	}
	b.skipTo(n)
	return b.IncrementProcessed(d)
}

// skipTo makes a later frame the pending one. It visits only the frames that TimeAt can still be asked about.
func (b *Budget[T]) skipTo(n FrameNumber) {
	for skipped := max(b.pending, n-FrameNumber(b.options.Window)); skipped < n; skipped++ {
		s := b.slot(skipped)
		if skipped >= b.reached { // it has never run, so a rollback must not run it either
			*s = slot[T]{Frame: Frame[T]{Number: skipped}}
		}
		s.start = b.processed
	}
	b.pending = n
	b.waited = 0
	b.stamp()
}

// SetProcessed rolls back: frame n is pending again, at simulation time t, which is usually
// TimeAt(n). It fails with ErrFrame where TimeAt is false, and with ErrDuration if t is
// negative or past Allowed.
func (b *Budget[T]) SetProcessed(t time.Duration, n FrameNumber) error {
	if _, ok := b.TimeAt(n); !ok {
		return fmt.Errorf("%w: %d, want %d to %d", ErrFrame, n, b.oldest(), b.pending)
	}
	if t < 0 || t > b.allowed {
		return fmt.Errorf("%w: %v, want 0 to %v", ErrDuration, t, b.allowed)
	}
	b.pending, b.processed = n, t
	b.stamp()
	return nil
}

// MoveProcessed is SetProcessed in either direction: frame n is pending, at simulation time t.
// Use it to take up a client's account from a saved game or another host. Going forward, it skips
// frames as IncrementProcessedAt does. A t past Allowed raises Allowed to t, so never take t from a client.
//
// It fails with ErrFrame if n is too far back for TimeAt or over 1<<62, and with ErrDuration if t is
// negative or over 1<<62 ns. A failure changes nothing.
func (b *Budget[T]) MoveProcessed(t time.Duration, n FrameNumber) error {
	if n < b.oldest() || n > maxFrame {
		return fmt.Errorf("%w: %d, want %d to %d", ErrFrame, n, b.oldest(), maxFrame)
	}
	if t < 0 || t > maxTime {
		return fmt.Errorf("%w: %v, want 0 to %v", ErrDuration, t, maxTime)
	}
	if n > b.pending {
		b.skipTo(n)
	}
	b.allowed = max(b.allowed, t)
	return b.SetProcessed(t, n)
}
