package netplay

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/snapshot"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

const (
	// A prediction is compared with the host's state this often, and after a mismatch this seldom. Each costs two encodings.
	compareGap, mismatchGap = 250 * time.Millisecond, 5 * time.Second
	// A state of up to smallState bytes is compared at every snapshot, so that a rare fault is seen too.
	smallState = 1024
)

// A frame is a client's state at one tick: the host's, or a prediction. It is never changed.
type frame[W, I any] struct {
	// The players of a snapshot have what is expected of their next inputs, and so do those of a prediction from it.
	state[W, I]
	basis    netclock.Tick // of the snapshot that it was predicted from, with no tick left out; or 0
	effects  []emitted
	lateTaps []lateTap[I] // still to be predicted
}

// A predictor is the follower that takes snapshots, and predicts its own player.
type predictor[W, I any] struct {
	*client[W, I]
	loop     *predict.Loop
	inputs   *predict.Inputs[input[I]]
	runner   *runner[W, I]
	receiver *snapshot.Receiver
	picture  *picture[W, I]

	history *predict.History[*frame[W, I]]
	newest  *frame[W, I] // from the host, in this match
	stamp   snapshot.Stamp
	early   *arrival // the newest of a match that the clock has yet to enter
	begun   begunTick[W, I]
	players []Player[I] // of the step that is running

	lastInput   input[I]
	predicted   []effect.Effect // of the ticks after newest
	nextCompare time.Time
}

type arrival struct {
	stamp snapshot.Stamp
	state *snapshot.State
}

// A begunTick is the one that is being drawn. Its input is known as it begins, so it is run whole, and once.
type begunTick[W, I any] struct {
	before, after *frame[W, I]
	input         string
	missing       bool
}

func newPrediction[I any](clock *netclock.Clock, options *Options, read func(bool) input[I]) (*predict.Loop, *predict.Inputs[input[I]], error) {
	loop, err := predict.New(clock, &predict.Options{InputDelay: options.InputDelay, CleanMatches: true, MaxLateness: maxLateness, LetGoAfter: guessLimit})
	if err != nil {
		return nil, nil, err
	}
	inputs, err := predict.NewInputs(loop, read)
	return loop, inputs, err
}

func newPredictor[W, I any](c *client[W, I]) (p *predictor[W, I], err error) {
	p = &predictor[W, I]{client: c}
	var read func(bool) input[I]
	if c.read != nil {
		read = p.readOrPeek
	}
	p.loop, p.inputs, err = newPrediction(c.clock, c.options, read)
	if err != nil {
		return nil, err
	}
	p.history = predict.NewHistory[*frame[W, I]](p.loop, nil)
	p.picture = newPicture(p)
	p.runner = newRunner(c.rules, c.options.Check, p.picture.seenAt)
	p.runner.context.wants = func(owner PlayerID, predictable bool) bool { return predictable && owner == c.me }
	p.loop.OnStep(p.step)
	c.clock.OnMatchStarted(p.startMatch)
	return p, nil
}

func (p *predictor[W, I]) stop() { p.newest, p.early, p.runner.match = nil, nil, 0 }

// readOrPeek never has the game peek, so that its function may take a press.
func (p *predictor[W, I]) readOrPeek(consume bool) input[I] {
	if !consume {
		return p.lastInput.Repeat()
	}
	p.lastInput = p.readInput()
	return p.lastInput
}

func (p *predictor[W, I]) welcome(bool) {
	conn := p.conn
	p.early = nil
	p.receiver = snapshot.NewReceiver(p.options.maxEncodedSize(), func(ack []byte) { _ = conn.Send(netclock.HostID, ack) })
}

func (p *predictor[W, I]) receive(kind wire.Kind, r *wire.Reader) error {
	switch kind {
	case wire.Snapshot:
		return p.receiveSnapshot(r)
	case wire.Effects:
		return p.receiveEffects(r)
	default:
		return nil
	}
}

func (p *predictor[W, I]) receiveSnapshot(r *wire.Reader) error {
	p.stats.StateBytes += int64(wire.HeadSize + len(r.Rest))
	stamp, state, err := p.receiver.Take(r)
	switch {
	case state == nil:
	case stamp.Match == p.runner.match:
		return p.use(arrival{stamp, state})
	case p.early == nil || stamp.After(p.early.stamp.Moment):
		p.early = &arrival{stamp, state}
	}
	return err
}

func (p *predictor[W, I]) receiveEffects(r *wire.Reader) error {
	moment, records := readEffects(r)
	if r.Err() != nil {
		return r.Err()
	}
	p.hello.heard = moment
	for _, record := range records {
		p.effects.Confirm(effect.Effect{Record: record, Moment: moment, Predictable: PlayerID(record.Owner) == p.me})
	}
	return nil
}

func (p *predictor[W, I]) startMatch(start netclock.MatchStart) {
	p.runner.constants = constantsOf(p.clock, start.Match)
	p.newest, p.predicted, p.begun = nil, nil, begunTick[W, I]{}
	if early := p.early; early != nil && early.stamp.Match == start.Match {
		p.early = nil
		p.check(p.use(*early))
	}
}

