package statesync

import (
	"cmp"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A follower turns a client's snapshots into states, by their turns or their differences.
type follower[W, I any] struct {
	match    *match.Client
	rules    *match.Rules[W, I]
	receiver receiver
	mirror   mirror[W, I]
}

// An arrival is the state of a snapshot.
type arrival struct {
	stamp
	number uint64
	state  *match.Image
	// Unless it is exact, it is this end's own result, and stands in until the host has heard that it differs.
	isExact bool
	// isMirrored says that the mirror is in that state, until the next snapshot.
	isMirrored bool
}

func newFollower[W, I any](m *match.Client, rules *match.Rules[W, I]) follower[W, I] {
	return follower[W, I]{match: m, rules: rules, mirror: newMirror(rules)}
}

func (f *follower[W, I]) reconnect() {
	f.receiver = receiver{limit: f.rules.MaxStateSize, empty: &match.Image{World: f.rules.Plan.EmptyImage()}}
	f.mirror.restart(f.mirror.sim.Constants)
}

// take keeps the host's message, and returns a state if that completes one.
func (f *follower[W, I]) take(r *wire.Reader, now time.Time) (*arrival, error) {
	s, err := f.receiver.take(r, &f.match.Out)
	if s == nil {
		return nil, err
	}
	turns, players, err := readTurns[I](s)
	if err != nil {
		return nil, err
	}
	a := &arrival{stamp: s.stamp, number: s.number}
	if s.world != nil {
		if a.state = (&match.Image{Tick: s.Tick, Players: players, World: s.world}); a.state.Sum() != s.sum {
			r.Require(s.base.number != 0)
			ack{}.send(&f.match.Out)
			return nil, r.Err()
		}
	}
	ours, found, err := f.mirror.follow(s, turns, a.state, now)
	if f.report(found); ours != nil && (a.state == nil || ours.Sum() == s.sum) {
		a.state, a.isMirrored = ours, true
	}
	if err == nil && a.state == nil && (!f.rules.IsOneWorld || f.match.Hello.Watches) {
		a.state = f.mirror.recall(s, turns, players)
	}
	if err != nil || a.state == nil {
		return nil, err
	}
	if a.isExact = a.state.Sum() == s.sum; a.isExact {
		f.receiver.keep(base{s.number, s.Match, a.state})
	}
	err = f.hear(s, now)
	newest := f.receiver.newest()
	ack{newest.number, f.mirror.faults, !newest.moment().After(f.match.Hello.Heard)}.send(&f.match.Out)
	return a, cmp.Or(err, f.checkAudit(s, a.state, now))
}

// restore makes the state of an arrival. Its world shares what it can with the last on a shelf.
func (f *follower[W, I]) restore(a *arrival, s *match.State[W, I], shelf *plan.Shelf) error {
	sim := f.mirror.sim
	if !a.isMirrored || sim.Moment() != a.Moment {
		return s.Restore(f.rules, a.state, shelf)
	}
	s.Tick, s.Players, s.World, s.Ran = sim.Tick, slices.Clone(sim.Players), new(W), sim.Ran
	return f.rules.Plan.CopyAll(shelf, s.World, sim.World)
}

// hear takes a snapshot's effects, unless earlier ones are still on their way. A later snapshot then has them again.
func (f *follower[W, I]) hear(s *snapshot, now time.Time) error {
	r := wire.Reader{Rest: s.effects}
	if effects := effect.ReadFew(&r, s.Moment); r.Err() == nil && !s.owesEffects && f.match.EffectMessages >= s.effectMessages {
		f.match.Hear(effects, s.Moment)
		f.match.UpToDateAt = now
	}
	return r.Err()
}

func (f *follower[W, I]) report(found *match.Mismatch) {
	if found != nil {
		f.match.Mismatches = append(f.match.Mismatches, *found)
	}
}

func (f *follower[W, I]) checkAudit(s *snapshot, state *match.Image, now time.Time) error {
	if !s.hasAudit || s.Match != f.mirror.sim.Match {
		return nil
	}
	r := wire.Reader{Rest: s.audit}
	t, err := auditOf[I](state, f.match.Me, r.Bytes(turn.MaxPartySize))
	if err != nil {
		return err
	}
	theirs, err := f.receiver.patcher.Apply(forecastOf(s.base.Image, state, t.tick), r.Rest, f.rules.MaxStateSize)
	if err != nil {
		return err
	}
	if ours := f.mirror.examiner.run(t); ours != nil && ours.Sum != theirs.Sum {
		f.report(f.mirror.examiner.examine(t, ours, theirs, now))
	}
	return nil
}
