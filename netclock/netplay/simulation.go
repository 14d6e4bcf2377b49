package netplay

import (
	"log/slog"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/snapshot"
)

// A simulation is the true course of a match: it runs each tick once, in place. It is for one goroutine.
type simulation[W, I any] struct {
	state[W, I]
	runner  *runner[W, I]
	options *Options
	encoded *snapshot.State // of this tick, once it has been asked for
	size    int             // of the last
	past    []pastState[W]  // a second of it, for Seen

	recorder *recorder[W, I]
	me       PlayerID // who a replay says has recorded it

	pointerLog *slog.Logger // nil unless shared pointers are being looked for
}

type pastState[W any] struct {
	tick    netclock.Tick
	encoded *snapshot.State // in a replay, nil for one that Seen does not ask for
	world   *W              // once it has been asked for
}

func newSimulation[W, I any](rules *Rules[W, I], options *Options) *simulation[W, I] {
	s := &simulation[W, I]{options: options}
	s.runner = newRunner(rules, options.Check, s.worldAt)
	return s
}

// restart goes on from a state, which is the simulation's from then on.
func (s *simulation[W, I]) restart(c constants, from state[W, I]) {
	s.finishRecording()
	s.runner.constants, s.state = c, from
	s.encoded, s.past = nil, nil
}

func (s *simulation[W, I]) finishRecording() { s.recorder.finish(s.runner.constants, &s.state, s.me) }

// run leaves the tick's effects in the runner's context.
func (s *simulation[W, I]) run(t Turn[I]) error {
	var recorded []byte
	if s.recorder.isOn() {
		s.recorder.begin(s.runner.constants, &s.state, s.me, s.past)
		recorded = appendTurn(nil, s.players, t.Tick-s.tick-1, t)
	}
	if err := s.remember(); err != nil {
		return err
	}
	s.tick, s.encoded = t.Tick, nil
	s.players = append(s.players[:0], t.Players...)
	err := s.runner.run(&s.world, t)
	s.recorder.add(recorded, s.past)
	s.warnOfSharedPointer()
	return err
}

// warnOfSharedPointer warns once. Such a pointer works here, where the world is never copied, and on no client.
func (s *simulation[W, I]) warnOfSharedPointer() {
	if s.pointerLog == nil {
		return
	}
	if field, found := plain.SharedPointer(&s.world); found {
		s.pointerLog.Warn("netplay: a pointer in the state shares its value, and a client gets a separate copy; keep an ID or an index", "field", field)
		s.pointerLog = nil
	}
}

func (s *simulation[W, I]) remember() error {
	if s.runner.rules.Mode != Snapshots { // each player saw the present
		return nil
	}
	encoded, err := s.snapshot()
	if err != nil {
		return err
	}
	if len(s.past) > int(s.runner.rate) {
		s.past = slices.Delete(s.past, 0, 1)
	}
	s.past = append(s.past, pastState[W]{tick: s.tick, encoded: encoded})
	return nil
}

func (s *simulation[W, I]) snapshot() (_ *snapshot.State, err error) {
	if s.encoded != nil {
		return s.encoded, nil
	}
	s.encoded, err = s.encode(s.size, s.options.MaxStateSize)
	if err != nil {
		return nil, err
	}
	s.size = len(s.encoded.Data)
	return s.encoded, nil
}

// worldAt returns what a client drew at a position, or the nearest to it that is kept, or nil.
func (s *simulation[W, I]) worldAt(p netclock.Position) *W {
	next := slices.IndexFunc(s.past, func(past pastState[W]) bool { return past.tick >= p.Tick })
	if next < 0 {
		return s.pastWorld(len(s.past) - 1)
	}
	to, blend := s.pastWorld(next), s.runner.rules.Blend
	if next == 0 || p.Fraction == 1 || blend == nil {
		return to
	}
	from := s.pastWorld(next - 1)
	if from == nil || to == nil {
		return nil
	}
	return new(blend(*from, *to, p.Fraction))
}

func (s *simulation[W, I]) pastWorld(i int) *W {
	if i < 0 {
		return nil
	}
	past := &s.past[i]
	var decoded state[W, I]
	if past.world == nil && past.encoded != nil && decoded.decode(past.encoded.Data, s.options.MaxStateSize) == nil {
		past.world = &decoded.world
	}
	return past.world
}
