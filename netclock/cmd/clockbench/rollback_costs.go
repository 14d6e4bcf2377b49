package main

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// healingTable corrupts one client's world, again and again. It is healed at the first Draw of the right one.
func healingTable(r *bench.Run) {
	const count, gapTicks, poison = 20, 6*rollbackRate + 1, 1 << 24
	r.Head("20 corrupted states on wifi|healed in: median ms|worst|never|mismatches and states that others got")
	for _, mode := range []netplay.Mode{netplay.Rollback, netplay.Lockstep} {
		rules, spoiled := tallyRules(mode), tallyRules(mode)
		spoiled.Step = func(w *tally, t netplay.Turn[pad]) {
			if rules.Step(w, t); t.Tick%gapTicks == 0 {
				w.Sum += 2 * poison
			}
		}
		var times bench.Series
		var since time.Time
		noticed, setup := 0, netplaytest.Setup[pad]{Config: bench.Quiet(rollbackRate), Seed: r.Seed, HostInput: wander(r.Seed, 20)}
		netplaytest.Run(r.T, rules, setup, func(_ *testing.T, m *netplaytest.Match[tally, pad]) {
			others := []*netplaytest.Peer[tally, pad]{m.Host, m.Join("wifi", wander(r.Seed+1, 20))}
			for _, p := range others {
				p.Game.OnMismatch(func(netplay.Mismatch) { noticed++ })
			}
			m.JoinWith(bench.Get(netsim.Named("wifi")), wander(r.Seed+2, 20), spoiled, setup.Options).OnDraw = func(v netplay.View[tally]) {
				if isWrong := v.Predicted.Sum > poison; isWrong && since.IsZero() {
					since = time.Now()
				} else if !isWrong && !since.IsZero() {
					times.Add(bench.Millis(time.Since(since)))
					since = time.Time{}
				}
			}
			m.Play((2*count + 1) * gapTicks * frameLength / 2)
			noticed += int(sumStats(others).States) - len(others)
		})
		r.Row(mode.String(), "%.0f|%.0f|%d|%d", times.Quantile(0.5), times.Quantile(1), count-len(times), noticed)
		r.AtMost("the slowest healing in ms", times.Quantile(1), 1000)
		r.None("corruptions that stayed or that others noticed", count-len(times)+noticed)
	}
}

// seekingTable records six times the length.
func seekingTable(r *bench.Run) {
	rules, length, bots := tallyRules(netplay.Rollback), 6*r.Length, map[netplay.PlayerID]func() pad{}
	rules.Bot = func(_ *tally, bot netplay.PlayerID) pad {
		if bots[bot] == nil {
			bots[bot] = wander(r.Seed+uint64(bot), rollbackRate/3)
		}
		return bots[bot]()
	}
	var file bytes.Buffer
	setup := netplaytest.Setup[pad]{Config: bench.Quiet(rollbackRate), Options: netplay.Options{Bots: 4}}
	netplaytest.Run(r.T, rules, setup, func(_ *testing.T, m *netplaytest.Match[tally, pad]) {
		recording := bench.Get(m.Host.Game.Record(&file))
		m.Play(length)
		bench.Must(recording.Close())
	})
	var steps, most float64
	rules.Step = func(w *tally, t netplay.Turn[pad]) {
		steps++
		tallyRules(netplay.Rollback).Step(w, t)
	}
	replay, random := bench.Get(netplay.OpenReplay(rules, bytes.NewReader(file.Bytes()), nil)), rand.New(rand.NewPCG(r.Seed, 1))
	for range 500 {
		steps = 0
		bench.Must(replay.Seek(time.Duration(random.Int64N(int64(length)))))
		most = max(most, steps/rollbackRate)
	}
	r.Head("a replay of four bots|KB|the worst seek, s of Steps")
	r.Row(length.String(), "%d|%.1f", file.Len()/1e3, most)
	r.AtMost("the seconds of Steps in a seek", most, 10)
}
