package netplay

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/relay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// With rollback, the delay rises only once guesses would often reach further than mostGuessed.
const mostGuessed = 100 * time.Millisecond

// An inputPeer is the follower that gets inputs alone, and runs the whole world.
type inputPeer[W, I any] struct {
	*client[W, I]
	inbox      inbox
	clockMatch netclock.MatchID // 0 with none on
	offered    *offeredState    // until it can be used
	stateTaken uint64

	exchange    exchange[I]
	course      course[W, I]
	checkpoints checkpoints
	heard       netclock.Tick // the last that was confirmed. Healing runs ticks up to it again.
	recorder    *recorder[W, I]

	gauge    relay.Gauge
	delay    netclock.Tick
	playhead relay.Playhead
	lastTick netclock.Tick // the clock's, in the last frame
	fader    *fader[W]
	drawn    float64
	players  []Player[I] // of the turn that is being guessed
}

// An offeredState is one that the host has sent.
type offeredState struct {
	number uint64
	wire.Moment
	data []byte
}

func newInputPeer[W, I any](c *client[W, I]) *inputPeer[W, I] {
	p := &inputPeer[W, I]{client: c, inbox: make(inbox, maxInbox)}
	p.course.runner = newRunner(c.rules, c.options.Check, func(netclock.Position) *W { return nil })
	p.course.inPlace = !p.predicts() && c.rules.Blend == nil
	p.fader = &fader[W]{blend: c.rules.Blend, path: p.course.worldAt, now: c.now}
	c.clock.OnMatchStarted(func(start netclock.MatchStart) { p.clockMatch = start.Match })
	c.clock.OnMatchEnded(func() { p.clockMatch = 0 })
	return p
}

func (p *inputPeer[W, I]) predicts() bool { return p.rules.Mode == Rollback && p.read != nil }

// limit returns how many ticks it may run past the inputs that it knows.
func (p *inputPeer[W, I]) limit() netclock.Tick {
	switch {
	case !p.predicts():
		return 0
	case p.options.PredictionLimit > 0:
		return netclock.Tick(p.options.PredictionLimit)
	}
	return max(8, netclock.Tick(p.clock.Rate())*8/60)
}

func (p *inputPeer[W, I]) stop() {
	p.leaveMatch()
	p.recorder, p.offered, p.clockMatch = nil, nil, 0
	p.gauge, p.delay = relay.Gauge{}, 0
}

func (p *inputPeer[W, I]) leaveMatch() {
	if s := p.confirmed(); s != nil {
		p.recorder.finish(p.course.runner.constants, s, p.me)
	}
	p.course.frames, p.exchange = nil, exchange[I]{}
}

func (p *inputPeer[W, I]) welcome(resumed bool) {
	p.offered, p.stateTaken = nil, 0
	p.exchange.news.Heard = 0
	if !resumed {
		p.leaveMatch()
	}
}

func (p *inputPeer[W, I]) receive(kind wire.Kind, r *wire.Reader) error {
	switch kind {
	case wire.State:
		s := &offeredState{number: r.Uvarint(), Moment: r.Moment()}
		s.data = r.Rest
		if s.number > p.stateTaken && (p.offered == nil || s.number > p.offered.number) {
			p.offered = s
		}
	case wire.Turns:
		if match := netclock.MatchID(r.Fixed(8)); match == p.exchange.match {
			return p.exchange.takeTurns(r)
		}
	default:
	}
	return r.Err()
}

// takeState heals the course if the turns since the state are at hand, and otherwise starts again.
func (p *inputPeer[W, I]) takeState(offered *offeredState) error {
	s := state[W, I]{tick: offered.Tick}
	if err := s.decode(offered.data, p.options.MaxStateSize); err != nil {
		return err
	}
	p.stateTaken, p.offered = offered.number, nil
	p.stats.States++
	p.stats.StateBytes += int64(len(offered.data))
	ours, wasChecked := p.checkpoints.at(s.tick)
	p.checkpoints = nil
	if offered.Match != p.exchange.match || !p.exchange.log.Continues(s.tick) {
		p.enterMatch(offered.Moment)
		p.course.restart(s)
		return nil
	}
	newest := p.course.newest().tick
	p.course.restart(s)
	p.recorder.interrupt()
	p.fader.correct()
	if wasChecked {
		var world W
		_ = plain.Decode(ours.data, &world) // at worst, the report names the first field
		p.report(Mismatch{s.tick, plain.FirstDifference(&world, &s.world)})
	}
	if p.conn == nil { // the handler has stopped the game
		return nil
	}
	return p.runUpTo(min(newest, p.exchange.log.Last()+p.limit()), newest)
}

func (p *inputPeer[W, I]) enterMatch(at wire.Moment) {
	p.leaveMatch()
	p.course.runner.constants = constantsOf(p.clock, at.Match)
	p.exchange, p.heard, p.drawn = newExchange[I](at), at.Tick, 0
	p.playhead = relay.Playhead{Rate: p.clock.Rate()}
	p.fader.restart()
}

