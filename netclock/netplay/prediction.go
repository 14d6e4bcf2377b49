package netplay

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/statesync"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A prediction is package predict on one clock, as snapshots use it. It serves every Start.
type prediction[W, I any] struct {
	clock           *netclock.Clock
	loop            *predict.Loop
	inputs          *predict.Inputs[turn.Input[I]]
	timelines       statesync.Timelines[W, I]
	follower        *stateFollower[W, I] // from a client's Start to its Stop
	plays, seesPast bool
}

func newPrediction[W, I any](clock *netclock.Clock, rules *checkedRules[W, I], options *Options, plays bool) (p *prediction[W, I], err error) {
	p = &prediction[W, I]{clock: clock, plays: plays, seesPast: !rules.inMode(Snapshots).isOneWorld()}
	if p.loop, err = predict.New(clock, &predict.Options{InputDelay: options.InputDelay}); err != nil {
		return nil, err
	}
	p.timelines = statesync.Timelines[W, I]{
		Own: p.ownAction, Replay: p.loop.Restore,
		NewHistory:   func() statesync.History[W, I] { return predict.NewHistory[*statesync.Frame[W, I]](p.loop, nil) },
		NewSnapshots: func() statesync.Snapshots[W] { return newSnapshots(p.loop, rules.Blend) },
	}
	p.loop.OnStep(p.step)
	p.loop.OnRestart(p.restart)
	return p, p.use(rules.Mode == Snapshots)
}

// use lets it idle in the other modes. It is there in those too, since a client may have to follow its host into snapshots.
func (p *prediction[W, I]) use(isInUse bool) (err error) {
	if p.loop.SetIdle(!isInUse); !isInUse || p.inputs != nil {
		return nil
	}
	var read func(consume bool) turn.Input[I]
	if p.plays {
		read = p.read
	}
	p.inputs, err = predict.NewInputs(p.loop, read)
	return err
}

func newSnapshots[W any](loop *predict.Loop, blend func(W, W, float64) W) *predict.Snapshots[statesync.Shot[W]] {
	type shot = statesync.Shot[W]
	snapshots := predict.NewSnapshots[shot](loop)
	if blend == nil {
		return snapshots
	}
	var pair [2]W
	snapshots.Smooth(predict.Motion[shot]{
		Blend: func(from, to shot, factor float64) shot { return shot{Value: blend(from.Value, to.Value, factor)} },
		// Blending at 0 gives the things of b in the places of a, so the two line up, and differ only in what moves.
		Distance: func(a, b shot) float64 {
			pair = [2]W{blend(a.Value, b.Value, 0), b.Value}
			return predict.Distance(&pair[0], &pair[1])
		},
	})
	return snapshots
}

func (p *prediction[W, I]) actionFrom(peer netclock.PeerID, tick netclock.Tick) turn.Action[I] {
	return p.action(p.inputs.From(peer, tick), tick)
}

func (p *prediction[W, I]) ownAction(tick netclock.Tick) turn.Action[I] {
	return p.action(p.inputs.Own(tick), tick)
}

func (p *prediction[W, I]) action(in predict.Input[turn.Input[I]], tick netclock.Tick) turn.Action[I] {
	a := turn.Action[I]{Input: in.Value, Missing: in.Missing}
	if rate := p.clock.Rate(); !in.Missing {
		a.LateBy = rate.Ticks(in.Age + rate.TickLength()/2)
	}
	if !in.Missing && p.seesPast {
		a.ViewAge = max(int64(tick-in.View.Tick)*turn.ViewSteps+int64(math.Round((1-in.View.Fraction)*turn.ViewSteps)), 0)
	}
	return a
}

// read never has the game peek, so that its function may take a press.
func (p *prediction[W, I]) read(consume bool) (in turn.Input[I]) {
	f := p.follower
	switch {
	case f == nil:
		return in
	case !consume:
		return f.lastInput.Repeat()
	}
	f.do(func(match.Now) (err error) {
		in, err = f.readInput()
		return err
	})
	f.lastInput = in
	f.match.NoteInput(wire.Moment{Match: p.clock.Match(), Tick: p.inputs.Newest() + 1}, in.HasTap())
	return in
}

func (p *prediction[W, I]) step(s predict.Timing) {
	if f := p.follower; f != nil {
		f.do(func(now match.Now) error { return f.Step(s.From, s.Tick, s.Partial, now) })
	}
}

func (p *prediction[W, I]) restart() {
	if p.follower != nil {
		p.follower.RestartPicture()
	}
}

// follow has the loop drive a new follower, through a client's do.
func (p *prediction[W, I]) follow(m *match.Client, rules *match.Rules[W, I], readInput func() (turn.Input[I], error), do func(func(match.Now) error)) follower[W, I] {
	p.follower = &stateFollower[W, I]{
		Client: statesync.NewClient(m, rules, p.timelines), match: m, clock: p.clock, loop: p.loop,
		readInput: readInput, do: do, detach: func() { p.follower = nil },
	}
	return p.follower
}

// A stateFollower is the follower of snapshots.
type stateFollower[W, I any] struct {
	*statesync.Client[W, I]
	match     *match.Client
	clock     *netclock.Clock
	loop      *predict.Loop
	readInput func() (turn.Input[I], error)
	do        func(func(match.Now) error)
	detach    func()
	lastInput turn.Input[I]
}

func (f *stateFollower[W, I]) frame(now match.Now) error {
	predicted, interpolated := f.loop.Times()
	f.Frame(f.clock.Rate().Position(predicted), f.clock.Rate().Position(interpolated), now)
	return nil
}

// endMatch does nothing: the last snapshot says so too, and may come before or after.
func (f *stateFollower[W, I]) endMatch()          {}
func (f *stateFollower[W, I]) Move()              {}
func (f *stateFollower[W, I]) stop(bool)          { f.detach() }
func (f *stateFollower[W, I]) waiting() wire.Seat { return wire.Nobody }

func (f *stateFollower[W, I]) stats() match.Stats {
	s, loop := f.match.Stats, f.loop.Stats()
	s.Frames, s.StarvedFrames, s.ReplayedTicks, s.InputDelay = loop.Frames, loop.StarvedFrames, loop.ReplayedTicks, f.loop.Options().InputDelay
	return s
}
