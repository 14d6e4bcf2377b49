package netplay

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/snapshot"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/tape"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A playback runs the turns of a replay file.
type playback[W, I any] struct {
	file       *replayFile
	simulation *simulation[W, I]
	onMismatch func(Mismatch)

	keyframe keyframe      // the last
	next     int64         // the offset of the next chunk
	turns    wire.Reader   // what is left of the last
	time     time.Duration // at the end of the simulation's tick
	before   W             // the world a tick earlier, if the game has a Blend
}

// jumpTo goes on from a keyframe.
func (p *playback[W, I]) jumpTo(place keyframePlace) error {
	p.next, p.time, p.turns, p.keyframe = place.offset, place.time, wire.Reader{}, keyframe{}
	return p.readChunk()
}

// runUpTo runs the ticks that begin before a time, and calls ran after each.
func (p *playback[W, I]) runUpTo(target time.Duration, ran func()) error {
	for p.time < target || (target == p.file.length && p.next < p.file.end) { // the last keyframe is compared too
		if len(p.turns.Rest) == 0 {
			if err := p.readChunk(); err != nil {
				return err
			}
			continue
		}
		if err := p.runTurn(target); err != nil {
			return err
		}
		ran()
	}
	return nil
}

func (p *playback[W, I]) runTurn(target time.Duration) error {
	sim := p.simulation
	t, err := readTurn(p.turns.Bytes(len(p.turns.Rest)), &sim.state)
	if err != nil {
		return damagedAt(p.next, err)
	}
	p.time += sim.runner.rate.TickLength()
	if isDrawn := p.time >= target; isDrawn && sim.runner.rules.Blend != nil {
		if err := sim.runner.copier.Copy(&p.before, &sim.world); err != nil {
			return err
		}
	}
	return sim.run(t)
}

func (p *playback[W, I]) readChunk() error {
	c, err := tape.Read(p.file, p.next, p.file.chunkLimit)
	if err != nil {
		return err
	}
	p.next = c.End
	switch c.Kind {
	case tape.Keyframe:
		err = p.takeKeyframe(c.Data)
	case tape.Turns:
		p.turns = wire.Reader{Rest: c.Data}
	case tape.Past:
		err = p.takePast(c.Data)
	default:
	}
	if err != nil {
		return damagedAt(p.next, err)
	}
	return nil
}

// takeKeyframe reports a world that differs from the recorded one, and goes on from the recorded.
func (p *playback[W, I]) takeKeyframe(data []byte) error {
	sim := p.simulation
	k, err := readKeyframe(data)
	if err != nil {
		return err
	}
	recorded := state[W, I]{tick: k.tick}
	if err := recorded.decode(k.state, sim.options.MaxStateSize); err != nil {
		return err
	}
	if follows := p.keyframe.state != nil && k.match == p.keyframe.match && k.tick == sim.tick; follows {
		if field, differs := difference(&sim.world, &recorded.world); differs {
			p.onMismatch(Mismatch{k.tick, field})
		}
	}
	p.keyframe = k
	sim.restart(k.constants, recorded)
	for _, tick := range k.past {
		sim.past = append(sim.past, pastState[W]{tick: tick})
	}
	return nil
}

func (p *playback[W, I]) takePast(data []byte) error {
	r, sim := wire.Reader{Rest: data}, p.simulation
	tick := r.Tick()
	i := slices.IndexFunc(sim.past, func(past pastState[W]) bool { return past.tick == tick })
	if i < 0 || sim.past[i].encoded != nil {
		return wire.ErrMalformed
	}
	state, err := snapshot.ApplyDelta(p.keyframe.state, r.Rest, sim.options.maxEncodedSize())
	sim.past[i].encoded = &snapshot.State{Data: state}
	return err
}

// worldAt needs a time within the simulation's tick.
func (p *playback[W, I]) worldAt(at time.Duration) W {
	sim := p.simulation
	if blend := sim.runner.rules.Blend; blend != nil && at < p.time {
		return blend(p.before, sim.world, 1-float64(p.time-at)/float64(sim.runner.rate.TickLength()))
	}
	return sim.world
}
