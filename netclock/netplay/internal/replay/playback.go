package replay

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/version1"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Playback runs the turns of a file.
type Playback[W, I any] struct {
	// Its caller takes these two.
	Effects    []wire.Record
	Mismatches []match.Mismatch

	file     *File
	format   match.Format[W, I]
	sim      *match.Simulation[W, I]
	keyframe keyframe      // the last; it has no state after a jump
	next     int64         // the offset of the next chunk
	turns    wire.Reader   // what is left of the last
	time     time.Duration // at the end of the simulation's tick
	before   W             // the world a tick earlier, if things are blended
}

// NewPlayback returns one that must first seek.
func NewPlayback[W, I any](file *File, sim *match.Simulation[W, I]) *Playback[W, I] {
	format := sim.Rules.Format()
	if file.version == 1 {
		format = match.Format[W, I]{Input: parseVersion1[I], World: func(data []byte, w *W, _ int) error { return version1.Decode(data, w) }}
	}
	return &Playback[W, I]{file: file, format: format, sim: sim}
}

func parseVersion1[I any](in *turn.Input[I], data []byte) error {
	var value I
	if len(data) == 0 {
		return nil
	}
	if err := version1.DecodeInput(data, &value); err != nil {
		return err
	}
	return in.Set(value)
}

// State returns that of the last tick that has run.
func (p *Playback[W, I]) State() *match.State[W, I] { return &p.sim.State }

// Match returns that of State.
func (p *Playback[W, I]) Match() netclock.MatchID { return p.sim.Match }

// Me returns who has recorded it.
func (p *Playback[W, I]) Me() wire.Seat { return p.keyframe.me }

// Seek moves to a time within the file, and gives no effects. With mayGoOn, it runs on from where it is if that is nearer than a keyframe.
func (p *Playback[W, I]) Seek(to time.Duration, mayGoOn bool) error {
	keyframes := p.file.keyframes
	earlier := sort.Search(len(keyframes), func(i int) bool { return keyframes[i].time >= to })
	if from := keyframes[max(earlier-1, 0)]; !mayGoOn || from.time > p.time {
		p.next, p.time, p.turns, p.keyframe = from.offset, from.time, wire.Reader{}, keyframe{}
		if err := p.readChunk(); err != nil {
			return err
		}
	}
	err := p.RunUpTo(to)
	p.Effects = nil
	return err
}

// RunUpTo runs the ticks that begin before a time.
func (p *Playback[W, I]) RunUpTo(target time.Duration) (err error) {
	for err == nil && (p.time < target || (target == p.file.Length && p.next < p.file.end)) { // the last keyframe is compared too
		if len(p.turns.Rest) == 0 {
			err = p.readChunk()
		} else {
			err = p.runTurn(target)
		}
	}
	return err
}

func (p *Playback[W, I]) runTurn(target time.Duration) error {
	t, err := turn.ReadWith(p.turns.Bytes(len(p.turns.Rest)), p.sim.Tick, p.sim.Players, p.format.Input)
	if err != nil {
		return damagedAt(p.next, err)
	}
	p.time += p.sim.Rate.TickLength()
	if isDrawn := p.time >= target; isDrawn && p.sim.Rules.Style.Moves() {
		if err := p.sim.Rules.Plan.Copy(&p.before, p.sim.World); err != nil {
			return err
		}
	}
	result, err := p.sim.Advance(&t)
	for _, e := range result.Effects {
		if e.IsFor(p.Me()) && len(p.Effects) < effect.MaxWaiting {
			p.Effects = append(p.Effects, e.Record)
		}
	}
	return cmp.Or(err, p.file.glossary.Check(p.sim.Rules.Terms(), "here", "in the replay"))
}

func (p *Playback[W, I]) readChunk() error {
	c, err := p.file.chunkAt(p.next)
	if err != nil {
		return err
	}
	p.next = c.end
	switch c.kind {
	case keyframeChunk:
		err = p.takeKeyframe(c.data)
	case turnsChunk:
		p.turns = wire.Reader{Rest: c.data}
	case pastChunk:
		err = p.takePast(c.data)
	default:
	}
	if err != nil {
		return damagedAt(p.next, err)
	}
	return nil
}

// takeKeyframe reports a world that differs from the recorded one, and goes on from the recorded.
func (p *Playback[W, I]) takeKeyframe(data []byte) error {
	k, err := readKeyframe(data)
	if err != nil {
		return err
	}
	recorded := match.State[W, I]{Tick: k.Tick}
	if err := recorded.DecodeAs(p.format, k.State, p.sim.Rules.MaxStateSize); err != nil {
		return err
	}
	if follows := p.keyframe.State != nil && k.Moment() == p.sim.Moment(); follows {
		field, differs := p.sim.Rules.Plan.Difference(p.sim.World, recorded.World)
		if differs && (p.file.version > 1 || !version1.AreAlike(p.sim.World, recorded.World)) {
			p.Mismatches = append(p.Mismatches, match.Mismatch{Tick: k.Tick, Field: field})
		}
	}
	k.IsVersion1 = p.file.version == 1
	p.keyframe, p.sim.Audience = k, []wire.Seat{k.me}
	p.sim.Restart(k.Constants, recorded)
	for _, tick := range k.past {
		p.sim.History = append(p.sim.History, match.Past[W]{Tick: tick})
	}
	return nil
}

func (p *Playback[W, I]) takePast(data []byte) error {
	r, history := wire.Reader{Rest: data}, p.sim.History
	tick := r.Tick()
	i := slices.IndexFunc(history, func(past match.Past[W]) bool { return past.Tick == tick })
	if i < 0 || history[i].World != nil {
		return wire.ErrMalformed
	}
	state, err := delta.Apply(p.keyframe.State, r.Rest, match.MaxEncodedSize(p.sim.Rules.MaxStateSize))
	if err != nil {
		return err
	}
	var past match.State[W, I]
	err = past.DecodeAs(p.format, state, p.sim.Rules.MaxStateSize)
	history[i].World = past.World
	return err
}

// WorldAt needs a time within the last tick that has run.
func (p *Playback[W, I]) WorldAt(at time.Duration) W {
	if at < p.time {
		return *p.sim.Rules.Style.Between(picture.Between(&p.before, p.sim.World, 1-float64(p.time-at)/float64(p.sim.Rate.TickLength())))
	}
	return *p.sim.World
}
