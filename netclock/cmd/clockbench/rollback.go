package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

var rollback = bench.Command{
	Length: 10 * time.Minute, Lists: map[string]string{"links": "lan,broadband,wifi,mobile,far"},
	Tables: []bench.Table{{Name: "rollback", Measure: rollbackTable}, {Name: "lockstep", Measure: lockstepTable}, {Name: "healing", Measure: healingTable}, {Name: "seeking", Measure: seekingTable}},
}

func (m rollbackMatch) String() string {
	host := "one hosts"
	if m.onServer {
		host = "a server"
	} else if m.lockedAt > 0 {
		host = fmt.Sprintf("one hosts, its screen locked at %.2f", m.lockedAt)
	}
	return fmt.Sprintf("%s|%d|%s", m.link.Name, m.players, host)
}

func rollbackMatches(r *bench.Run, mode netplay.Mode, sizes ...int) (all []rollbackMatch) {
	m := rollbackMatch{mode: mode, length: r.Length, seed: r.Seed}
	for _, m.link = range links(r) {
		for _, m.players = range sizes {
			for _, m.onServer = range []bool{false, true} {
				m.delay = max(1, m.leastDelay())
				all = append(all, m)
			}
		}
	}
	return all
}

// rollbackTable also has a host whose screen runs at exactly the tick rate, at each phase.
func rollbackTable(r *bench.Run) {
	matches := rollbackMatches(r, netplay.Rollback, 2, 4)
	if i := slices.IndexFunc(matches, func(m rollbackMatch) bool { return m.link.Name == "broadband" }); i >= 0 {
		locked := matches[i]
		for _, locked.lockedAt = range []float64{0.05, 0.25, 0.5, 0.75, 0.95} {
			matches = append(matches, locked)
		}
	}
	r.Head("link|players|host|delay|depth|the model's|unfairness|the model's|skipped|the model's|held %|the model's")
	for i, both := range bench.OnAllCores(matches, func(m rollbackMatch) [2]rollbackScore { return [2]rollbackScore{playInputs(r.T, m), playModel(r, m)} }) {
		ours, model := both[0], both[1]
		r.Row(matches[i].String(), "%.1f|%.2f|%.2f|%.2f|%.2f|%d|%d|%.2f|%.2f",
			ours.Delay, ours.Depth, model.Depth, ours.Unfairness, model.Unfairness, ours.Skipped, model.Skipped, ours.HeldPercent, model.HeldPercent)
		r.None("ticks skipped", ours.Skipped)
		r.AtMost("the unfairness", ours.Unfairness, 0.25)
		r.AtMost("the depth", ours.Depth, model.Depth)
		r.AtMost("% of frames held", ours.HeldPercent, model.HeldPercent)
	}
}

func lockstepTable(r *bench.Run) {
	matches := rollbackMatches(r, netplay.Lockstep, 2)
	r.Head("link|players|host|in lockstep: frames that wait %|mean delay|the best in hindsight")
	for i, s := range bench.OnAllCores(matches, func(m rollbackMatch) rollbackScore { return playInputs(r.T, m) }) {
		best := bestDelay(r, matches[i])
		r.Row(matches[i].String(), "%.2f|%.1f|%.0f", s.HeldPercent, s.Delay, best)
		r.AtMost("% of frames that wait", s.HeldPercent, 1)
		r.AtMost("the delay", s.Delay, best+2)
	}
}

// bestDelay returns the least fixed delay, in ticks, with which at most 1% of any player's frames would have waited in lockstep.
// It is that of an ideal relay on the same links: it passes each input on at once, and every packet repeats all before it.
func bestDelay(r *bench.Run, m rollbackMatch) (best float64) {
	confirmed, downs := make([]time.Duration, m.length/frameLength+1), [][]time.Duration{}
	phase := func(tick int) time.Duration { return frameLength * time.Duration(tick%1000) / 1000 } // of frames against ticks
	for client := range m.clients() {
		taken := transits(r, trial{m.link, m.seed<<16 + uint64(client)}, m.length)
		downs = append(downs, taken[1])
		read := func(tick int) time.Duration { return time.Duration(tick)*frameLength + phase(tick*(client+1)) }
		for tick, at := range firstArrivals(taken[0], read) {
			confirmed[tick] = max(confirmed[tick], at)
		}
	}
	for client, down := range downs {
		var needed bench.Series
		for tick, at := range firstArrivals(down, func(tick int) time.Duration { return confirmed[tick] }) {
			needed.Add(math.Ceil(float64(at-phase(tick*(client+1)))/float64(frameLength)) - float64(tick))
		}
		best = max(best, needed.Quantile(0.99))
	}
	return best
}

// firstArrivals returns when each tick's news first arrives, in its own packet or a later one.
func firstArrivals(transits []time.Duration, sent func(tick int) time.Duration) []time.Duration {
	arrivals, first := make([]time.Duration, len(transits)), lost
	for tick, transit := range slices.Backward(transits) {
		first = min(first, sent(tick)+transit)
		arrivals[tick] = first
	}
	return arrivals
}
