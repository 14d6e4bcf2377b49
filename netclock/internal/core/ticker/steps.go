package ticker

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

// maxEarly is how many ticks ahead of its time PlanCount may run a tick.
const maxEarly = 2

// A Step is one call of the game's simulation. netclock.Step explains the fields.
type Step struct {
	Tick               int64
	Batch              int
	FirstTime, CatchUp bool
}

// NewFrame begins a new count against Config.MaxTicksPerFrame.
func (t *Ticker) NewFrame() { t.steps = 0 }

// Plan chooses the ticks that are due.
func (t *Ticker) Plan() {
	t.early = 0
	t.planUpTo(t.due)
}

func (t *Ticker) planUpTo(last int64) {
	t.lastPlanned = last
	if last >= t.next { // spares an idle frame the work
		t.maxSteps = int(math.Ceil(float64(t.config.MaxTicksPerFrame) * t.backlogScale()))
	}
}

// backlogScale returns how much faster than usual the owed ticks have fallen due, and at least 1.
func (t *Ticker) backlogScale() float64 {
	oldest, _ := t.view.Timeline.Reaches(t.view.Rate.Duration(t.next))
	return max(t.view.Timeline.FastestBetween(oldest, t.hostTime), 1)
}

// PlanCount chooses a number of ticks, due or not.
func (t *Ticker) PlanCount(count int) {
	t.early = maxEarly * t.view.Rate.TickLength()
	t.planUpTo(t.next - 1 + min(int64(count), t.lastAllowed()-t.next+1))
}

// lastAllowed returns the last tick that may run early. It is never past a pause.
func (t *Ticker) lastAllowed() int64 {
	return t.view.Rate.Ticks(t.view.Timeline.At(t.hostTime + t.early))
}

// Revise takes a timeline that a host has changed during the frame. No step runs past its pause or its end.
func (t *Ticker) Revise(line *timeline.Timeline) {
	if line.Match != t.view.Timeline.Match || !line.Running {
		t.lastPlanned = 0
		return
	}
	t.view.Timeline = line
	t.floor = 0
	t.setTime()
	t.lastPlanned = min(t.lastPlanned, t.lastAllowed())
}

// HasStep reports whether NextStep may be called.
func (t *Ticker) HasStep() bool {
	return t.next <= t.lastPlanned && t.steps < t.maxSteps
}

// NextStep moves on by one step. The sizes of a frame's steps differ by at most one, and the larger come first.
func (t *Ticker) NextStep() Step {
	owed, stepsLeft := t.lastPlanned-t.next+1, int64(t.maxSteps-t.steps)
	batch := min((owed+stepsLeft-1)/stepsLeft, int64(t.config.MaxBatch))
	t.steps++
	t.next += batch
	t.localTick += batch
	t.tick = t.next - 1
	at := t.view.Rate.Duration(t.tick)
	step := Step{Tick: t.tick, Batch: int(batch), FirstTime: at > t.newest, CatchUp: batch > 1 || t.HasStep()}
	t.newest = max(t.newest, at)
	return step
}
