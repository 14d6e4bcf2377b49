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
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/event"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
)

// A Loop runs a client's prediction, at the end of each Advance of its clock.
// On a host it runs no steps, and both timelines are the tick. It belongs to the game's goroutine.
type Loop struct {
	clock   *netclock.Clock
	options Options
	now     func() time.Duration // local time

	onStep    event.List[Timing]
	onRestart event.Signal
	inputs    inputHooks                                       // nil without Inputs
	agendas   [2]event.Agenda[netclock.MatchID, netclock.Tick] // by Timeline

	timing    Timing
	timelines timelines
	stepper   stepper
	pacer     pacer
	window    window
	view      view
	tally     tally
	rate      netclock.Rate // as of the last restart
	isIdle    bool
}

// inputHooks is what the loop needs of Inputs, whatever their type.
type inputHooks interface {
	restart(newMatch bool)
	// send reads and sends a client's inputs up to a tick.
	send(now time.Duration, newest netclock.Tick)
	// resend repeats the inputs that are still to run, for a host that may not have them.
	resend()
	// report tells a host's clients how their inputs fared.
	report()
	alike(a, b netclock.Tick) bool
}

// New returns the loop of a clock, or a netclock.ErrConfig that names an option out of range.
// Make it before the clock's first Advance; it serves every Start from then on.
func New(clock *netclock.Clock, options *Options) (*Loop, error) {
	filled, err := options.filled()
	if err != nil {
		return nil, err
	}
	config := clock.Config()
	epoch := config.Now()
	now := func() time.Duration { return config.Now().Sub(epoch) }
	l := &Loop{clock: clock, options: filled, now: now}
	l.tally.logger = config.Logger
	l.pacer = pacer{clock: clock, options: &l.options, tally: &l.tally}
	l.timelines = timelines{clock: clock, options: &l.options, maxSpeed: min(config.MaxStretch-1, 0.25), lastScale: 1}
	l.window = window{clock: clock, options: &l.options, now: now}
	l.window.measure()

	clock.OnMatchStarted(l.startMatch)
	clock.OnMatchEnded(l.endMatch)
	clock.OnStop(l.stop)
	clock.OnSynced(func() {
		if l.inputs != nil {
			l.inputs.resend()
		}
	})
	clock.OnJump(func(netclock.Jump) {
		if !clock.IsHost() {
			l.restart(clock.Rate() != l.rate) // another rate renumbers the ticks, as a new match does
		}
	})
	clock.OnBeforeTick(l.hostTick)
	clock.OnAdvance(l.frame)
	return l, nil
}

// Options returns the loop's settings, with the defaults filled in.
func (l *Loop) Options() Options { return l.options }

// SetInputDelay changes Options.InputDelay, at any time and with no input lost or doubled. A client's
// predicted timeline runs up to 8% slow or fast until it has made the change. It fails with netclock.ErrConfig.
func (l *Loop) SetInputDelay(ticks int) error {
	err := setting.Check(netclock.ErrConfig, "InputDelay", ticks, 0, maxInputDelay)
	if err == nil {
		l.options.InputDelay = ticks
	}
	return err
}

// SetIdle stops the loop, or lets it begin again. While it is idle, it runs no step, and reads and sends no input.
func (l *Loop) SetIdle(isIdle bool) {
	if l.isIdle != isIdle {
		l.isIdle = isIdle
		if l.clock.InMatch() {
			l.restart(false)
		}
	}
}

// SetView says what the player sees of the interpolated timeline, for [Input.View]. ebitenhook calls
// it for you. A game that never does is taken to draw the Timing of each frame.
func (l *Loop) SetView(drawn netclock.Position) { l.view = view{drawn, true} }

// A view is the position of the interpolated timeline that is on the screen.
type view struct {
	netclock.Position
	given bool // by SetView
}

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

// OnRestart adds a handler for when the timelines break: at a new match, at a client's jump, and when
// a client becomes the host. The next step may then be from a tick that was never predicted.
func (l *Loop) OnRestart(handler func()) (remove func()) { return l.onRestart.Add(handler) }

// Timing returns where both timelines stand: in a step, what its handlers get.
// After a match, a client's has only Interpolated, which plays on to the match's end.
func (l *Loop) Timing() Timing { return l.timing }

// Restore says that a snapshot has set the state at the end of a tick. The next frame
// replays from the oldest such tick. [History.Restore] does it for you.
//
// It returns false, and prediction goes on as it was, for a tick more than
// Options.MaxRollback from the predicted one, on a host, and before the first frame.
func (l *Loop) Restore(tick netclock.Tick) bool {
	full, depth := l.stepper.full, l.window.depth
	if !l.timelines.started || !l.predicting() || tick < full-depth || tick > full+depth {
		return false
	}
	// A step before this tick would overwrite the game's state, so those ticks get none.
	// A longer lead keeps that from happening again.
	l.pacer.stayAhead = l.pacer.stayAhead || tick > full
	l.stepper.restore(tick)
	l.stepper.markCorrected(tick)
	return true
}

// predicting is false once a handler has called Stop, or has made the clock a host.
func (l *Loop) predicting() bool { return l.clock.InMatch() && !l.clock.IsHost() && !l.isIdle }

func (l *Loop) startMatch(start netclock.MatchStart) {
	if l.timelines.ending {
		l.runInterpolated(l.timelines.endTime)
	}
	if l.clock.InMatch() { // a callback may have called Stop
		l.agendas[Predicted].Begin(start.Match)
		l.agendas[Interpolated].Begin(start.Match)
		l.window.match = start.Match
		l.restart(true)
	}
}

