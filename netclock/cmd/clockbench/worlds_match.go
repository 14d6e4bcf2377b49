package main

import (
	"runtime"
	"testing"
	"time"
	_ "unsafe" // for linkname

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const worldRate, worldPlayers = 30, 8

// realTime reads the machine's clock, which package time hides from code in virtual time.
//
//go:linkname realTime runtime.nanotime
func realTime() time.Duration

// A worldMatch is a dedicated server and its players, in one of the five worlds.
type worldMatch struct {
	world, scale, players int
	mode                  netplay.Mode
	tags                  netplay.Worlds // or 0 for none
	blends                bool
	otherBits, hides      bool
	link                  string
	length                time.Duration
}

// A worldScore is the mean over a match's clients.
type worldScore struct {
	down, up                  float64 // kB/s at a client's socket, with IP and UDP
	snapshotBytes, starved    float64
	age, joins                bench.Series // ms: of the newest state in each frame, and until the host takes a player's inputs
	mismatches                int
	hostTime, update, view    float64 // µs for each tick, and for each frame
	hostKB, clientKB, garbage float64 // what each keeps, and what a frame allocates
}

func (s worldMatch) play(r *bench.Run) worldScore {
	rules := fiveWorlds[s.world].rules(s.scale)
	if rules.Mode = s.mode; s.hides {
		rules.Hide = hideFarThings
	}
	if !s.blends {
		rules.Blend = nil
	}
	switch {
	case s.tags != 0:
		tagged := netplay.Rules[taggedField, pad]{
			Name: rules.Name, Mode: s.mode, Worlds: s.tags,
			Start: func() taggedField { return taggedField(rules.Start()) },
			Step:  func(w *taggedField, t netplay.Turn[pad]) { rules.Step((*field)(w), t) },
		}
		return playWorld(r, s, tagged, tagged)
	case s.otherBits:
		return playWorld(r, s, rules, withOtherBits(rules))
	}
	return playWorld(r, s, rules, rules)
}

func playWorld[W any](r *bench.Run, s worldMatch, rules, clientRules netplay.Rules[W, pad]) (score worldScore) {
	const warmUp = 6 * time.Second
	setup := netplaytest.Setup[pad]{Config: bench.Quiet(worldRate), Seed: r.Seed, Options: netplay.Options{MaxStateSize: 8 << 20}}
	netplaytest.Run(r.T, rules, setup, func(_ *testing.T, m *netplaytest.Match[W, pad]) {
		for i := range s.players {
			start, p := time.Now(), m.JoinWith(bench.Get(netsim.Named(s.link)), wander(r.Seed<<16+uint64(i), worldRate/3), clientRules, setup.Options)
			p.Game.OnMismatch(func(netplay.Mismatch) { score.mismatches++ })
			p.OnDraw = func(v netplay.View[W]) {
				if loop := p.Game.Loop(); v.Ready && (loop == nil || loop.Stats().Inputs > 0) {
					score.joins.Add(bench.Millis(time.Since(start)))
					p.OnDraw = nil
				}
			}
		}
		m.Play(warmUp)
		measureFrames(m, s.length, &score)
		score.garbage = weighFrames(m, m.Clients[0])
		all := memory()
		m.Clients[0].Game.Clock().Stop()
		m.Clients[0].View = netplay.View[W]{}
		rest := memory()
		m.Host.Game.Clock().Stop()
		score.clientKB, score.hostKB = all-rest, rest-memory()
	})
	return score
}

func measureFrames[W any](m *netplaytest.Match[W, pad], length time.Duration, score *worldScore) {
	var start, hostTime, updates, views time.Duration
	m.Host.OnUpdate = func() { start = realTime() }
	m.Host.Game.Clock().OnAdvance(func() { hostTime += realTime() - start })
	for _, p := range m.Clients {
		clock := p.Game.Clock()
		p.OnUpdate = m.Host.OnUpdate
		defer clock.OnAdvance(func() { updates, start = updates+realTime()-start, realTime() })()
		p.OnDraw = func(netplay.View[W]) {
			views += realTime() - start
			_, tick := p.Game.Confirmed()
			score.age.Add(bench.Millis(clock.Time() - clock.Rate().Duration(tick)))
		}
	}
	before := sumStats(m.Clients)
	upBefore, downBefore := carried(m.Clients)
	m.Play(length)
	after := sumStats(m.Clients)
	up, down := carried(m.Clients)

	frames, seconds := float64(after.Frames-before.Frames), length.Seconds()*float64(len(m.Clients))
	score.up, score.down = (up-upBefore)/seconds, (down-downBefore)/seconds
	score.snapshotBytes = float64(after.StateBytes-before.StateBytes) / float64(max(after.States-before.States, 1))
	score.starved = 100 * float64(after.StarvedFrames-before.StarvedFrames) / frames
	score.hostTime = 1e6 * hostTime.Seconds() / length.Seconds() / worldRate
	score.update, score.view = 1e6*updates.Seconds()/frames, 1e6*views.Seconds()/frames
}

// weighFrames returns the kB that the process allocates during one of a client's frames. The links' goroutines add a little.
func weighFrames[W any](m *netplaytest.Match[W, pad], p *netplaytest.Peer[W, pad]) float64 {
	var before, after runtime.MemStats
	var garbage bench.Series
	p.OnUpdate = func() { runtime.ReadMemStats(&before) }
	p.OnDraw = func(netplay.View[W]) {
		runtime.ReadMemStats(&after)
		garbage.Add(float64(after.TotalAlloc-before.TotalAlloc) / 1e3)
	}
	m.Play(time.Second)
	return garbage.Mean()
}

func sumStats[W any](peers []*netplaytest.Peer[W, pad]) (sum netplay.Stats) {
	for _, p := range peers {
		s := p.Game.Stats()
		sum.Frames += s.Frames
		sum.StarvedFrames += s.StarvedFrames
		sum.States += s.States
		sum.StateBytes += s.StateBytes
	}
	return sum
}

// carried returns the kB of all the peers' paths so far, with IP and UDP.
func carried[W any](peers []*netplaytest.Peer[W, pad]) (up, down float64) {
	const headers = 28
	for _, p := range peers {
		u, d := p.Path.Carried()
		up += float64(u.Bytes+headers*u.Packets) / 1e3
		down += float64(d.Bytes+headers*d.Packets) / 1e3
	}
	return up, down
}

// memory returns the kB of the live heap and the stacks.
func memory() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first leaves what pools hold
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc+stats.StackInuse) / 1e3
}
