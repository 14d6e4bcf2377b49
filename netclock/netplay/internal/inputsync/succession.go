package inputsync

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A presumed client is taken to have the turns up to presumedLag ago, and its inputs are awaited for presumedWait.
const presumedLag, presumedWait = 500 * time.Millisecond, 60 * time.Millisecond

// Resume is Restart for a new host. It has the turns before, so a client needs no checkpoint, and it waits for the players' inputs from the start.
func (r *Relay[I]) Resume(a *match.Account, now match.Now) {
	r.log, r.delay = newLog(a.TurnsAfter), inputDelay{max(min(a.Delay, maxDelay), r.settings.LeastDelay), now.Time}
	for _, encoded := range a.Turns {
		r.log.Add(encoded)
	}
	for _, p := range r.players {
		if !p.Bot {
			r.sources[p.ID] = &source[I]{Source: turn.SourceAfter(r.log.Last(), p.Input)}
		}
	}
}

// Await has the next turns wait for a player of the last host's.
func (r *Relay[I]) Await(seat wire.Seat) {
	if from := r.sources[seat]; from != nil {
		from.hasBegun, from.isAwaited = true, true
	}
}

// Presume is for a client that the last host has sent here, and that cannot be ahead. It gets turns before its hello has come.
func (r *Relay[I]) Presume(peer netclock.PeerID, seat wire.Seat, watches bool, now time.Time) {
	r.Welcome(peer, seat, watches, wire.Moment{Match: r.match, Tick: max(r.log.Last()-r.rate.Ticks(presumedLag), r.log.before)}, now)
	r.listeners[peer].isPresumed, r.presumedAt = true, now
}

// endPresumption goes on without those who are slow to follow, and in the end forgets those who have not said hello.
func (r *Relay[I]) endPresumption(now time.Time) {
	if r.presumedAt.IsZero() || now.Sub(r.presumedAt) < presumedWait {
		return
	}
	for _, from := range r.sources {
		if from.listener == nil {
			from.hasBegun, from.isAwaited = false, false
		}
	}
	for peer, l := range r.listeners {
		if l.isPresumed && now.Sub(r.presumedAt) > mostSilence {
			r.Drop(peer)
		}
	}
	if now.Sub(r.presumedAt) > mostSilence {
		r.presumedAt = time.Time{}
	}
}

// TakeInputs takes those of a hello.
func (r *Relay[I]) TakeInputs(seat wire.Seat, inputs *turn.Queue[I]) {
	if from := r.sources[seat]; from != nil {
		from.TakeAll(inputs, r.log.Last(), r.limits)
	}
}

// Abandon ends a host's planning. It returns the confirmed turns after one, and the commands of those that are only planned.
func (r *Relay[I]) Abandon(ran netclock.Tick) (turns [][]byte, commands []wire.Record) {
	for _, plan := range r.plans {
		commands = append(commands, plan.Commands...)
	}
	r.plans = nil
	return r.appendTurns(nil, ran, r.log.Last()), commands
}

// Account returns the turns that a client may lack, or false if it needs a state.
func (r *Relay[I]) Account(heir netclock.PeerID) (a match.Account, isEnough bool) {
	l := r.listeners[heir]
	if a.Delay = r.delay.Ticks; l == nil || !l.hasState || !r.log.Continues(l.acked) {
		return a, false
	}
	a.Match, a.TurnsAfter, a.Turns = r.match, l.acked, r.appendTurns(nil, l.acked, r.log.Last())
	return a, true
}

// Known returns the moment that Account reaches.
func (c *Client[W, I]) Known() wire.Moment {
	if c.Confirmed() == nil {
		return wire.Moment{}
	}
	return c.exchange.lastTurn()
}

// Account returns the turns after a moment. If it lacks some, it returns the confirmed state and all its turns.
func (c *Client[W, I]) Account(after wire.Moment) (a match.Account, err error) {
	log := &c.exchange.log
	switch {
	case !c.Known().After(after):
		return a, nil
	case after.Match == c.exchange.match && log.Continues(after.Tick):
		return match.Account{Match: after.Match, TurnsAfter: after.Tick, Turns: slices.Clone(log.turns[after.Tick-log.before:]), Delay: c.delay}, nil
	}
	a, err = c.Confirmed().Account(c.course.runner.Rules, c.exchange.match)
	a.TurnsAfter, a.Turns, a.Delay = log.before, slices.Clone(log.turns), c.delay
	return a, err
}

// Recent returns nothing, since no state is told against another.
func (c *Client[W, I]) Recent() []*match.Image { return nil }

// StateAt returns nothing either.
func (c *Client[W, I]) StateAt(wire.Moment) []byte { return nil }

// Move forgets what the last host had been sent, and had passed on.
func (c *Client[W, I]) Move() {
	c.exchange.news.known, c.exchange.news.lastInput, c.exchange.sent = 0, 0, 0
	clear(c.exchange.others)
	c.gauge.Move(max(c.wantedDelay()-c.delay, 0))
}

// OwnInputs returns this player's that no turn has had.
func (c *Client[W, I]) OwnInputs() turn.Queue[I] { return c.exchange.own }
