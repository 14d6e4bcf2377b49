package match

import (
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Recorder is told of each confirmed turn, by whoever runs them.
type Recorder[W, I any] interface {
	IsOn() bool
	// Begin is given the state before a turn, and Add the turn once it has run.
	Begin(c Constants, before *State[W, I], past []Past[W])
	Add(turn []byte, past []Past[W])
	// Finish is given the state after a match's last turn.
	Finish(c Constants, last *State[W, I])
	// Interrupt says that the next turn does not go on from the last.
	Interrupt()
}

// A Simulation is the true course of a match: it runs each tick once, in place.
type Simulation[W, I any] struct {
	State[W, I]
	Runner[W, I]
	Recorder Recorder[W, I] // may be nil
	// History is a second of earlier states, for Seen, if the simulation looks back.
	History []Past[W]

	looksBack bool
	// folder keeps a host's history small until Step first asks for it, as most never do.
	folder           *table.Folder
	encoded          []byte // of this tick, once it has been asked for
	size             int    // of the last
	image, lastImage *Image // the same
	shelf, pastShelf plan.Shelf
}

// A Past is an earlier state.
type Past[W any] struct {
	Tick  netclock.Tick
	Image *Image // in a replay, nil for one from before the keyframe
	World *W     // once it has been asked for
	// folded, if set, stands for the image's world.
	folded *table.Folded
}

// NewSimulation returns one with no match. looksBack is for a mode in which players see the others' past.
func NewSimulation[W, I any](rules *Rules[W, I], looksBack bool) *Simulation[W, I] {
	s := &Simulation[W, I]{looksBack: looksBack, shelf: plan.Shelf{Overwrites: true}}
	s.Rules, s.Past, s.World = rules, s.worldAt, new(W)
	return s
}

// foldHistory is for a host, of which one machine may have many.
func (s *Simulation[W, I]) foldHistory() { s.folder = &table.Folder{} }

// Moment returns that of the last tick.
func (s *Simulation[W, I]) Moment() wire.Moment { return s.At(s.Tick) }

// Size returns the bytes of the last state that was encoded.
func (s *Simulation[W, I]) Size() int { return s.size }

// Restart goes on from a state, which is the simulation's from then on.
func (s *Simulation[W, I]) Restart(c Constants, from State[W, I]) {
	s.FinishRecording()
	s.Constants, s.State = c, from
	s.encoded, s.image, s.History = nil, nil, nil
}

// MoveTo goes on from another state of the same match, and keeps what it has of the ticks before that.
func (s *Simulation[W, I]) MoveTo(im *Image) error {
	if s.unfoldHistory(); s.image != nil {
		s.addPast(s.image)
	}
	s.History = slices.DeleteFunc(s.History, func(past Past[W]) bool { return past.Tick >= im.Tick })
	s.encoded, s.image, s.lastImage = nil, im, im
	return s.Restore(s.Rules, im, &s.shelf)
}

// FinishRecording tells the recorder that no turn follows.
func (s *Simulation[W, I]) FinishRecording() {
	if s.Recorder != nil {
		s.Recorder.Finish(s.Constants, &s.State)
	}
}

// Advance runs the next turn.
func (s *Simulation[W, I]) Advance(t *turn.Turn[I]) (Result, error) {
	var recorded []byte
	if s.Recorder != nil && s.Recorder.IsOn() {
		s.Recorder.Begin(s.Constants, &s.State, s.History)
		recorded = t.Append(nil, s.Players, t.Tick-s.Tick-1)
	}
	if err := s.remember(); err != nil {
		return Result{}, err
	}
	s.Tick, s.encoded, s.image = t.Tick, nil, nil
	s.Players, s.Ran = append(s.Players[:0], t.Players...), s.Ran.After(t.Commands)
	if recorded != nil { // also a turn that panics, since that is the one to look at
		defer func() { s.Recorder.Add(recorded, s.History) }()
	}
	return s.Run(s.World, t)
}

func (s *Simulation[W, I]) remember() error {
	if !s.looksBack {
		return nil
	}
	im, err := s.Image()
	if err == nil {
		s.addPast(im)
	}
	return err
}

func (s *Simulation[W, I]) addPast(im *Image) {
	if len(s.History) > int(s.Rate) {
		s.History = slices.Delete(s.History, 0, 1)
	}
	if s.folder != nil && len(s.History) > 0 {
		last := &s.History[len(s.History)-1]
		last.folded, last.Image = new(s.folder.Fold(last.Image.World, im.World)), &Image{Tick: last.Tick, Players: last.Image.Players}
	}
	s.History = append(s.History, Past[W]{Tick: im.Tick, Image: im})
}

func (s *Simulation[W, I]) unfoldHistory() {
	for i := len(s.History) - 2; i >= 0 && s.History[i].folded != nil; i-- {
		past := &s.History[i]
		past.Image.World, past.folded = past.folded.Unfold(s.History[i+1].Image.World), nil
	}
	s.folder = nil
}

// Image returns the state of the last tick.
func (s *Simulation[W, I]) Image() (_ *Image, err error) {
	if s.image == nil {
		s.image, err = s.Capture(s.Rules, s.lastImage)
		s.lastImage = s.image
	}
	return s.image, err
}

// Checkpoint returns that of the last tick.
func (s *Simulation[W, I]) Checkpoint() (_ Checkpoint, err error) {
	if s.encoded == nil {
		s.encoded, err = s.Encode(s.Rules, s.size)
		s.size = len(s.encoded)
	}
	return Checkpoint{s.Constants, s.Tick, s.encoded, s.Ran}, err
}

// worldAt returns what a client drew at a position, or the nearest to it that is kept, or nil.
func (s *Simulation[W, I]) worldAt(p netclock.Position) *W {
	s.unfoldHistory()
	next := slices.IndexFunc(s.History, func(past Past[W]) bool { return past.Tick >= p.Tick })
	if next < 0 {
		return s.pastWorld(len(s.History) - 1)
	}
	to := s.pastWorld(next)
	if next == 0 || p.Fraction == 1 || !s.Rules.Style.Moves() {
		return to
	}
	from := s.pastWorld(next - 1)
	if from == nil || to == nil {
		return nil
	}
	return s.Rules.Style.Between(picture.Between(from, to, p.Fraction))
}

func (s *Simulation[W, I]) pastWorld(i int) *W {
	if i < 0 {
		return nil
	}
	past := &s.History[i]
	var decoded State[W, I]
	if past.World == nil && past.Image != nil && decoded.Restore(s.Rules, past.Image, &s.pastShelf) == nil {
		past.World = decoded.World
	}
	return past.World
}
