package netplay

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A frame that is far behind runs on for at most catchUpTime.
	catchUpTime = 10 * time.Millisecond
	// The frames of at most drawnHistory are kept for a Draw that trails them.
	drawnHistory = 300 * time.Millisecond
)

// runUpTo confirms and predicts the ticks up to a target. It runs one again only if its turn was guessed
// wrong, or one before it. Past the tick that is owed, it stops when its time is up.
func (p *inputPeer[W, I]) runUpTo(target, owed netclock.Tick) error {
	c, start := &p.course, p.now()
	predicted := c.newest().tick
	for tick := c.confirmed + 1; tick <= target && (tick <= owed || p.now().Sub(start) < catchUpTime); tick++ {
		before := &c.at(tick - 1).state
		encoded := p.exchange.log.At(tick)
		t, err := p.turnAfter(before, encoded)
		if err != nil {
			return err
		}
		isNew := encoded != nil && tick > p.heard
		if isNew {
			p.recorder.begin(c.runner.constants, before, p.me, nil)
		}
		if !c.hasRun(t) {
			if tick <= predicted {
				p.noteReplay(tick)
			}
			if err := c.run(t); err != nil {
				return err
			}
		}
		if encoded != nil {
			if err := p.confirm(t, encoded, isNew); err != nil {
				return err
			}
		}
	}
	p.exchange.forget(c.confirmed, c.runner.rate)
	c.dropBefore(max(netclock.Tick(p.drawn)-1, c.newest().tick-c.runner.rate.Ticks(drawnHistory)-2))
	return nil
}

// turnAfter guesses the turn if there is no encoded one.
func (p *inputPeer[W, I]) turnAfter(before *state[W, I], encoded []byte) (Turn[I], error) {
	if encoded != nil {
		t, err := readTurn(encoded, before)
		if t.Tick != before.tick+1 {
			err = wire.ErrMalformed
		}
		return t, err
	}
	p.players = append(p.players[:0], before.players...)
	for i := range p.players {
		p.exchange.guess(&p.players[i], before.tick+1, p.me)
	}
	return Turn[I]{Tick: before.tick + 1, Players: p.players}, nil
}

func (p *inputPeer[W, I]) noteReplay(tick netclock.Tick) {
	if isFirst := p.course.at(tick) != nil; isFirst {
		p.stats.Rollbacks++
		p.fader.correct()
	}
	p.stats.ReplayedTicks++
}

func (p *inputPeer[W, I]) confirm(t Turn[I], encoded []byte, isNew bool) error {
	f := p.course.at(t.Tick)
	p.course.confirmed = t.Tick
	if isNew {
		p.heard = t.Tick
		p.recorder.add(encoded, nil)
		for _, e := range f.effects {
			if e.isFor(p.me) {
				p.effects.Confirm(effect.Effect{Record: e.Record, Moment: p.moment(t.Tick), Predictable: e.predictable && p.predicts()})
			}
		}
	}
	if !t.isChecked {
		return nil
	}
	c, err := newCheckpoint(&f.state)
	p.checkpoints.add(c, p.course.runner.rate)
	return err
}

func (p *inputPeer[W, I]) moment(tick netclock.Tick) wire.Moment {
	return wire.Moment{Match: p.exchange.match, Tick: tick}
}

// giveEffects gives those of every tick that has run, given the clock's.
func (p *inputPeer[W, I]) giveEffects(clock netclock.Tick) {
	heard := p.moment(p.heard)
	prediction := effect.Prediction{From: heard, Heard: heard, Slack: p.course.runner.rate.Ticks(effectSlack)}
	for _, f := range p.course.frames {
		for _, e := range f.effects {
			if f.tick > p.heard && e.predictable && e.isFor(p.me) {
				prediction.Effects = append(prediction.Effects, effect.Effect{Record: e.Record, Moment: p.moment(f.tick), Predictable: true})
			}
		}
	}
	p.effects.Reconcile(prediction)
	p.releaseEffects(p.moment(clock), func(effect.Effect) bool { return false })
}
