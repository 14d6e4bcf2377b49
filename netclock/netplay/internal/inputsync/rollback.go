package inputsync

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// The frames of at most drawnHistory are kept for a Draw that trails them.
const drawnHistory = 300 * time.Millisecond

// runUpTo confirms and predicts the ticks up to a target. It runs one again only if its turn was guessed
// wrong, or one before it. Past the tick that is owed, it goes on only while the frame has time.
func (c *Client[W, I]) runUpTo(target, owed netclock.Tick, hasTime func() bool) error {
	course := &c.course
	course.runner.Audience = c.match.Audience()
	predicted := course.newest().Tick
	for tick := course.confirmed + 1; tick <= target && (tick <= owed || hasTime()); tick++ {
		before := &course.at(tick - 1).State
		encoded := c.exchange.log.At(tick)
		if err := c.nextTurn(before, encoded); err != nil {
			return err
		}
		if encoded != nil && tick > c.lastConfirmed && c.Recorder != nil {
			c.Recorder.Begin(course.runner.Constants, before, nil)
			c.Recorder.Add(encoded, nil)
		}
		if !course.hasRun(&c.turn) {
			if tick <= predicted {
				c.noteReplay(tick)
			}
			if err := course.run(&c.turn); err != nil {
				return err
			}
		}
		if encoded != nil {
			if err := c.confirm(); err != nil {
				return err
			}
		}
	}
	c.exchange.forget(course.confirmed, course.runner.Rate, c.isLoading)
	course.dropBefore(max(netclock.Tick(c.drawn)-1, course.newest().Tick-course.runner.Rate.Ticks(drawnHistory)-2))
	return nil
}

// nextTurn reads the turn after a state, or guesses it if there is no encoded one.
func (c *Client[W, I]) nextTurn(before *match.State[W, I], encoded []byte) (err error) {
	if encoded != nil {
		if c.turn, err = turn.Read(encoded, before.Tick, before.Players); c.turn.Tick != before.Tick+1 {
			return wire.ErrMalformed
		}
		return err
	}
	c.turn = turn.Turn[I]{Tick: before.Tick + 1, Players: append(c.turn.Players[:0], before.Players...)}
	for i := range c.turn.Players {
		c.exchange.guess(&c.turn.Players[i], c.turn.Tick, c.match.Me)
	}
	return nil
}

func (c *Client[W, I]) noteReplay(tick netclock.Tick) {
	if isFirst := c.course.at(tick) != nil; isFirst {
		c.match.Stats.Rollbacks++
	}
	c.match.Stats.ReplayedTicks++
}

// confirm follows the run of a turn that the host has confirmed.
func (c *Client[W, I]) confirm() error {
	f := c.course.at(c.turn.Tick)
	c.course.confirmed = f.Tick
	if f.Tick > c.lastConfirmed {
		c.lastConfirmed = f.Tick
		c.match.HearOwn(f.effects.Effects, c.course.runner.At(f.Tick))
		c.match.Stats.DroppedEffects += int64(f.effects.Dropped)
	}
	if !c.turn.IsChecked {
		return nil
	}
	check, err := newCheck(c.course.runner.Rules.Plan, f.Tick, f.World)
	c.checks.add(check, c.course.runner.Rate)
	return err
}

// releaseEffects makes those of every tick that has run due, given the tick that is being drawn.
func (c *Client[W, I]) releaseEffects(drawn netclock.Tick, now match.Now) {
	runner := &c.course.runner
	c.effects = c.effects[:0]
	for _, f := range c.course.frames {
		if f.Tick > c.lastConfirmed {
			c.effects = c.match.AppendMine(c.effects, f.effects.Effects, runner.At(f.Tick))
		}
	}
	c.match.Reconcile(runner.At(c.lastConfirmed), c.effects, turn.LimitsAt(runner.Rate, now.Scale))
	c.match.Release(runner.At(c.course.newest().Tick), drawn, runner.Rate, now.Time)
}
