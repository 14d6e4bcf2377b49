package main

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

const (
	// A Draw is a snap if it is over snapDistance px from where the ship's own motion would put it.
	snapDistance = 10.0
	// An error is gone once it is under goneDistance px.
	goneDistance = 0.1
)

// An ownView holds a client's prediction against what the host did.
type ownView struct {
	match   *match
	player  int
	log     *clientLog
	steered []float64 // by tick: where the player's keys alone put the ship
	// A correction lasts from the snapshot that tells of a mispredicted tick until the
	// error must be gone. A tick is mispredicted if the host moved the ship otherwise than the keys did.
	corrections []spell
}

type spell struct{ start, end time.Duration }

func newOwnView(m *match, player int) *ownView {
	v := &ownView{match: m, player: player, log: &m.clients[player]}
	var x float64
	for _, steer := range v.log.steers {
		x += float64(steer) * speed / float64(m.screen.tickRate)
		v.steered = append(v.steered, x)
	}
	for tick := 1; tick < len(v.steered); tick++ {
		if math.Abs(v.offset(tick)-v.offset(tick-1)) > rounding {
			v.noteMisprediction(tick)
		}
	}
	return v
}

// offset returns how far the host had the ship from where the keys put it.
func (v *ownView) offset(tick int) float64 {
	return v.match.host.ship(v.player, tick).x - v.steered[tick]
}

func (v *ownView) noteMisprediction(tick int) {
	news, heard := v.log.firstNews(tick)
	draws := v.log.draws
	// On a short link the news can come before the tick is drawn.
	shown := sort.Search(len(draws), func(i int) bool { return draws[i].own.tick >= float64(tick) })
	if heard && shown < len(draws) {
		v.corrections = append(v.corrections, spell{news.handed, max(news.handed, draws[shown].at) + errorLifeTarget})
	}
}

func (v *ownView) isCorrecting(at time.Duration) bool {
	return slices.ContainsFunc(v.corrections, func(s spell) bool { return s.start <= at && at <= s.end })
}

func (v *ownView) steeredAt(instant float64) float64 {
	tick, fraction := math.Modf(instant)
	return lerp(v.steered[int(tick)], v.steered[int(tick)+1], fraction)
}

// heading returns the way that the ship last steered, up to a tick.
func (v *ownView) heading(tick int) float64 {
	for _, steer := range slices.Backward(v.log.steers[:tick+1]) {
		if steer != 0 {
			return float64(steer)
		}
	}
	return 1
}

// addOwn counts a step along the ship's heading. In the Draw that holds a turn, either way is forward.
func (s *shipSamples) addOwn(v *ownView, move stride) {
	if v.isCorrecting(move.at) {
		return
	}
	first, last := move.ticks()
	step := move.step(move.moved()) * v.heading(last)
	steers := v.log.steers[first : last+1]
	if slices.Contains(steers, 1) && slices.Contains(steers, -1) {
		step = math.Abs(step)
	}
	s.addStep(step)
}

// correctionSamples are how the own ship took the host's corrections.
type correctionSamples struct {
	jolts bench.Series // px from where the ship's own motion would put it
	// An error lasts until the ship is drawn on the path as the client then knows it, or until the next correction.
	lives  bench.Series
	played time.Duration
}

func (s *correctionSamples) add(v *ownView) {
	s.played += v.match.length
	draws := v.log.draws
	var offset float64
	var since time.Duration // of the error that is open, or 0
	for i := v.log.firstDraw(warmUp); i < v.log.firstDraw(v.match.end()); i++ {
		last, next := draws[i-1], draws[i]
		steered := v.steeredAt(next.own.tick)
		motion := steered - v.steeredAt(last.own.tick)
		s.jolts.Add(math.Abs(withoutRespawn(next.own.x - last.own.x - motion)))

		known := v.offset(min(v.log.newestBy(next.at), int(next.own.tick)))
		if math.Abs(known-offset) > rounding {
			if since != 0 {
				s.lives.Add(bench.Millis(next.at - since))
			}
			offset = known
			since = next.at
		}
		if since != 0 && math.Abs(next.own.x-steered-offset) < goneDistance {
			s.lives.Add(bench.Millis(next.at - since))
			since = 0
		}
	}
	if since != 0 {
		s.lives.Add(bench.Millis(v.match.end() - since))
	}
}
