package main

import (
	"log/slog"
	"runtime"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

// A swarmMatch is a dedicated server and its players, with snapshots.
type swarmMatch struct {
	swarmKind
	link          string
	players, rate int
	length        time.Duration
	seed          uint64
}

// A swarmScore is over all of a match's clients.
type swarmScore struct {
	StarvedPercent, SnapshotsPerSecond float64
	// A client's Update, and the part of that in the game's Steps, copies and decoding.
	UpdateMicroseconds, OwnMicroseconds float64
	// Its View, and the part of that in the game's Blend.
	ViewMicroseconds, BlendMicroseconds float64
	JoinMilliseconds                    []float64
}

func quietConfig(rate int) netclock.Config {
	return netclock.Config{TickRate: rate, Logger: slog.New(slog.DiscardHandler)}
}

func playSwarm[W anySwarm](t *testing.T, s swarmMatch) (score swarmScore) {
	const warmUp = 8 * time.Second
	setup := netplaytest.Setup[stick]{Config: quietConfig(s.rate), Seed: s.seed}
	netplaytest.Run(t, swarmRules[W](s.swarmKind), setup, func(_ *testing.T, m *netplaytest.Match[W, stick]) {
		for i := range s.players {
			joinSwarm(m, s, s.seed<<16+uint64(i), &score)
		}
		m.Play(warmUp)
		var clients, views cost
		for _, p := range m.Clients {
			meterFrames(p, &clients, &views)
		}
		before := sumStats(m.Clients)
		m.Play(s.length)
		after := sumStats(m.Clients)

		frames, states := float64(after.Frames-before.Frames), float64(after.States-before.States)
		score.StarvedPercent = 100 * float64(after.StarvedFrames-before.StarvedFrames) / frames
		score.SnapshotsPerSecond = states / s.length.Seconds() / float64(s.players)
		score.UpdateMicroseconds = 1e6 * clients.whole.Seconds() / frames
		score.ViewMicroseconds, score.BlendMicroseconds = 1e6*views.whole.Seconds()/frames, 1e6*views.drawing.Seconds()/frames
		score.OwnMicroseconds = 1e6 * clients.own.Seconds() / frames
	})
	return score
}

// joinSwarm notes when the player's own keys first show in a prediction.
func joinSwarm[W anySwarm](m *netplaytest.Match[W, stick], s swarmMatch, seed uint64, score *swarmScore) {
	p, start := m.Join(s.link, wander(seed, s.rate/3)), time.Now()
	p.OnDraw = func(v netplay.View[W]) {
		if v.Ready && p.Game.Loop().Stats().Inputs > 0 {
			score.JoinMilliseconds = append(score.JoinMilliseconds, 1e3*time.Since(start).Seconds())
			p.OnDraw = nil
		}
	}
}

// meterFrames adds up the costs of a peer's Advances and of its Views.
func meterFrames[W, I any](p *netplaytest.Peer[W, I], updates, views *cost) {
	var start cost
	p.OnUpdate = func() { start = costSoFar() }
	p.Game.Clock().OnAdvance(func() {
		updates.addSince(start)
		start = costSoFar()
	})
	p.OnDraw = func(netplay.View[W]) { views.addSince(start) }
}

func sumStats[W, I any](peers []*netplaytest.Peer[W, I]) (sum netplay.Stats) {
	for _, p := range peers {
		s := p.Game.Stats()
		sum.Frames += s.Frames
		sum.StarvedFrames += s.StarvedFrames
		sum.ReplayedTicks += s.ReplayedTicks
		sum.States += s.States
		sum.StateBytes += s.StateBytes
	}
	return sum
}

func liveHeap() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // the first leaves what pools hold
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc)
}
