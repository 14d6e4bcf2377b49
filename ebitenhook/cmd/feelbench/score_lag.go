package main

import (
	"math"
	"slices"
	"sort"
	"time"
)

// stillDistance is the least move, in px, that counts as motion.
const stillDistance = 1e-3

// A lagScore is the mean time from a press to the first Draw that moves, in milliseconds.
// A press counts on a screen on which its ship stood still.
type lagScore struct {
	OwnPresses, OtherPresses int
	OwnMs, OtherMs           float64

	// These add up to OtherMs. In one world only the first two are measured.
	ReadMs  float64 // waiting for the Update and the tick that read the key
	UpMs    float64 // until the first copy of the input is at the host
	LeadMs  float64 // until the host runs it
	DownMs  float64 // until a snapshot with the motion is at the other client
	FrameMs float64 // until an Update hands that to the game
	DelayMs float64 // until the interpolated timeline reaches the motion
	DrawMs  float64 // until the next Draw
}

type lagSamples struct {
	own, other                               series
	read, up, lead, down, frame, delay, draw series
}

func (s *lagSamples) add(m *match, player int) {
	for _, press := range m.scripts[player].strokes {
		if !press.fromRest || press.down >= m.end() {
			continue
		}
		log := &m.clients[player]
		if i, ok := firstMotion(log, press.down, press.key, ownSprite); ok {
			s.own.add(milliseconds(log.draws[i].at - press.down))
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
	s.other.add(milliseconds(drawn - press.down))
	s.read.add(milliseconds(read - press.down))
	if s.up.add(milliseconds(arrived - read)); m.contender.isOneWorld {
		return
	}
	reached := min(max(timeAt(viewer.draws[i-1], viewer.draws[i], float64(tick-1)), news.handed), drawn)
	s.lead.add(milliseconds(ran - arrived))
	s.down.add(milliseconds(news.arrived - ran))
	s.frame.add(milliseconds(news.handed - news.arrived))
	s.delay.add(milliseconds(reached - news.handed))
	s.draw.add(milliseconds(drawn - reached))
}

// timeAt returns when the interpolated timeline was at an instant, by two Draws near it.
func timeAt(a, b drawing, instant float64) time.Duration {
	if b.other.tick <= a.other.tick {
		return a.at
	}
	share := (instant - a.other.tick) / (b.other.tick - a.other.tick)
	return a.at + time.Duration(share*float64(b.at-a.at))
}

func (s *lagSamples) score() lagScore {
	return lagScore{
		OwnPresses: len(s.own), OtherPresses: len(s.other), OwnMs: s.own.mean(), OtherMs: s.other.mean(),
		ReadMs: s.read.mean(), UpMs: s.up.mean(), LeadMs: s.lead.mean(), DownMs: s.down.mean(),
		FrameMs: s.frame.mean(), DelayMs: s.delay.mean(), DrawMs: s.draw.mean(),
	}
}
