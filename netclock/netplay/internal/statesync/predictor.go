package statesync

import (
	"slices"
	"sort"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Frame is a client's state at one tick: the host's, or a prediction. It is never changed.
type Frame[W, I any] struct {
	// The players of a snapshot have what is expected of their next inputs, and so do those of a prediction from it.
	match.State[W, I]
	image   *match.Image // of a snapshot
	effects []effect.Emitted
	ahead   netclock.Tick // of the snapshot that it is predicted from
	// lateTaps are this player's, for ticks that the host has run without them. The host will run them
	// when they come, so they stay in the prediction, and the shots that they fired do not vanish meanwhile.
	lateTaps turn.LateTaps[I]
	// hasSkipped says that some ticks since the snapshot were not run, as after an outage. What happens in it is then
	// really due at another tick, so its effects could not be told from the true ones, and are not given.
	hasSkipped bool
}

func (f *Frame[W, I]) still() picture.Still[W] { return picture.Still[W]{World: f.World, Tick: f.Tick} }

// findLateTaps is for a snapshot that has every tap up to a tick.
func (f *Frame[W, I]) findLateTaps(settled netclock.Tick, own func(netclock.Tick) turn.Action[I], limits turn.Limits) {
	for tick := max(settled, f.Tick-limits.Tap) + 1; tick <= f.Tick; tick++ {
		if a := own(tick); !a.Missing && a.HasTap() {
			f.lateTaps.Add(tick, a)
		}
	}
}

// A predictor runs ticks ahead of the host. The other players go on as they last did, or as the hints say.
type predictor[W, I any] struct {
	runner  match.Runner[W, I]
	me      wire.Seat
	hints   hints[I]
	begun   begunTick[W, I]
	players []turn.Player[I] // of the step that is running
	effects []effect.Effect  // of the predicted ticks, in order
}

// A begunTick is the one that is being drawn. Its input is known as it begins, so it is run whole, and once.
type begunTick[W, I any] struct {
	before, after *Frame[W, I]
	input         string
	missing       bool
	isStale       bool // by a hint
}

func (p *predictor[W, I]) restart(c match.Constants) {
	p.runner.Constants, p.begun, p.effects, p.hints = c, begunTick[W, I]{}, nil, nil
}

func (p *predictor[W, I]) step(before *Frame[W, I], tick netclock.Tick, own turn.Action[I], isPartial bool, now match.Now) (f *Frame[W, I], err error) {
	f = p.begun.after
	if before != p.begun.before || f.Tick != tick || own.Data != p.begun.input || own.Missing != p.begun.missing || p.begun.isStale {
		if f, err = p.predict(before, tick, own, now); err != nil {
			return nil, err
		}
	}
	if isPartial {
		p.begun = begunTick[W, I]{before, f, own.Data, own.Missing, false}
	}
	return f, nil
}

func (p *predictor[W, I]) predict(before *Frame[W, I], tick netclock.Tick, own turn.Action[I], now match.Now) (*Frame[W, I], error) {
	f := &Frame[W, I]{lateTaps: before.lateTaps, ahead: before.ahead + 1, hasSkipped: before.hasSkipped || before.Tick != tick-1}
	f.Tick, f.Players, f.World = tick, before.Players, new(W)
	if !f.lateTaps.IsEmpty() {
		own = f.lateTaps.Apply(tick, own, turn.LimitsAt(p.runner.Rate, now.Scale))
	}
	p.players = append(p.players[:0], before.Players...)
	if p.hints.apply(tick, p.players) {
		f.Players = slices.Clone(p.players)
		for i := range f.Players {
			if !f.Players[i].Equal(&before.Players[i].Action) {
				f.Players[i].GuessNext()
			}
		}
	}
	if i, plays := turn.Find(p.players, p.me); plays && !p.players[i].Away {
		p.players[i].Action = p.runner.Rules.Legal.Allow(own)
	}
	result, err := p.runner.RunFrom(before.World, f.World, &turn.Turn[I]{Tick: tick, Players: p.players})
	if !f.hasSkipped {
		f.effects = result.Effects
	}
	return f, err
}

func (p *predictor[W, I]) firstEffectFrom(tick netclock.Tick) int {
	return sort.Search(len(p.effects), func(i int) bool { return p.effects[i].Tick >= tick })
}

func (p *predictor[W, I]) dropEffectsFrom(tick netclock.Tick) {
	p.effects = p.effects[:p.firstEffectFrom(tick)]
}

// effectsAfter forgets the earlier ones. In a long outage, it forgets the oldest too, which have been given.
func (p *predictor[W, I]) effectsAfter(tick netclock.Tick) []effect.Effect {
	kept := p.effects[max(p.firstEffectFrom(tick+1), len(p.effects)-effect.MaxWaiting):]
	p.effects = append(p.effects[:0], kept...)
	return p.effects
}
