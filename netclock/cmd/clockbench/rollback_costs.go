package main

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// replayingFrame returns the mean cost of the Updates that replay eight ticks.
func replayingFrame[W anySwarm](t *testing.T, kind swarmKind, seed uint64) (mean cost) {
	const depth = 8
	rules := swarmRules[W](kind)
	rules.Mode = netplay.Rollback
	setup := netplaytest.Setup[stick]{Config: quietConfig(rollbackRate), Seed: seed, Options: netplay.Options{FixedDelay: true, PredictionLimit: 2 * depth}}
	netplaytest.Run(t, rules, setup, func(_ *testing.T, m *netplaytest.Match[W, stick]) {
		link := netsim.Symmetric(netsim.Direction{Delay: (2*depth - 1) * frameLength / 4, Jitter: time.Millisecond})
		m.JoinWith(link, wander(seed, 3), rules, setup.Options).FrameTime = slowScreen
		p := m.JoinWith(link, wander(seed+1, 3), rules, setup.Options)
		m.Play(3 * time.Second)
		var start, total cost
		var replayed int64
		var count time.Duration
		p.OnUpdate = func() { replayed, start = p.Game.Stats().ReplayedTicks, costSoFar() }
		p.Game.Clock().OnAdvance(func() {
			if p.Game.Stats().ReplayedTicks-replayed == depth {
				total.addSince(start)
				count++
			}
		})
		m.Play(40 * time.Second)
		mean = cost{whole: total.whole / max(count, 1), own: total.own / max(count, 1)}
	})
	return mean
}

// A healingScore is of many corruptions of one client's world.
type healingScore struct {
	Milliseconds []float64 // from the first Draw of the wrong world to the first of the right one
	Unhealed     int
	Noticed      int64 // the mismatches and further states that the others got
}

func healing(t *testing.T, mode netplay.Mode, link netsim.Profile, seed uint64) (score healingScore) {
	const count, gapTicks, poison = 20, 6*rollbackRate + 1, 1 << 24
	rules, spoiled := tallyRules(mode), tallyRules(mode)
	spoiled.Step = func(w *tally, t netplay.Turn[stick]) {
		rules.Step(w, t)
		if t.Tick%gapTicks == 0 {
			w.Sum += 2 * poison
		}
	}
	setup := netplaytest.Setup[stick]{Config: quietConfig(rollbackRate), Seed: seed, HostInput: wander(seed, 20)}
	netplaytest.Run(t, rules, setup, func(_ *testing.T, m *netplaytest.Match[tally, stick]) {
		others := []*netplaytest.Peer[tally, stick]{m.Host, m.JoinWith(link, wander(seed+1, 20), rules, setup.Options)}
		for _, p := range others {
			p.Game.OnMismatch(func(netplay.Mismatch) { score.Noticed++ })
		}
		var since time.Time
		m.JoinWith(link, wander(seed+2, 20), spoiled, setup.Options).OnDraw = func(v netplay.View[tally]) {
			switch isWrong := v.Predicted.Sum > poison; {
			case isWrong && since.IsZero():
				since = time.Now()
			case !isWrong && !since.IsZero():
				score.Milliseconds, since = append(score.Milliseconds, 1e3*time.Since(since).Seconds()), time.Time{}
			}
		}
		m.Play((2*count + 1) * gapTicks * frameLength / 2)
		score.Noticed += sumStats(others).States - int64(len(others))
	})
	score.Unhealed = count - len(score.Milliseconds)
	return score
}

// A seekingScore is of a replay of four bots.
type seekingScore struct {
	KB, OpenMilliseconds        float64
	WorstSeconds, WorstSeekMsec float64 // the play that one seek runs, and the real time that it takes
}

func seeking(t *testing.T, length time.Duration, seed uint64) (score seekingScore, err error) {
	steps, rules, bots := 0, tallyRules(netplay.Rollback), map[netplay.PlayerID]func() stick{}
	rules.Bot = func(_ *tally, bot netplay.PlayerID) stick {
		if bots[bot] == nil {
			bots[bot] = wander(seed+uint64(bot), rollbackRate/3)
		}
		return bots[bot]()
	}
	var file bytes.Buffer
	setup := netplaytest.Setup[stick]{Config: quietConfig(rollbackRate), Options: netplay.Options{Bots: 4}}
	netplaytest.Run(t, rules, setup, func(_ *testing.T, m *netplaytest.Match[tally, stick]) {
		var recording *netplay.Recording
		if recording, err = m.Host.Game.Record(&file); err == nil {
			m.Play(length)
			err = recording.Close()
		}
	})
	if err != nil {
		return score, err
	}
	counted := rules
	counted.Step = func(w *tally, t netplay.Turn[stick]) {
		steps++
		rules.Step(w, t)
	}
	start := time.Now()
	replay, err := netplay.OpenReplay(counted, bytes.NewReader(file.Bytes()), nil)
	score.KB, score.OpenMilliseconds = float64(file.Len())/1e3, 1e3*time.Since(start).Seconds()
	random := rand.New(rand.NewPCG(seed, 1))
	for i := 0; i < 500 && err == nil; i++ {
		steps, start = 0, time.Now()
		err = replay.Seek(time.Duration(random.Int64N(int64(length))))
		score.WorstSeconds = max(score.WorstSeconds, float64(steps)/rollbackRate)
		score.WorstSeekMsec = max(score.WorstSeekMsec, 1e3*time.Since(start).Seconds())
	}
	return score, err
}
