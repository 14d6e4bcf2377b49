// Package predict gives a client two timelines beside the shared clock. The predicted one
// runs ahead, so that the input for a tick reaches the host just in time. The interpolated
// one runs behind, so that there is always a snapshot to draw.
//
// A [Loop] steps the game through the predicted timeline. [Inputs], [History] and
// [Snapshots] are the usual pieces around it. The game keeps its own state and encoding.
//
// All of the package belongs to the game's goroutine. It reads the clock and never steers it.
package predict

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/event"
)

// A Loop runs a client's prediction, at the end of each Advance of its clock.
// On a host it runs no steps, and both timelines are the tick. It belongs to the game's goroutine.
type Loop struct {
	clock   *netclock.Clock
	options Options
	now     func() time.Time

	onStep    event.List[Timing]
	onRestart event.Signal
	inputs    inputHooks                                       // nil without Inputs
	agendas   [2]event.Agenda[netclock.MatchID, netclock.Tick] // by Timeline

	rate    netclock.Rate // as of the last restart
	timing  Timing
	stepper stepper
	pacer   pacer
	started bool // the timelines have a position
	// ahead and behind are the two timelines as of the last frame.
	ahead, behind time.Duration
	lastFrame     time.Time
}

// inputHooks is what the loop needs of Inputs, whatever their type.
type inputHooks interface {
	// exchange reads and sends the inputs that are due on a client, and sends the reports on a host.
	exchange(now time.Time, timing Timing)
	alike(a, b netclock.Tick) bool
	restart()
	// resend repeats the inputs that are still to run, for a host that may not have them.
	resend()
}

// New returns the loop of a clock, or a netclock.ErrConfig that names an option out of range.
// Make it before the clock's first Advance; it serves every Start from then on.
func New(clock *netclock.Clock, options *Options) (*Loop, error) {
	filled, err := options.filled()
	if err != nil {
		return nil, err
	}
	l := &Loop{clock: clock, options: filled, now: clock.Config().Now}
	l.pacer.options = &l.options
	clock.OnSynced(l.synced)
	clock.OnMatchStarted(func(start netclock.MatchStart) {
		l.stepper = stepper{}
		l.agendas[Predicted].Begin(start.Match)
		l.agendas[Interpolated].Begin(start.Match)
		l.restart()
	})
	clock.OnJump(func(netclock.Jump) {
		if !l.clock.IsHost() {
			l.restart()
		}
	})
	clock.OnBeforeTick(func(s netclock.Step) {
		if l.clock.IsHost() {
			l.takeOver()
			l.timing = Timing{Position: whole(s.Tick), Interpolated: whole(s.Tick), Batch: s.Batch, CatchUp: s.CatchUp}
			for timeline := range l.agendas {
				l.agendas[timeline].Run(clock.Match, s.Tick-netclock.Tick(s.Batch)+1, s.Tick)
			}
		}
	})
	clock.OnAdvance(l.frame)
	return l, nil
}

// Options returns the loop's settings, with the defaults filled in.
func (l *Loop) Options() Options { return l.options }

// OnStep adds a handler for each step: the replay, the new ticks and the partial tick.
// It should start from the game's state at the end of s.From.
func (l *Loop) OnStep(handler func(s Timing)) (remove func()) {
	if handler == nil {
		panic("predict: nil handler")
	}
	return l.onStep.Add(func(s Timing) {
		if l.predicting() {
			handler(s)
		}
	})
}

// OnRestart adds a handler for when the timelines break: at a new match, and at a client's jump.
// The next step may then be from a tick that was never predicted.
func (l *Loop) OnRestart(handler func()) (remove func()) { return l.onRestart.Add(handler) }

// Timing returns where both timelines stand: in a step, what its handlers get.
func (l *Loop) Timing() Timing {
	if !l.clock.InMatch() {
		return Timing{}
	}
	return l.timing
}

// Restore says that a snapshot has set the state at the end of a tick. The next frame
// replays from the oldest such tick. [History.Restore] calls it for you.
//
// It returns false, and prediction goes on as it was, for a tick more than
// Options.MaxRollback from the predicted one, on a host, and before the first frame.
func (l *Loop) Restore(tick netclock.Tick) bool {
	if !l.plausible(tick) {
		return false
	}
	l.stepper.restore(tick)
	return true
}

func (l *Loop) plausible(tick netclock.Tick) bool {
	return l.started && l.clock.InMatch() && l.stepper.full-l.depth() <= tick && tick <= l.stepper.full+l.depth()
}

func (l *Loop) acceptSnapshot(tick netclock.Tick) bool {
	if l.clock.IsHost() {
		return true
	}
	if !l.plausible(tick) || tick > l.stepper.full+l.depth()/4 {
		return false
	}
	l.pacer.noteSnapshot(tick)
	return true
}

// attachInputs has the loop drive its Inputs, and returns the pacer that they report to.
func (l *Loop) attachInputs(inputs inputHooks) *pacer {
	l.inputs = inputs
	return &l.pacer
}

