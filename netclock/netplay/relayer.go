package netplay

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A host that has stalled for up to mostToRepay runs the ticks that it has missed. After longer, all start again from its state.
const mostToRepay = 5 * time.Second

// longestDelay is the most that the input delay rises to by itself.
var longestDelay = map[Mode]time.Duration{Rollback: 200 * time.Millisecond, Lockstep: 600 * time.Millisecond}

// A relayer is the sharer that sends inputs alone. It plans each turn, and runs it once the sequencer has confirmed it.
type relayer[W, I any] struct {
	*authority[W, I]
	sequencer   *sequencer[W, I]
	inMatch     bool
	deadlines   []tickDeadline
	checkpoints checkpoints
	nextCheck   netclock.Tick
}

type tickDeadline struct {
	tick netclock.Tick
	at   time.Time
}

func newRelayer[W, I any](a *authority[W, I]) *relayer[W, I] {
	s := &sequencer[W, I]{rules: a.rules, link: a.link, now: a.now, listeners: map[PlayerID]*listener{}}
	s.delay.Ticks = netclock.Tick(a.options.InputDelay)
	return &relayer[W, I]{authority: a, sequencer: s}
}

// lock returns the sequencer, until unlock is called.
func (r *relayer[W, I]) lock() (s *sequencer[W, I], unlock func()) {
	r.sequencer.mu.Lock()
	return r.sequencer, r.sequencer.mu.Unlock
}

func (r *relayer[W, I]) welcome(m *member, resumed bool) {
	s, unlock := r.lock()
	defer unlock()
	heard := m.hello.heard
	goesOn := resumed && heard.Match == s.match && s.log.Continues(heard.Tick)
	s.listeners[m.player] = &listener{
		peer: m.peer, watches: m.hello.watches, needsState: !goesOn, hasState: goesOn, acked: heard.Tick, heardAt: r.now(),
	}
	delete(s.sources, m.player)
}

func (r *relayer[W, I]) drop(m *member) {
	s, unlock := r.lock()
	defer unlock()
	delete(s.listeners, m.player)
	if from := s.sources[m.player]; from != nil {
		from.isAwaited = false
	}
}

func (r *relayer[W, I]) receive(*member, wire.Kind, *wire.Reader) error { return nil }

func (r *relayer[W, I]) startMatch() error {
	s, unlock := r.lock()
	defer unlock()
	s.restart(r.simulation.runner.constants, r.simulation.tick, slices.Clone(r.simulation.players))
	r.inMatch, r.deadlines, r.checkpoints, r.nextCheck = true, nil, nil, 0
	return nil
}

// endMatch runs all that is planned, since clients may have, and its commands must not be lost.
func (r *relayer[W, I]) endMatch() error {
	s, unlock := r.lock()
	s.expire(s.planned())
	for _, l := range s.listeners {
		s.tellReliably(l)
	}
	last := s.log.Last()
	unlock()
	r.inMatch = false
	return r.runUpTo(last)
}

func (r *relayer[W, I]) tick(tick netclock.Tick) error {
	if tick-r.sequencer.tick > r.clock.Rate().Ticks(mostToRepay) { // only this goroutine changes that
		if err := r.skipTo(tick); err != nil {
			return err
		}
	}
	r.deadlines = append(r.deadlines, tickDeadline{tick, r.now().Add(deadline)})
	s, unlock := r.lock()
	defer unlock()
	s.tick = tick
	if !r.options.FixedDelay {
		s.delay.Follow(r.now(), r.wantedDelay())
	}
	for s.planned() < tick+s.delay.Ticks {
		if err := r.plan(s.planned() + 1); err != nil {
			return err
		}
	}
	return nil
}

func (r *relayer[W, I]) skipTo(tick netclock.Tick) error {
	if err := r.endMatch(); err != nil {
		return err
	}
	from := r.simulation.state
	from.tick = tick - 1
	r.simulation.restart(r.simulation.runner.constants, from)
	return r.startMatch()
}

// wantedDelay is that of the slowest player who is still waited for.
func (r *relayer[W, I]) wantedDelay() (wanted netclock.Tick) {
	s := r.sequencer
	for player, l := range s.listeners {
		if from := s.sources[player]; from != nil && from.isAwaited {
			wanted = max(wanted, l.report.WantedDelay)
		}
	}
	return max(min(wanted, s.rate.Ticks(longestDelay[r.rules.Mode])), netclock.Tick(r.options.InputDelay))
}

func (r *relayer[W, I]) plan(tick netclock.Tick) error {
	s := r.sequencer
	next := plan[I]{commands: r.takeCommands(), isChecked: tick >= r.nextCheck}
	next.seated = seat[I](nil, r.members, r.options)
	if next.isChecked {
		r.nextCheck = tick + s.rate.Ticks(checkGap(r.simulation.size))
	}
	for _, p := range next.seated {
		if !p.Bot {
			continue
		}
		in, err := newInput(r.rules.Bot(&r.simulation.world, p.ID))
		if err != nil {
			return err
		}
		r.rules.give(&p, in, false)
		s.source(p.ID).add(tick, queuedInput[I]{p.input(), p.Missing})
	}
	s.plans = append(s.plans, next)
	return nil
}

func (r *relayer[W, I]) frame() error {
	if !r.inMatch {
		return nil
	}
	var overdue netclock.Tick
	for now := r.now(); len(r.deadlines) > 0 && !now.Before(r.deadlines[0].at); r.deadlines = r.deadlines[1:] {
		overdue = r.deadlines[0].tick
	}
	s, unlock := r.lock()
	s.expire(overdue)
	s.log.Trim(s.rate.Ticks(logLength), logBytes, r.simulation.tick)
	s.tellAll(false, Nobody)
	last := min(s.log.Last(), s.tick)
	unlock()
	if err := r.runUpTo(last); err != nil {
		return err
	}
	return r.sendStates()
}

// runUpTo holds no lock while Step runs.
func (r *relayer[W, I]) runUpTo(last netclock.Tick) error {
	for sim := r.simulation; sim.tick < last; {
		s, unlock := r.lock()
		encoded := s.log.At(sim.tick + 1)
		unlock()
		t, err := readTurn(encoded, &sim.state)
		if err == nil {
			err = sim.run(t)
		}
		if err == nil && t.isChecked {
			err = r.addCheckpoint()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
