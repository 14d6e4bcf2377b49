package main

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

// stillDistance is the least move, in px, that counts as motion.
const stillDistance = 1e-3

// lagSamples are the times from a press to the first Draw that moves, in ms. A press counts on a screen on which its ship stood still.
type lagSamples struct {
	own, other bench.Series

	// These add up to other. In one world only the first two are measured.
	read  bench.Series // waiting for the Update and the tick that read the key
	up    bench.Series // until the first copy of the input is at the host
	lead  bench.Series // until the host runs it
	down  bench.Series // until a snapshot with the motion is at the other client
	frame bench.Series // until an Update hands that to the game
	delay bench.Series // until the interpolated timeline reaches the motion
	draw  bench.Series // until the next Draw
}

func (s *lagSamples) add(m *match, player int) {
	for _, press := range m.scripts[player].strokes {
		if !press.fromRest || press.down >= m.end() {
			continue
		}
		log := &m.clients[player]
		if i, ok := firstMotion(log, press.down, press.key, ownSprite); ok {
			s.own.Add(bench.Millis(log.draws[i].at - press.down))
		}
		s.addOther(m, player, press)
	}
}

// firstMotion returns the first Draw from a time on in which a ship goes a key's way. It fails if the ship was moving.
func firstMotion(log *clientLog, from time.Duration, way key, ship func(drawing) sprite) (index int, ok bool) {
	moved := func(i int) float64 { return ship(log.draws[i]).x - ship(log.draws[i-1]).x }
	first := log.firstDraw(from)
	if math.Abs(moved(first-1)) > stillDistance {
		return 0, false
	}
	for i := first; i < len(log.draws); i++ {
		if moved(i)*float64(way) > stillDistance {
			return i, true
		}
	}
	return 0, false
}

// addOther follows a press to the other's screen. It leaves out a tap that the host never ran.
func (s *lagSamples) addOther(m *match, player int, press stroke) {
	readings, viewer := m.clients[player].readings, &m.clients[opponent(player)]
	first := sort.Search(len(readings), func(i int) bool { return readings[i].at >= press.down })
	count := slices.IndexFunc(readings[first:], func(r reading) bool { return r.steer != int8(press.key) })
	if count <= 0 {
		return
	}
	tick := slices.IndexFunc(m.host.ticks, func(t hostTick) bool {
		index := int(t.ships[player].input.Serial) - 1
		return first <= index && index < first+count
	})
	if tick < 0 {
		return
	}
	read, ran := readings[first].at, m.host.ticks[tick].at
	arrived := ran
	for index := first; index < first+count; index++ {
		if at, ok := m.arrivals[inputID{m.peers[player], uint32(index + 1)}]; ok {
			arrived = min(arrived, at)
		}
	}
	news, ok := viewer.firstNews(tick)
	known := news.handed
	if m.contender.isOneWorld { // it need not wait for the snapshot
		known = arrived
	}
	if !ok {
		return
	}
	i, ok := firstMotion(viewer, known, press.key, otherSprite)
	if !ok {
		return
	}
	drawn := viewer.draws[i].at
	s.other.Add(bench.Millis(drawn - press.down))
	s.read.Add(bench.Millis(read - press.down))
	if s.up.Add(bench.Millis(arrived - read)); m.contender.isOneWorld {
		return
	}
	reached := min(max(timeAt(viewer.draws[i-1], viewer.draws[i], float64(tick-1)), news.handed), drawn)
	s.lead.Add(bench.Millis(ran - arrived))
	s.down.Add(bench.Millis(news.arrived - ran))
	s.frame.Add(bench.Millis(news.handed - news.arrived))
	s.delay.Add(bench.Millis(reached - news.handed))
	s.draw.Add(bench.Millis(drawn - reached))
}

// timeAt returns when the interpolated timeline was at an instant, by two Draws near it.
func timeAt(a, b drawing, instant float64) time.Duration {
	if b.other.tick <= a.other.tick {
		return a.at
	}
	share := (instant - a.other.tick) / (b.other.tick - a.other.tick)
	return a.at + time.Duration(share*float64(b.at-a.at))
}
