package main

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

const (
	// A step or a distance within rounding of 0 is 0.
	rounding = 1e-6
	// A Draw on a held key is frozen if its step is under frozenStep.
	frozenStep = 0.01
	// A Draw is astray if it is further than this, in px, from the true path on either side of a respawn.
	astrayDistance = 100.0
)

// A result is the samples of one setup, over both screens and all seeds.
type result struct {
	setup
	own, other  shipSamples
	corrections correctionSamples
	respawns    int
	lost        int // matches that a client dropped out of
	lift        liftSamples
	lag         lagSamples // of flight alone
}

// shipSamples are how smoothly, how late and how truly one ship was drawn.
type shipSamples struct {
	// The steps are those of the own ship with no misprediction, and of the other's on a held key.
	steps             bench.Series
	frozenInShortGaps int // of the other's ship

	// The rest covers every Draw. The leap of a respawn is neither a step nor a distance.
	allSteps  bench.Series
	jolts     bench.Series // px from where the true motion would put it
	behind    bench.Series // the host's clock, in ms
	distances bench.Series // from the true path, in px
}

func (s *result) add(m *match) {
	if m.clients[0].isLost || m.clients[1].isLost {
		s.lost++
		return
	}
	for player := range players {
		own := newOwnView(m, player)
		log := &m.clients[player]
		for i := log.firstDraw(warmUp); i < log.firstDraw(m.end()); i++ {
			last, next := log.draws[i-1], log.draws[i]
			ownMove := newStride(last, next, ownSprite)
			otherMove := newStride(last, next, otherSprite)
			s.own.addAny(&m.host, player, ownMove)
			s.other.addAny(&m.host, opponent(player), otherMove)
			s.lift.add(own, last, next)
			s.own.addOwn(own, ownMove)
			s.other.addOther(m, player, otherMove)
		}
		s.corrections.add(own)
		s.respawns += len(m.scripts[player].respawns)
		if m.scene.name == flight.name {
			s.lag.add(m, player)
		}
	}
}

// A stride is what a ship did from one Draw to the next.
type stride struct {
	from, to    sprite
	at, elapsed time.Duration // of the second Draw, and since the first
}

func newStride(last, next drawing, ship func(drawing) sprite) stride {
	return stride{ship(last), ship(next), next.at, next.at - last.at}
}

// step returns a distance as a share of what full speed covers in the stride.
func (s stride) step(distance float64) float64 { return distance / (speed * s.elapsed.Seconds()) }

// ticks returns the first and the last tick that the stride shows a part of.
func (s stride) ticks() (first, last int) {
	first = int(s.from.tick) + 1
	return first, max(int(math.Ceil(s.to.tick)), first)
}

// moved returns how far the ship went, less the leap of a respawn.
func (s stride) moved() float64 { return withoutRespawn(s.to.x - s.from.x) }

func withoutRespawn(distance float64) float64 {
	if math.Abs(distance) < respawnDistance/2 {
		return distance
	}
	return distance - math.Copysign(respawnDistance, distance)
}

func (s *shipSamples) addStep(step float64) {
	if math.Abs(step) < rounding {
		step = 0
	}
	s.steps.Add(step)
}

func (s *shipSamples) addAny(truth *hostLog, ship int, move stride) {
	s.allSteps.Add(math.Abs(move.step(move.moved())))
	s.jolts.Add(math.Abs(move.moved() - truth.path(ship, move.to.tick) + truth.path(ship, move.from.tick)))
	s.behind.Add(truth.behind(move.at, move.to.tick))
	s.distances.Add(math.Abs(withoutRespawn(move.to.x - truth.path(ship, move.to.tick))))
}