func (p *inputPeer[W, I]) frame() error {
	if err := p.takeNews(); err != nil || p.confirmed() == nil {
		return err
	}
	if p.exchange.match != p.clockMatch {
		return p.playToTheEnd()
	}
	p.readInputs()
	if p.welcomed {
		p.exchange.send(p.conn, p.status(), p.clock.Rate(), p.now())
	}
	if p.conn == nil || p.confirmed() == nil { // the game's input function has stopped it
		return nil
	}
	tick := p.clock.Tick()
	owed := p.course.newest().tick + 2*max(tick-p.lastTick, 1)
	p.lastTick = tick
	if err := p.runUpTo(p.pace(), owed); err != nil {
		return err
	}
	p.giveEffects(tick)
	return nil
}

func (p *inputPeer[W, I]) takeNews() error {
	if s := p.offered; s != nil && s.Match == p.clockMatch && p.clockMatch != 0 {
		if p.confirmed() != nil && s.Match != p.exchange.match {
			if err := p.playToTheEnd(); err != nil || p.conn == nil {
				return err
			}
		}
		if err := p.takeState(s); err != nil {
			return err
		}
	}
	for range len(p.inbox) {
		data := <-p.inbox
		if !p.welcomed || p.confirmed() == nil {
			continue
		}
		if err := p.exchange.takeDatagram(data, p.now()); err != nil {
			return err
		}
	}
	p.hello.heard = wire.Moment{Match: p.exchange.match, Tick: p.exchange.log.Last()}
	return nil
}

// playToTheEnd runs the last turns of a match that has ended.
func (p *inputPeer[W, I]) playToTheEnd() error {
	last := p.exchange.log.Last()
	p.waiting = Nobody
	if err := p.runUpTo(last, last); err != nil {
		return err
	}
	p.course.restart(*p.confirmed())
	p.giveEffects(last)
	return nil
}

// readInputs reads one for each tick that has come due, once the host has said what the delay is.
func (p *inputPeer[W, I]) readInputs() {
	e, rate := &p.exchange, netclock.Tick(p.clock.Rate())
	if e.hasNews && e.news.Delay != p.delay {
		p.delay = e.news.Delay
		p.gauge.Settle(p.now())
	}
	due, tick := p.clock.Tick()+p.delay, e.own.last+1
	if p.read == nil || !e.hasNews || due == 0 {
		return
	}
	if hasJumped := e.own.last == 0 || max(due-tick, tick-due) > rate; hasJumped {
		tick = due
	}
	for ; tick <= due; tick++ {
		var own Player[I]
		p.rules.give(&own, p.readInput(), false)
		e.addOwn(tick, queuedInput[I]{own.input(), own.Missing})
	}
}

func (p *inputPeer[W, I]) status() relay.Up {
	guessed := min(p.limit()*2/3, p.clock.Rate().Ticks(mostGuessed))
	up := relay.Up{State: p.stateTaken, WantedDelay: min(max(p.gauge.Need()-guessed, 0), relay.MaxDelay)}
	if n := len(p.checkpoints); n > 0 {
		up.Checksum = p.checkpoints[n-1].Checksum
	}
	return up
}

// pace returns the tick to run up to in this frame.
func (p *inputPeer[W, I]) pace() netclock.Tick {
	e, now, tick, rate := &p.exchange, p.now(), p.clock.Tick(), p.clock.Rate()
	known := e.log.Last()
	if p.predicts() {
		known = min(max(known, e.news.Known.Tick), known+rate.Ticks(2*time.Second))
	}
	var steady netclock.Tick
	if p.clock.Scale() > 0 {
		p.gauge.Sample(now, tick-known+p.delay, netclock.Tick(rate))
		steady = max(p.gauge.Need()-p.delay-p.limit(), 0)
	}
	fraction := min(max(p.clock.TickFactor(), 0), 0.999)
	target, isHeld := p.playhead.Move(now, float64(tick)+fraction, known+p.limit(), steady)
	p.stats.Frames++
	p.waiting = Nobody
	if isHeld {
		p.stats.StarvedFrames++
		p.waiting = PlayerID(e.news.Slowest)
		if p.waiting == Nobody || now.Sub(e.heardAt) > mostGuessed+rate.TickLength() {
			p.waiting = p.me
		}
	}
	return target
}

func (p *inputPeer[W, I]) statistics() Stats {
	s := p.stats
	s.InputDelay = int(p.delay)
	if p.confirmed() != nil {
		s.Behind = int(p.playhead.Lag(p.now()) + 0.5)
	}
	return s
}

func (p *inputPeer[W, I]) confirmed() *state[W, I] {
	if f := p.course.at(p.course.confirmed); f != nil {
		return &f.state
	}
	return nil
}

func (p *inputPeer[W, I]) draw(at, _ netclock.Position) (ahead, behind W) {
	p.drawn = p.shownAt(at)
	world := p.fader.draw(positionAt(p.drawn))
	return world, world
}

func (p *inputPeer[W, I]) drawPlain(at, _ netclock.Position) (ahead, behind W) {
	world := p.course.worldAt(positionAt(p.shownAt(at)))
	return world, world
}

// shownAt returns the instant to draw, in ticks. It never goes back.
func (p *inputPeer[W, I]) shownAt(clock netclock.Position) float64 {
	newest := float64(p.course.newest().tick)
	if p.exchange.match != p.clockMatch {
		return newest
	}
	return min(max(clock.Float()-p.playhead.Lag(p.now()), p.drawn), newest)
}