// use takes a state of the match that is on.
func (p *predictor[W, I]) use(a arrival) error {
	tick := a.stamp.Tick
	f := &frame[W, I]{basis: tick, lateTaps: p.lateTaps(a.stamp)}
	f.tick = tick
	if err := f.decode(a.state.Data, p.options.MaxStateSize); err != nil {
		return err
	}
	for i := range f.players {
		f.players[i].guessNext()
	}
	p.stats.States++
	p.diagnose(a, f)
	p.history.Restore(tick, f)
	p.picture.add(f)
	if p.newest == nil || tick >= p.newest.tick {
		p.newest, p.stamp = f, a.stamp
	}
	return nil
}

// diagnose compares a snapshot with its prediction, if the host has run those ticks with the very same inputs.
func (p *predictor[W, I]) diagnose(a arrival, truth *frame[W, I]) {
	stamp, now := a.stamp, p.now()
	predicted := p.history.At(stamp.Tick)
	if begun := p.begun.after; begun != nil && begun.tick == stamp.Tick { // on a fast link, the host answers within the tick
		predicted = begun
	}
	if predicted == nil || predicted.tick != stamp.Tick || now.Before(p.nextCompare) {
		return
	}
	if predicted.basis < stamp.LastSurprise || predicted.basis == stamp.Tick {
		return
	}
	if len(a.state.Data) > smallState {
		p.nextCompare = now.Add(compareGap)
	}
	if field, differs := difference(&predicted.world, &truth.world); differs {
		p.nextCompare = now.Add(mismatchGap)
		p.report(Mismatch{stamp.Tick, field})
	}
}

// step predicts one tick. The other players go on as they last did.
func (p *predictor[W, I]) step(s predict.Timing) {
	before := p.history.At(s.From)
	if before == nil || p.hello.watches {
		return
	}
	own := p.inputs.Own(s.Tick)
	f := p.begun.after
	if before != p.begun.before || f.tick != s.Tick || own.Value.encoded != p.begun.input || own.Missing != p.begun.missing {
		var err error
		if f, err = p.predict(before, s.Tick, own); err != nil {
			p.check(err)
			return
		}
	}
	if s.Partial {
		p.begun = begunTick[W, I]{before, f, own.Value.encoded, own.Missing}
	} else {
		p.history.Set(s.Tick, f)
	}
	p.predicted = slices.DeleteFunc(p.predicted, func(e effect.Effect) bool { return e.Tick >= s.Tick })
	for _, e := range f.effects {
		if e.isFor(p.me) {
			p.predicted = append(p.predicted, effect.Effect{Record: e.Record, Moment: p.moment(s.Tick), Predictable: true})
		}
	}
}

func (p *predictor[W, I]) predict(before *frame[W, I], tick netclock.Tick, own predict.Input[input[I]]) (*frame[W, I], error) {
	f := &frame[W, I]{lateTaps: before.lateTaps}
	f.tick, f.players = tick, before.players
	if before.tick == tick-1 {
		f.basis = before.basis
	}
	p.players = append(p.players[:0], before.players...)
	if i, plays := findPlayer(p.players, p.me); plays {
		p.rules.giveTimed(&p.players[i], f.takeLateTap(own, p.runner.rate), tick, p.runner.rate)
	}
	err := p.runner.runFrom(&before.world, &f.world, Turn[I]{Tick: tick, Players: p.players})
	f.effects = append(f.effects, p.runner.context.effects...)
	return f, err
}

func (p *predictor[W, I]) moment(tick netclock.Tick) wire.Moment {
	return wire.Moment{Match: p.runner.match, Tick: tick}
}

func (p *predictor[W, I]) frame() error {
	if p.newest != nil {
		p.reconcileEffects()
	}
	_, drawn := p.loop.Times()
	// The own player's are not kept for the interpolated timeline, since that player is drawn ahead of it.
	isOwn := func(e effect.Effect) bool { return e.Predictable }
	p.releaseEffects(p.moment(p.clock.Rate().Position(drawn).Tick), isOwn)
	return nil
}

func (p *predictor[W, I]) reconcileEffects() {
	from, heard := p.stamp.Moment, p.stamp.Moment
	if p.moment(p.stamp.LastEffect).After(p.hello.heard) && p.stamp.LastEffect > 0 {
		heard = p.hello.heard
	}
	p.predicted = slices.DeleteFunc(p.predicted, func(e effect.Effect) bool { return !e.After(from) })
	p.effects.Reconcile(effect.Prediction{From: from, Effects: p.predicted, Heard: heard, Slack: p.runner.rate.Ticks(effectSlack)})
}

func (p *predictor[W, I]) confirmed() *state[W, I] {
	if p.newest == nil {
		return nil
	}
	return &p.newest.state
}

func (p *predictor[W, I]) draw(predicted, interpolated netclock.Position) (ahead, behind W) {
	behind = p.picture.interpolated(interpolated)
	if p.hello.watches {
		return behind, behind
	}
	return p.picture.predicted(predicted), behind
}

func (p *predictor[W, I]) drawPlain(predicted, interpolated netclock.Position) (ahead, behind W) {
	behind = p.newest.world
	if !p.picture.isEmpty() {
		behind = *p.picture.seenAt(interpolated)
	}
	if p.hello.watches {
		return behind, behind
	}
	return p.picture.exact(predicted), behind
}

func (p *predictor[W, I]) statistics() Stats {
	s, loop := p.stats, p.loop.Stats()
	s.Frames, s.StarvedFrames, s.ReplayedTicks = loop.Frames, loop.StarvedFrames, loop.ReplayedTicks
	s.InputDelay = p.options.InputDelay
	return s
}
