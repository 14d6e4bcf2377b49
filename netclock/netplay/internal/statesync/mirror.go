package statesync

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A mirror runs the host's turns on a client.
type mirror[W, I any] struct {
	sim      *match.Simulation[W, I]
	examiner examiner[W, I]
	faults   uint8 // how often its result has not been the host's

	// origin is the newest state that is known to be the host's. The simulation has run turns since, or has yet to start from it.
	origin     *match.Image
	turns      []turn.Turn[I]
	isAtOrigin bool
	firstFault netclock.Tick // since then
	lookedBack bool
}

func newMirror[W, I any](rules *match.Rules[W, I]) mirror[W, I] {
	m := mirror[W, I]{sim: match.NewSimulation(rules, !rules.IsOneWorld), examiner: newExaminer(rules)}
	m.sim.OnlyOf = noEffects
	return m
}

// restart is for a new match or connection.
func (m *mirror[W, I]) restart(c match.Constants) {
	m.sim.Restart(c, match.State[W, I]{})
	m.examiner.runner.Constants = c
	m.startFrom(nil, false)
}

func (m *mirror[W, I]) startFrom(origin *match.Image, isAtOrigin bool) {
	m.origin, m.turns, m.isAtOrigin, m.firstFault, m.lookedBack = origin, m.turns[:0], isAtOrigin, 0, false
}

func (m *mirror[W, I]) tick() netclock.Tick { return m.origin.Tick + netclock.Tick(len(m.turns)) }

// readTurns returns a snapshot's, and the players after them.
func readTurns[I any](s *snapshot) (turns []turn.Turn[I], players []byte, err error) {
	if !s.hasTurns {
		return nil, s.players, nil
	}
	r := wire.Reader{Rest: s.base.Players}
	before := turn.ReadPlayers(&r, (*turn.Input[I]).UnmarshalBinary)
	for i, data := range s.turns {
		last := s.base.Tick + netclock.Tick(i)
		t, err := turn.Read(data, last, before)
		if err != nil {
			return nil, nil, err
		}
		r.Require(t.Tick == last+1)
		turns, before = append(turns, t), t.Players
	}
	return turns, append(turn.AppendPlayers(nil, before), r.Rest...), r.Err()
}

// follow takes a snapshot with its turns, and its state if the host has sent that. It returns its own result, or nil if it has none.
func (m *mirror[W, I]) follow(s *snapshot, turns []turn.Turn[I], truth *match.Image, now time.Time) (ours *match.Image, found *match.Mismatch, err error) {
	if s.Match != m.sim.Match || (m.origin != nil && s.Tick < m.tick()) {
		return nil, nil, nil
	}
	if !s.hasTurns {
		m.startFrom(truth, false)
		return nil, nil, nil
	}
	if m.origin == nil || m.origin.Tick < s.base.Tick {
		m.startFrom(s.base.Image, false)
	}
	if ours, err = m.run(turns[m.tick()-s.base.Tick:]); err != nil {
		return nil, nil, err
	}
	if ours.Sum() == s.sum {
		m.startFrom(ours, true)
		return ours, nil, nil
	}
	if m.faults++; m.firstFault == 0 {
		m.firstFault = s.Tick
	}
	if truth == nil {
		return ours, nil, nil
	}
	if !m.lookedBack { // or else it may only have lacked a state of the past
		found = m.examiner.examine(trial[I]{m.origin.World, m.turns, m.firstFault, wire.Nobody}, ours.World, truth.World, now)
	}
	m.startFrom(truth, false)
	return ours, found, nil
}

// recall works out the state of a snapshot that a later one has overtaken, since the picture of the past may still need it. It may return nil.
func (m *mirror[W, I]) recall(s *snapshot, turns []turn.Turn[I], players []byte) *match.Image {
	if s.Match != m.sim.Match {
		return nil
	}
	state := &match.Image{Tick: s.Tick, Players: players, World: m.examiner.run(trial[I]{from: s.base.World, turns: turns})}
	if state.World == nil || state.Sum() != s.sum {
		return nil
	}
	return state
}

func (m *mirror[W, I]) run(turns []turn.Turn[I]) (*match.Image, error) {
	if !m.isAtOrigin && len(m.turns) == 0 {
		if err := m.sim.MoveTo(m.origin); err != nil {
			return nil, err
		}
		m.isAtOrigin = true
	}
	for i := range turns {
		result, err := m.sim.Advance(&turns[i])
		if err != nil {
			return nil, err
		}
		m.turns, m.lookedBack = append(m.turns, turns[i]), m.lookedBack || result.LookedBack
	}
	return m.sim.Image()
}
