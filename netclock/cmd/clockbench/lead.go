package main

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

var lead = bench.Command{
	Seeds: 10, TakesFiles: true, Lists: map[string]string{"links": "all", "troubled": "clean,broadband,wifi,mobile"},
	Tables: []bench.Table{{Name: "links", Measure: leadTable}, {Name: "recovery", Measure: recoveryTable}, {Name: "recurring", Measure: recurringTable}},
}

const redundancy = 4

// A pace is how often a host ticks and sends.
type pace struct {
	tickRate      int
	snapshotEvery netclock.Tick
}

var usualPace = pace{tickRate, 3}

// A spell is a stretch of a match. The zero spell is empty.
type spell struct{ start, end time.Duration }

func (s spell) contains(t time.Duration) bool { return s.start <= t && t < s.end }

// A script says how a match is played.
type script struct {
	pace
	options predict.Options
	length  time.Duration

	rest                     spell // the host sends no snapshots
	frozenHost, frozenClient spell // that end does not call Advance
}

// A timing is the client's lead and delay in one frame.
type timing struct {
	at     time.Duration
	values [2]time.Duration
}

// A match has a sample for each tick or frame after the warm-up, in percent or in ms.
type match struct {
	late, starved, leads, delays bench.Series
	ages                         bench.Series // of the newest snapshot

	// These cover the warm-up too, and are not pooled.
	timings  []timing
	lastJump time.Duration // of the host's ticks or of the client's timelines
}

func pooled(matches []match) (all match) {
	for _, m := range matches {
		all.late.Add(m.late...)
		all.starved.Add(m.starved...)
		all.leads.Add(m.leads...)
		all.delays.Add(m.delays...)
		all.ages.Add(m.ages...)
	}
	return all
}

func (s script) play(p pair) (m match) {
	both, start := p.startPrediction(s.tickRate, &s.options), time.Now()
	defer both.host.Stop()
	defer both.client.Stop()
	var hostJump, clientJump time.Duration
	both.host.OnJump(func(netclock.Jump) { hostJump = time.Since(start) })
	both.loop.OnRestart(func() { clientJump = time.Since(start) })
	both.host.OnTick(func(step netclock.Step) {
		if step.Tick%s.snapshotEvery == 0 && !s.rest.contains(time.Since(start)) {
			_ = p.host.Send(netclock.Everyone, binary.AppendVarint(nil, int64(step.Tick))) // a failure counts as a lost packet
		}
	})
	snapshots, newest, rate := predict.NewSnapshots[keys](both.loop), netclock.Tick(0), both.client.Rate()
	both.client.OnMessage(func(message netclock.Message) {
		tick, _ := binary.Varint(message.Data)
		snapshots.Add(netclock.Tick(tick), keys{})
		newest = max(newest, netclock.Tick(tick))
	})
	var hosting sync.WaitGroup
	hosting.Go(func() { // its link goes on answering pings while it is frozen
		runFor(both.host, s.frozenHost.start)
		time.Sleep(time.Until(start.Add(s.frozenHost.end)))
		runFor(both.host, s.length-s.frozenHost.end)
	})
	clientFrames(p.seed, s.length, func(elapsed time.Duration) {
		if s.frozenClient.contains(elapsed) {
			return
		}
		both.client.Advance()
		now := both.loop.Timing()
		if m.timings = append(m.timings, timing{elapsed, [2]time.Duration{now.Lead, now.Delay}}); elapsed >= warmUp {
			ahead, behind := both.loop.Times()
			_, _, _, ok := snapshots.Between(now.Interpolated)
			m.starved.Add(bench.Percent(!ok))
			m.leads.Add(bench.Millis(ahead + rate.TickLength() - elapsed)) // an input is read as its tick begins
			m.delays.Add(bench.Millis(elapsed - behind))
			m.ages.Add(bench.Millis(elapsed - rate.Duration(newest)))
		}
	})
	hosting.Wait()
	m.late, m.lastJump = *both.late, max(hostJump, clientJump)
	return m
}

func runFor(clock *netclock.Clock, d time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	_ = clock.Run(ctx) // ends with ctx
}

// neededLeads returns the least fixed lead at which each input would have been in time, with a perfect clock. An input that
// falls due between two frames goes with the second and the next three. Over all leads and phases, it falls anywhere between them.
func neededLeads(up []time.Duration) (needs bench.Series) {
	for frame := int(warmUp / frameLength); frame+redundancy <= len(up); frame++ {
		first := lost
		for copied, transit := range up[frame : frame+redundancy] {
			first = min(first, time.Duration(copied)*frameLength+transit)
		}
		for sixteenth := time.Duration(1); sixteenth < 16; sixteenth += 2 {
			needs.Add(bench.Millis(first + sixteenth*frameLength/16))
		}
	}
	return needs
}

func leadTable(r *bench.Run) {
	r.Head("link|late %|lead ms|slack of 2: late %|lead ms|hindsight's lead ms|starved %|delay ms|hindsight's delay ms")
	for _, link := range links(r) {
		s := script{pace: usualPace, options: predict.Options{Redundancy: redundancy}, length: runLength}
		ours := pooled(onPairs(r, inMemory, link, s.play))
		s.options.Slack = 2
		slack := pooled(onPairs(r, inMemory, link, s.play))
		needs := bench.OnAllCores(trials(link, r.Seed, r.Seeds), func(t trial) bench.Series { return neededLeads(transits(r, t, runLength)[0]) })
		bestLead, bestDelay := slices.Concat(needs...).Quantile(0.99), ours.ages.Quantile(0.99)
		r.Row(link.Name, "%.2f|%.1f|%.2f|%.1f|%.1f|%.2f|%.1f|%.1f",
			ours.late.Mean(), ours.leads.Mean(), slack.late.Mean(), slack.leads.Mean(), bestLead, ours.starved.Mean(), ours.delays.Mean(), bestDelay)
		mostLate, mostLead := 1.0, bestLead+1e3/tickRate
		if link.Name == "bloat" { // a lead that covered its queues would be too long for the rest of the time
			mostLate, mostLead = 4, 120
		}
		r.AtMost("% of inputs late", ours.late.Mean(), mostLate)
		r.AtMost("the mean lead in ms", ours.leads.Mean(), mostLead)
		r.AtMost("% of frames starved", ours.starved.Mean(), 1)
		r.AtMost("the mean delay in ms", ours.delays.Mean(), bestDelay+1e3*float64(usualPace.snapshotEvery)/tickRate)
	}
}
