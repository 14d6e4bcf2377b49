package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const (
	recoveryTarget = 2 * time.Second
	// watchLength is how long a match goes on after its trouble.
	watchLength = 10 * time.Second
	// referenceRuns is the number of undisturbed matches behind a reference. Too few make chance look like a miss.
	referenceRuns = 20
	// A value has recovered within tolerance of its band, each of which holds for bandStep.
	tolerance, bandStep = 20 * time.Millisecond, 250 * time.Millisecond
)

// A trouble befalls a match during a spell, by changing its link or its script.
type trouble struct {
	name      string
	isAFreeze bool
	arrange   func(during spell, link *netsim.Profile, s *script)
}

// Every trouble is run at every length, moment and pace.
var (
	troubles = []trouble{
		{"stall", false, func(d spell, link *netsim.Profile, _ *script) { addEpisode(link, d, netsim.Episode{Hold: true}) }},
		{"cut", false, func(d spell, link *netsim.Profile, _ *script) { addEpisode(link, d, netsim.Episode{Drop: true}) }},
		{"rest", false, func(d spell, _ *netsim.Profile, s *script) { s.rest = d }},
		{"frozen host", true, func(d spell, _ *netsim.Profile, s *script) { s.frozenHost = d }},
		{"frozen client", true, func(d spell, _ *netsim.Profile, s *script) { s.frozenClient = d }},
	}
	troubleLengths = []time.Duration{100 * time.Millisecond, 300 * time.Millisecond, time.Second, 3 * time.Second}
	troubleMoments = []time.Duration{time.Second, 5 * time.Second, 20 * time.Second, time.Minute}
	troublePaces   = []pace{{30, 1}, usualPace}
)

// addEpisode adds to both directions, and leaves other copies of the profile as they are.
func addEpisode(link *netsim.Profile, during spell, e netsim.Episode) {
	e.Start, e.Length = during.start, during.end-during.start
	link.Up.Episodes = append(slices.Clone(link.Up.Episodes), e)
	link.Down.Episodes = append(slices.Clone(link.Down.Episodes), e)
}

func troubledLinks(r *bench.Run) []netsim.Profile {
	clean := netsim.Direction{Delay: 30 * time.Millisecond}
	return bench.Pick(r, "troubled", append(netsim.Profiles(), netsim.Profile{Name: "clean", Up: clean, Down: clean}), func(p netsim.Profile) string { return p.Name })
}

// A band is the least and the greatest of some values.
type band struct{ low, high time.Duration }

func (b band) with(d time.Duration) band { return band{min(b.low, d), max(b.high, d)} }

// A reference holds the bands that the lead and the delay of undisturbed matches cover, for each bandStep.
// The value before the trouble would not do alone: it is still being learnt at first, and wanders with jitter.
type reference [][2]band

func newReference(undisturbed []match) (bands reference) {
	empty := band{math.MaxInt64, math.MinInt64}
	for _, m := range undisturbed {
		for _, t := range m.timings {
			for len(bands) <= int(t.at/bandStep) {
				bands = append(bands, [2]band{empty, empty})
			}
			for i, value := range t.values {
				bands[t.at/bandStep][i] = bands[t.at/bandStep][i].with(value)
			}
		}
	}
	return bands
}

// recovery returns the time from the trouble's end to the last frame outside the bands, widened to hold the match's own old values.
// What begins after a value has been back for recoveryTarget is jitter, and not the trouble's doing.
func (bands reference) recovery(timings []timing, during spell) time.Duration {
	var old timing
	var lastOff [2]time.Duration
	for _, t := range timings {
		if t.at < during.start {
			old = t
		}
		for i, value := range t.values {
			usual, since := bands[t.at/bandStep][i].with(old.values[i]), t.at-during.end
			if since >= 0 && since-lastOff[i] <= recoveryTarget && max(usual.low-value, value-usual.high) > tolerance {
				lastOff[i] = since
			}
		}
	}
	return max(lastOff[0], lastOff[1])
}

// recoveryTable has a row for each trouble on each link, at each pace. A run shares its seed with a match of the reference, so that only the trouble sets it apart.
func recoveryTable(r *bench.Run) {
	r.Head("link|ticks/s|trouble|runs|median recovery s|slowest s|needless jumps")
	for _, link := range troubledLinks(r) {
		for _, p := range troublePaces {
			whole := script{pace: p, length: slices.Max(troubleMoments) + slices.Max(troubleLengths) + watchLength}
			bands := newReference(bench.OnAllCores(trials(link, r.Seed, referenceRuns), func(t trial) match { return onPair(r, inMemory, t, whole.play) }))
			for _, trouble := range troubles {
				seconds, jumps := trouble.recoveries(r, link, p, bands)
				r.Row(fmt.Sprint(link.Name, "|", p.tickRate, "|", trouble.name), "%d|%.1f|%.1f|%d", len(seconds), seconds.Quantile(0.5), seconds.Quantile(1), jumps)
				r.AtMost("the slowest recovery in s", seconds.Quantile(1), recoveryTarget.Seconds())
				r.None("needless jumps", jumps)
			}
		}
	}
}

func (tr trouble) recoveries(r *bench.Run, link netsim.Profile, p pace, bands reference) (seconds bench.Series, needlessJumps int) {
	const stallThreshold = time.Second // netclock's default
	spellOf := func(t trial) spell {
		i := int(t.seed - r.Seed)
		moment := troubleMoments[i%len(troubleMoments)]
		return spell{moment, moment + troubleLengths[i/len(troubleMoments)]}
	}
	all := trials(link, r.Seed, len(troubleMoments)*len(troubleLengths))
	for i, m := range bench.OnAllCores(all, func(t trial) match {
		s := script{pace: p, length: spellOf(t).end + watchLength}
		tr.arrange(spellOf(t), &t.link, &s)
		return onPair(r, inMemory, t, s.play)
	}) {
		during := spellOf(all[i])
		seconds.Add(bands.recovery(m.timings, during).Seconds())
		length := during.end - during.start
		if mayJump := length > stallThreshold || (tr.isAFreeze && length+frameLength > stallThreshold); m.lastJump >= during.start && !mayJump {
			needlessJumps++
		}
	}
	return seconds, needlessJumps
}

// recurringTable has links that hold their packets for 200 ms in every 3 s.
func recurringTable(r *bench.Run) {
	const every = 3 * time.Second
	r.Head("link|ticks/s|with a recurring stall: late %|starved %|lead ms|delay ms")
	for _, link := range troubledLinks(r) {
		addEpisode(&link, spell{every, every + 200*time.Millisecond}, netsim.Episode{Every: every, Hold: true})
		for _, p := range troublePaces {
			m := pooled(onPairs(r, inMemory, link, script{pace: p, length: 80 * time.Second}.play))
			r.Row(fmt.Sprint(link.Name, "|", p.tickRate), "%.2f|%.2f|%.1f|%.1f", m.late.Mean(), m.starved.Mean(), m.leads.Mean(), m.delays.Mean())
			r.AtMost("% of inputs late", m.late.Mean(), 1)
			r.AtMost("% of frames starved", m.starved.Mean(), 1)
		}
	}
}