// Times returns both timelines in simulation time, unrounded, as of the last Advance.
func (l *Loop) Times() (predicted, interpolated time.Duration) {
	if !l.started || !l.clock.InMatch() {
		return l.clock.Time(), l.clock.Time()
	}
	return l.ahead, l.behind
}

// TimesIn is Times for d of real time from this instant, as [netclock.Clock.TimeIn] is.
func (l *Loop) TimesIn(d time.Duration) (predicted, interpolated time.Duration) {
	if !l.started || !l.clock.InMatch() {
		return l.clock.TimeIn(d), l.clock.TimeIn(d)
	}
	elapsed := l.now().Sub(l.lastFrame) + d
	predicted = l.clock.TimeIn(d + l.pacer.lead.in(elapsed))
	// Rounding can take the predicted tick back a little, and the interpolated one must stay below it.
	apart := time.Duration((1 + 2*rounding) * float64(l.clock.Rate().TickLength()))
	// Transit takes real time and the gap between snapshots simulation time. The longer covers both at any scale.
	delay := l.pacer.delay.in(elapsed)
	return predicted, min(l.clock.TimeIn(d-delay), l.clock.TimeIn(d)-delay, predicted-apart)
}

func (l *Loop) depth() netclock.Tick { return l.options.depth(l.clock.Rate()) }

// predicting is false once a handler has called Stop, or has made the clock a host.
func (l *Loop) predicting() bool { return l.clock.InMatch() && !l.clock.IsHost() }

func (l *Loop) synced() {
	l.pacer.forget()
	if l.inputs != nil {
		l.inputs.resend()
	}
}

func (l *Loop) restart() {
	if rate := l.clock.Rate(); rate != l.rate { // the ticks have new numbers
		l.rate, l.stepper = rate, stepper{}
	}
	if l.inputs != nil {
		l.inputs.restart()
	}
	l.restartTimelines(Timing{})
}

func (l *Loop) restartTimelines(timing Timing) {
	l.started, l.timing, l.pacer.hasSnapshot = false, timing, false
	l.onRestart.Emit(new(bool))
}

// takeOver ends the prediction of a client that has become the host. The inputs that it has read stay.
func (l *Loop) takeOver() {
	if l.started {
		tick := whole(l.clock.Tick())
		l.restartTimelines(Timing{Position: tick, Interpolated: tick, Batch: 1})
	}
}

func (l *Loop) frame() {
	if l.predicting() {
		l.predict()
	}
	if l.clock.InMatch() && l.clock.IsHost() {
		l.takeOver()
		if l.inputs != nil {
			l.inputs.exchange(l.now(), l.timing)
		}
	}
}

func (l *Loop) predict() {
	if ahead, _ := l.TimesIn(0); l.started && ahead < l.ahead-l.clock.Rate().TickLength()/2 {
		l.restart() // news of a pause came too late for this timeline, if not for the clock
	}
	now, fresh, seen := l.now(), !l.started, lastFull(l.timing.Interpolated)
	l.pacer.frame(l.clock, now.Sub(l.lastFrame), fresh)
	l.lastFrame, l.started = now, true
	if fresh {
		l.ahead, l.behind = math.MinInt64, math.MinInt64
	}
	ahead, behind := l.TimesIn(0)
	l.ahead, l.behind = max(l.ahead, ahead), max(l.behind, behind)

	rate := l.clock.Rate()
	position := rounded(rate.Position(l.ahead))
	full := lastFull(position)
	if fresh || full-l.stepper.full > l.depth() {
		l.stepper.begin(full)
	}
	l.timing = Timing{
		Position: position, Interpolated: rate.Position(l.behind), Lead: l.pacer.lead.value, Delay: l.pacer.delay.value,
		Partial: position.Fraction < 1, Batch: int(max(full-l.stepper.full, 1)),
	}
	if l.inputs != nil {
		l.inputs.exchange(now, l.timing)
	}
	l.runSteps()
	reached := lastFull(l.timing.Interpolated)
	if fresh {
		seen = reached - 1
	}
	l.agendas[Interpolated].Run(l.clock.Match, min(seen+1, reached), reached)
}

func (l *Loop) runSteps() {
	between, target := l.timing, l.timing.Position
	if l.options.NoPartialTicks {
		target = whole(lastFull(target))
	}
	for step := range l.stepper.steps(target, l.options.MaxBatch, l.inputs) {
		if !l.predicting() {
			break
		}
		size := step.Float() - float64(step.From)
		step.Delta = time.Duration(size * float64(l.clock.Rate().TickLength()))
		step.Physics = netclock.PhysicsFactor(size) * l.clock.Physics()
		step.Interpolated, step.Lead, step.Delay = between.Interpolated, between.Lead, between.Delay
		l.timing, between.Index = step, step.Index
		if !step.Partial {
			l.agendas[Predicted].Run(l.clock.Match, step.From+1, step.Tick)
		}
		l.onStep.Emit(new(bool), step)
	}
	l.timing = between
}
