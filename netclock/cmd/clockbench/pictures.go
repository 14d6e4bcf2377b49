package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A pictureScore is what one of a client's frames costs.
type pictureScore struct {
	UpdateMicroseconds, ViewMicroseconds float64
	UpdateGarbageKB, ViewGarbageKB       float64
	Steps, Blends                        float64
	DownKB                               float64
}

func (s pictureScore) microseconds() float64 { return s.UpdateMicroseconds + s.ViewMicroseconds }

// pictures has no targets, since its times mean something only beside another release's on the same machine.
func (n *netplayBench) pictures() []string {
	lines := []string{"a frame, µs\ta Blend: Update\tView\tBlends\twith rollback\ttags, two worlds\tone world: Update\tView\tits Steps and 3 copies\tgarbage, kB: Update\tView\tdown, kB/s"}
	for _, kind := range fiveWorlds {
		rules := kind.rules(1)
		blended, one := playPicture(n, rules), playPicture(n, withTags(rules, netplay.OneWorld))
		two := playPicture(n, withTags(rules, netplay.TwoWorlds))
		rules.Mode = netplay.Rollback
		step, clone := timeOwnWork(n.t, rules)
		lines = append(lines, fmt.Sprintf("%s\t%.0f\t%.0f\t%.1f\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%.1f\t%.2f\t%.1f", kind.name,
			blended.UpdateMicroseconds, blended.ViewMicroseconds, blended.Blends, playPicture(n, rules).microseconds(), two.microseconds(),
			one.UpdateMicroseconds, one.ViewMicroseconds, one.Steps*step+3*clone, one.UpdateGarbageKB, one.ViewGarbageKB, one.DownKB))
	}
	return lines
}

// crowd finds how many bullets a frame of 4 ms has room for, from a match with about that many.
func (n *netplayBench) crowd() []string {
	const frameMicroseconds, mostScale = 4000, 100
	lines, scale := []string{"bullets in one world\ta frame, µs\tbullets in 4 ms"}, 2
	for range 2 {
		cost := playPicture(n, withTags(fiveWorlds[1].rules(scale), netplay.OneWorld)).microseconds()
		lines = append(lines, fmt.Sprintf("%d\t%.0f\t%.0f", 1000*scale, cost, 1000*float64(scale)*frameMicroseconds/cost))
		scale = min(int(math.Ceil(float64(scale)*frameMicroseconds/cost)), mostScale)
	}
	return lines
}

func withTags(r netplay.Rules[field, pad], worlds netplay.Worlds) netplay.Rules[taggedField, pad] {
	return netplay.Rules[taggedField, pad]{
		Name: r.Name, Worlds: worlds,
		Start: func() taggedField { return taggedField(r.Start()) },
		Step:  func(w *taggedField, t netplay.Turn[pad]) { r.Step((*field)(w), t) },
	}
}

// playPicture times the frames of eight players on broadband, and counts what the first does in them.
func playPicture[W any](n *netplayBench, rules netplay.Rules[W, pad]) (score pictureScore) {
	const warmUp = 6 * time.Second
	link, _ := netsim.Named("broadband") // there is one
	setup := netplaytest.Setup[pad]{Config: quietConfig(n.usual.rate), Seed: n.usual.seed, Options: netplay.Options{MaxStateSize: 8 << 20}}
	netplaytest.Run(n.t, rules, setup, func(_ *testing.T, m *netplaytest.Match[W, pad]) {
		for i := range swarmPlayers {
			read, own := wander(n.usual.seed<<16+uint64(i), n.usual.rate/3), rules
			if i == 0 {
				own = counted(rules, &score)
			}
			m.JoinWith(link, func() pad { return pad(read()) }, own, setup.Options)
		}
		m.Play(warmUp)
		var updates, views cost
		for _, p := range m.Clients {
			meterFrames(p, &updates, &views)
		}
		p, length := m.Clients[0], n.usual.length/4
		before := p.Game.Stats().Frames
		_, downBefore := p.Path.Carried()
		score = pictureScore{}
		m.Play(length)
		frames := float64(p.Game.Stats().Frames - before)
		_, down := p.Path.Carried()
		measured := pictureScore{
			UpdateMicroseconds: 1e6 * updates.whole.Seconds() / frames / swarmPlayers, ViewMicroseconds: 1e6 * views.whole.Seconds() / frames / swarmPlayers,
			Steps: score.Steps / frames, Blends: score.Blends / frames,
		}
		measured.DownKB, _ = perSecond(down, downBefore, length.Seconds())
		measured.UpdateGarbageKB, measured.ViewGarbageKB = weighFrames(m, p)
		score = measured
	})
	return score
}

func counted[W any](rules netplay.Rules[W, pad], counts *pictureScore) netplay.Rules[W, pad] {
	step, blend := rules.Step, rules.Blend
	rules.Step = func(w *W, t netplay.Turn[pad]) { counts.Steps++; step(w, t) }
	if blend != nil {
		rules.Blend = func(from, to W, factor float64) W { counts.Blends++; return blend(from, to, factor) }
	}
	return rules
}

// weighFrames returns the kB that the process allocates during a client's Update, and its View. The links' goroutines add a little.
func weighFrames[W any](m *netplaytest.Match[W, pad], p *netplaytest.Peer[W, pad]) (update, view float64) {
	var start, frames float64
	lap := func() float64 {
		before := start
		start = allocated()
		return (start - before) / 1e3
	}
	p.OnUpdate = func() { lap(); frames++ }
	defer p.Game.Clock().OnAdvance(func() { update += lap() })()
	p.OnDraw = func(netplay.View[W]) { view += lap() }
	m.Play(2 * time.Second)
	p.OnUpdate, p.OnDraw = nil, nil
	return update / frames, view / frames
}

// timeOwnWork returns the µs of one Step, and of one copy as a game would write it.
func timeOwnWork(t *testing.T, rules netplay.Rules[field, pad]) (step, clone float64) {
	var steps, clones cost
	var count float64
	var kept field
	timed := rules
	timed.Mode, timed.Bot = netplay.Snapshots, func(_ *field, id netplay.PlayerID) pad { return pad{int8(id%3) - 1, 1} }
	timed.Step = func(w *field, t netplay.Turn[pad]) {
		start := costSoFar()
		rules.Step(w, t)
		steps.addSince(start)
		start = costSoFar()
		kept = field{slices.Clone(w.Pilots), slices.Clone(w.Movers), slices.Clone(w.Cubes), slices.Clone(w.Tiles), maps.Clone(w.ByID)}
		for y := range kept.Tiles {
			kept.Tiles[y] = slices.Clone(kept.Tiles[y])
		}
		clones.addSince(start)
		count++
	}
	setup := netplaytest.Setup[pad]{Config: quietConfig(30), Options: netplay.Options{Bots: swarmPlayers}}
	netplaytest.Run(t, timed, setup, func(_ *testing.T, m *netplaytest.Match[field, pad]) { m.Play(20 * time.Second) })
	return 1e6 * steps.whole.Seconds() / count, 1e6 * clones.whole.Seconds() / count
}
