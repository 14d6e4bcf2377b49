package replay

import (
	"slices"
	"sort"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Playback runs the turns of a file.
type Playback[W, I any] struct {
	// Its caller takes these two.
	Effects    []wire.Record
	Mismatches []match.Mismatch

	file     *File
	sim      *match.Simulation[W, I]
	keyframe keyframe      // the last; it has no state after a jump
	next     int64         // the offset of the next chunk
	turns    wire.Reader   // what is left of the last
	time     time.Duration // at the end of the simulation's tick
	before   W             // the world a tick earlier, if the game has a Blend
}

// NewPlayback returns one that must first seek.
func NewPlayback[W, I any](file *File, sim *match.Simulation[W, I]) *Playback[W, I] {
	return &Playback[W, I]{file: file, sim: sim}
}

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
	t, err := turn.Read(p.turns.Bytes(len(p.turns.Rest)), p.sim.Tick, p.sim.Players)
	if err != nil {
		return damagedAt(p.next, err)
	}
	p.time += p.sim.Rate.TickLength()
	if isDrawn := p.time >= target; isDrawn && p.sim.Rules.Blend != nil {
		if err := p.sim.Rules.Copy(&p.before, &p.sim.World); err != nil {
			return err
		}
	}
	result, err := p.sim.Advance(&t)
	for _, e := range result.Effects {
		if e.IsFor(p.Me()) && len(p.Effects) < effect.MaxWaiting {
			p.Effects = append(p.Effects, e.Record)
		}
	}
	return err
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
	if err := recorded.Decode(k.State, p.sim.Rules.MaxStateSize); err != nil {
		return err
	}
	if follows := p.keyframe.State != nil && k.Moment() == p.sim.Moment(); follows {
		if field, differs := match.Difference(&p.sim.World, &recorded.World); differs {
			p.Mismatches = append(p.Mismatches, match.Mismatch{Tick: k.Tick, Field: field})
		}
	}
	k.RepeatsIDs = p.file.version == 1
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
	if i < 0 || history[i].Encoded != nil {
		return wire.ErrMalformed
	}
	state, err := delta.Apply(p.keyframe.State, r.Rest, match.MaxEncodedSize(p.sim.Rules.MaxStateSize))
	history[i].Encoded = &match.Encoded{Data: state}
	return err
}

// WorldAt needs a time within the last tick that has run.
func (p *Playback[W, I]) WorldAt(at time.Duration) W {
	if blend := p.sim.Rules.Blend; blend != nil && at < p.time {
		return blend(p.before, p.sim.World, 1-float64(p.time-at)/float64(p.sim.Rate.TickLength()))
	}
	return p.sim.World
}