func (l *Loop) endMatch() {
	l.timing = Timing{Interpolated: l.timing.Interpolated}
	if l.clock.IsHost() || !l.timelines.started {
		l.timing, l.window.open = Timing{}, false
		return
	}
	l.timelines.end(l.now())
}

func (l *Loop) stop() {
	l.timing, l.tally.Stats = Timing{}, Stats{}
	l.timelines.restart()
	l.pacer.forget()
	l.window.stop()
}

func (l *Loop) restart(newMatch bool) {
	if newMatch {
		l.rate, l.stepper = l.clock.Rate(), stepper{}
	}
	l.window.restart(newMatch)
	l.timelines.origin = l.rate.Duration(l.window.lastMatch.origin)
	if l.inputs != nil {
		l.inputs.restart(newMatch)
	}
	l.restartTimelines(Timing{})
}

func (l *Loop) restartTimelines(timing Timing) {
	l.timing, l.view = timing, view{}
	l.timelines.restart()
	l.pacer.streams.restart(l.clock.Rate().Ticks(l.clock.Time()))
	l.onRestart.Emit(new(bool))
}

// takeOver ends the prediction of a client that has become the host. The inputs that it has read stay.
func (l *Loop) takeOver() {
	if l.timelines.started {
		tick := whole(l.clock.Tick())
		l.window.restart(false)
		l.restartTimelines(Timing{Position: tick, Interpolated: tick, Batch: 1})
	}
}

func (l *Loop) hostTick(s netclock.Step) {
	if !l.clock.IsHost() {
		return
	}
	l.takeOver()
	l.timing = Timing{Position: whole(s.Tick), Interpolated: whole(s.Tick), Batch: s.Batch, CatchUp: s.CatchUp}
	first := s.Tick - netclock.Tick(s.Batch) + 1
	if !l.view.given {
		l.view.Position = whole(first - 1) // Draw shows the world a tick late
	}
	if !l.view.given && l.timelines.hosting && l.timelines.gap.value > 0 {
		l.view.Position = l.clock.Rate().Position(l.timelines.interpolated)
	}
	for timeline := range l.agendas {
		l.agendas[timeline].Run(l.clock.Match, first, s.Tick)
	}
}

func (l *Loop) frame() {
	if l.isIdle {
		return
	}
	if l.predicting() {
		l.predict()
	}
	switch {
	case l.timelines.ending:
		l.runInterpolated(l.timelines.playOut(l.now()))
		l.window.open = l.timelines.ending && !l.timelines.reachedEnd()
	case l.clock.InMatch() && l.clock.IsHost():
		l.takeOver()
		l.window.measure()
		l.timelines.followAsHost(l.now(), l.pacer.streams.longestGap())
		if l.inputs != nil {
			l.inputs.report()
		}
	}
}

func (l *Loop) predict() {
	now, rate := l.now(), l.clock.Rate()
	if l.timelines.wentBack(now) { // news of a pause came too late for this timeline, if not for the clock
		l.restart(false)
		if !l.predicting() {
			return
		}
	}
	fresh, before := !l.timelines.started, l.timing.Interpolated
	l.timelines.advance(now, l.pacer.frame(now, fresh))
	position := rounded(rate.Position(l.timelines.predicted))
	interpolated := rate.Position(l.timelines.interpolated)
	full, newestInput := lastFull(position), lastFull(rounded(rate.Position(l.timelines.input)))
	if fresh {
		before = whole(lastFull(interpolated) - 1)
	}
	if fresh || full-l.stepper.full > l.window.depth {
		// The first tick with an input gets a step, unless the host has run it.
		l.stepper.begin(min(full, max(newestInput-1, rate.Ticks(l.clock.Time()))))
	}
	if !l.view.given {
		l.view.Position = rate.Position(l.timelines.lastInterpolated)
	}
	l.window.moveTo(full, interpolated)
	l.tally.countFrame(l.pacer.streams.starved(interpolated, rate.Ticks(carryFull)))

	l.timing = Timing{
		Position: position, Interpolated: interpolated, Lead: l.timelines.leadOfInputs(), Delay: l.timelines.delay.value,
		Partial: position.Fraction < 1, Batch: int(max(full-l.stepper.full, 1)),
	}
	if interpolated.Tick >= position.Tick {
		l.timing.Interpolated = whole(position.Tick - 1)
	}
	if l.inputs != nil {
		l.inputs.send(now, newestInput)
	}
	reached := lastFull(interpolated)
	l.agendas[Interpolated].Run(l.match, min(lastFull(before)+1, reached), reached)
	l.runSteps()
}

// match is the one whose callbacks may run: the clock's own is 0 once the host has ended it.
func (l *Loop) match() netclock.MatchID { return l.window.match }

// runInterpolated moves the interpolated timeline of a match that has ended.
func (l *Loop) runInterpolated(to time.Duration) {
	first := lastFull(l.timing.Interpolated) + 1
	l.timing = Timing{Interpolated: l.rate.Position(to)}
	reached := lastFull(l.timing.Interpolated)
	l.agendas[Interpolated].Run(l.match, min(first, reached), reached)
}

func (l *Loop) runSteps() {
	between, target, replayed := l.timing, l.timing.Position, l.stepper.full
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
		l.window.inPartialStep = step.Partial
		if step.Tick <= replayed {
			l.tally.ReplayedTicks += int64(step.Batch)
		}
		if !step.Partial {
			l.agendas[Predicted].Run(l.clock.Match, step.From+1, step.Tick)
		}
		l.onStep.Emit(new(bool), step)
	}
	l.window.inPartialStep = false
	l.stepper.dropStops(l.window.oldest())
	if l.timelines.started { // a handler may have called Stop
		l.timing = between
	}
}
