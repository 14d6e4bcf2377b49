package main

import (
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const (
	rollbackRate, predictionLimit = 60, 8
	rollbackWarmUp                = 15 * time.Second
	slowScreen                    = time.Second * 100 / 5994
)

// screens are the players' frame times. None is exactly a tick, so each passes through every phase against the shared clock.
var screens = []time.Duration{time.Second * 100 / 6005, slowScreen, time.Second * 100 / 5997, time.Second * 100 / 6002}

// A rollbackMatch is one with inputs alone.
type rollbackMatch struct {
	mode           netplay.Mode
	link           netsim.Profile
	players, delay int
	onServer       bool    // else the first player hosts
	lockedAt       float64 // if set, the share of a tick at which each of the first player's frames comes
	length         time.Duration
	seed           uint64
}

func (m rollbackMatch) clients() int {
	if m.onServer {
		return m.players
	}
	return m.players - 1
}

// leastDelay returns the input delay with which the limit of prediction covers the way from one player to another.
func (m rollbackMatch) leastDelay() int {
	up, down := m.link.Up.Delay+2*m.link.Up.Jitter, m.link.Down.Delay+2*m.link.Down.Jitter
	way := max(up, down)
	if m.clients() > 1 {
		way = up + down
	}
	return int(way/frameLength) + 2 - predictionLimit
}

func (m rollbackMatch) input(player int) func() pad {
	return wander(m.seed<<16+uint64(player), rollbackRate/3)
}

// rollbackCounts are one player's.
type rollbackCounts struct {
	frames, held, skipped int
	changes               int // of its own input
	replayed              int
	delay                 int // summed over the frames
}

// A rollbackScore is over all of a match's players.
type rollbackScore struct {
	// Depth is the ticks that a player replays for each change of another's input.
	Depth, Unfairness float64
	Skipped           int
	HeldPercent       float64 // of the worst player's frames
	Delay             float64
}

func poolCounts(all []rollbackCounts) (s rollbackScore) {
	var depths []float64
	changes := 0
	for _, c := range all {
		changes += c.changes
	}
	for _, c := range all {
		depths = append(depths, float64(c.replayed)/float64(changes-c.changes))
		s.Depth += depths[len(depths)-1] / float64(len(all))
		s.Skipped += c.skipped
		s.HeldPercent = max(s.HeldPercent, 100*float64(c.held)/float64(c.frames))
		s.Delay = max(s.Delay, float64(c.delay)/float64(c.frames))
	}
	s.Unfairness = slices.Max(depths) - slices.Min(depths)
	return s
}

// A tally is the least world that depends on every input, and shows the instant that is drawn.
type tally struct {
	Ticks float64
	Sum   int
}

func tallyRules(mode netplay.Mode) netplay.Rules[tally, pad] {
	return netplay.Rules[tally, pad]{
		Name: "tally", Mode: mode,
		Step: func(w *tally, t netplay.Turn[pad]) {
			w.Ticks++
			for _, p := range t.Players {
				w.Sum += int(p.Input.X) + 3*int(p.Input.Y)
			}
		},
		Blend: func(from, to tally, factor float64) tally {
			return tally{netplay.Lerp(from.Ticks, to.Ticks, factor), to.Sum}
		},
	}
}

func playInputs(t *testing.T, m rollbackMatch) (score rollbackScore) {
	counts := make([]rollbackCounts, m.players)
	input := func(i int) func() pad {
		read, last := m.input(i), pad{}
		return func() pad {
			if next := read(); next != last {
				last = next
				counts[i].changes++
			}
			return last
		}
	}
	rules, setup := tallyRules(m.mode), netplaytest.Setup[pad]{Config: bench.Quiet(rollbackRate), Seed: m.seed}
	if m.mode == netplay.Rollback {
		setup.Options = netplay.Options{InputDelay: m.delay, FixedDelay: true, PredictionLimit: predictionLimit}
	}
	if !m.onServer {
		setup.HostInput = input(0)
	}
	netplaytest.Run(t, rules, setup, func(_ *testing.T, match *netplaytest.Match[tally, pad]) {
		var players []*netplaytest.Peer[tally, pad]
		if !m.onServer {
			players = append(players, match.Host)
		}
		for len(players) < m.players {
			players = append(players, match.JoinWith(m.link, input(len(players)), rules, setup.Options))
		}
		for i, p := range players {
			p.FrameTime = screens[i]
			countFrames(p, &counts[i])
		}
		if m.lockedAt > 0 {
			lockScreen(players[0], m.lockedAt)
		}
		match.Play(rollbackWarmUp)
		clear(counts)
		match.Play(m.length)
		score = poolCounts(counts)
		match.Settle()
	})
	return score
}

func lockScreen(p *netplaytest.Peer[tally, pad], phase float64) {
	p.Game.Clock().OnAdvance(func() {
		p.FrameTime = time.Duration((1 + phase - p.Game.Clock().TickFactor()) * float64(frameLength))
	})
}

// countFrames takes for a skipped tick any frame that moves by half a tick too much or too little, with no hold to explain it.
func countFrames(p *netplaytest.Peer[tally, pad], c *rollbackCounts) {
	var last netplay.Stats
	var drawn float64
	wasHeld := false
	p.OnDraw = func(v netplay.View[tally]) {
		s, moved := p.Game.Stats(), v.Predicted.Ticks-drawn
		isHeld := s.StarvedFrames > last.StarvedFrames
		c.frames++
		c.replayed += int(s.ReplayedTicks - last.ReplayedTicks)
		c.delay += s.InputDelay + s.Behind
		if isHeld {
			c.held++
		} else if !wasHeld && (moved < 0.5 || moved > 1.5) {
			c.skipped++
		}
		last, drawn, wasHeld = s, v.Predicted.Ticks, isHeld
	}
}
