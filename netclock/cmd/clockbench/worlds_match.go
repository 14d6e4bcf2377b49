package main

import (
	"runtime"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A worldMatch is a dedicated server and its players, in one of the five worlds.
type worldMatch struct {
	kind                 worldKind
	mode                 netplay.Mode
	link                 string
	otherBits, hides     bool
	scale, players, rate int
	length               time.Duration
	seed                 uint64
}

// A worldScore is the mean over a match's clients.
type worldScore struct {
	// At a client's socket, with IP and UDP.
	DownKB, UpKB, DownPackets, UpPackets float64
	SnapshotBytes, AgeMilliseconds       float64
	StarvedPercent, InputDelay           float64
	Mismatches                           int
	HostMicroseconds, HostKB             float64 // for each tick, and in all
	UpdateMicroseconds                   float64
	ClientKB                             float64 // that it keeps
}

func (s worldMatch) play(t *testing.T) (score worldScore) {
	const warmUp = 6 * time.Second
	rules := s.kind.rules(s.scale)
	if rules.Mode = s.mode; s.hides {
		rules.Hide = hideFarThings
	}
	rules.Blend = nil // these matches are not about the picture
	clientRules := rules
	if s.otherBits {
		clientRules = withOtherBits(rules)
	}
	link, _ := netsim.Named(s.link) // the tables name only those that there are
	netplaytest.Run(t, rules, netplaytest.Setup[pad]{Config: quietConfig(s.rate), Seed: s.seed}, func(_ *testing.T, m *netplaytest.Match[field, pad]) {
		for i := range s.players {
			read := wander(s.seed<<16+uint64(i), s.rate/3)
			p := m.JoinWith(link, func() pad { return pad(read()) }, clientRules, netplay.Options{})
			p.Game.OnMismatch(func(netplay.Mismatch) { score.Mismatches++ })
		}
		m.Play(warmUp)
		s.measure(m, &score)
		all := liveHeap()
		m.Clients[0].Game.Clock().Stop()
		m.Clients[0].View = netplay.View[field]{}
		rest := liveHeap()
		m.Host.Game.Clock().Stop()
		score.ClientKB, score.HostKB = (all-rest)/1e3, (rest-liveHeap())/1e3
	})
	return score
}

func (s worldMatch) measure(m *netplaytest.Match[field, pad], score *worldScore) {
	var host, updates cost
	var age time.Duration
	meterFrames(m.Host, &host, new(cost))
	for _, p := range m.Clients {
		meterFrames(p, &updates, new(cost))
		onDraw, clock := p.OnDraw, p.Game.Clock()
		p.OnDraw = func(v netplay.View[field]) {
			onDraw(v)
			_, tick := p.Game.Confirmed()
			age += clock.Time() - clock.Rate().Duration(tick)
		}
	}
	before := sumStats(m.Clients)
	upBefore, downBefore := carried(m.Clients)
	m.Play(s.length)
	after := sumStats(m.Clients)
	up, down := carried(m.Clients)

	frames, clientSeconds := float64(after.Frames-before.Frames), s.length.Seconds()*float64(s.players)
	score.UpKB, score.UpPackets = perSecond(up, upBefore, clientSeconds)
	score.DownKB, score.DownPackets = perSecond(down, downBefore, clientSeconds)
	score.SnapshotBytes = float64(after.StateBytes-before.StateBytes) / float64(max(after.States-before.States, 1))
	score.AgeMilliseconds, score.StarvedPercent = 1e3*age.Seconds()/frames, 100*float64(after.StarvedFrames-before.StarvedFrames)/frames
	score.HostMicroseconds = 1e6 * host.whole.Seconds() / s.length.Seconds() / float64(s.rate)
	score.UpdateMicroseconds = 1e6 * updates.whole.Seconds() / frames
	score.InputDelay = float64(m.Clients[0].Game.Stats().InputDelay)
}

func perSecond(after, before netsim.Load, seconds float64) (kB, packets float64) {
	const headers = 28
	packets = float64(after.Packets-before.Packets) / seconds
	return (float64(after.Bytes-before.Bytes)/seconds + headers*packets) / 1e3, packets
}

func carried[W any](clients []*netplaytest.Peer[W, pad]) (up, down netsim.Load) {
	for _, p := range clients {
		u, d := p.Path.Carried()
		up, down = netsim.Load{Packets: up.Packets + u.Packets, Bytes: up.Bytes + u.Bytes}, netsim.Load{Packets: down.Packets + d.Packets, Bytes: down.Bytes + d.Bytes}
	}
	return up, down
}

func allocated() float64 {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return float64(memory.TotalAlloc)
}
