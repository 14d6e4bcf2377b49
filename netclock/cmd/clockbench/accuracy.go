package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/internal/shapes"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

var accuracy = bench.Command{
	Seeds: 10, TakesFiles: true, Lists: map[string]string{"links": "all", "tables": "links"},
	Tables: []bench.Table{{Name: "links", Measure: accuracyTable}, {Name: "stress", Measure: stressTable}, {Name: "generated", Measure: generatedTable}, {Name: "tcp", Measure: transportsTable}},
}

// errorTargets are the p99 errors to meet, in ms. No method can know of lopsided's 20 ms.
var errorTargets = map[string]float64{
	"lan": 0.015, "broadband": 0.12, "wifi": 0.25, "mobile": 1, "far": 0.29, "awful": 2.3,
	"bloat": 0.25, "queue": 2, "reroute": 2, "lopsided": 20.5, "bell": 2, "skewed": 3.3, "swell": 2,
}

// steadyLinks are those whose delays are alike both ways and never change.
var steadyLinks = []string{"lan", "broadband", "wifi", "mobile", "far", "awful"}

var (
	usual    = condition{name: "+50 ppm", drift: 50, allowance: 1}
	stresses = []condition{
		{name: "-100 ppm", drift: -100, allowance: 1},
		{name: "+100 ppm", drift: 100, allowance: 1},
		{name: "-500 ppm", drift: -500, allowance: 3},
		{name: "+500 ppm", drift: 500, allowance: 3},
		{name: "step up", drift: 50, driftStep: 100, allowance: 1},
		{name: "step down", drift: 50, driftStep: -100, allowance: 1},
		{name: "silence", drift: 50, silence: time.Minute, allowance: 1},
	}
)

const scoreHead = "p99 ms|p99 speed %|first tick ms|its error ms|median bound ms|outside it %"

func (s score) String() string {
	return fmt.Sprintf("%.3f|%.4f|%.0f|%.2f|%.1f|%.2f", s.errorP99, s.speedP99, s.firstTick, s.firstError, s.bound, s.outside)
}

func accuracyTable(r *bench.Run) {
	r.Head("link|" + scoreHead + "|line fit p99 ms|netfox p99 ms")
	for _, link := range links(r, shapedLinks()...) {
		runs := func(start starter) [][]sample { return onPairs(r, inMemory, link, measure(start, usual)) }
		ours := runs(startOurs)
		r.Row(link.Name, "%v|%.3f|%.2f", scoreOf(ours, warmUp), scoreOf(runs(startLineFit), warmUp).errorP99, scoreOf(runs(startBaseline), warmUp).errorP99)
		judgeAccuracy(r, link, usual, ours)
	}
}

func stressTable(r *bench.Run) {
	r.Head("link|crystal|" + scoreHead)
	for _, link := range links(r) {
		for _, c := range stresses {
			if c.silence == 0 || link.Name == "broadband" {
				runs := onPairs(r, inMemory, link, measure(startOurs, c))
				r.Row(link.Name+"|"+c.name, "%v", scoreOf(runs, warmUp))
				judgeAccuracy(r, link, c, runs)
			}
		}
	}
}

func judgeAccuracy(r *bench.Run, link netsim.Profile, c condition, runs [][]sample) {
	s, target := scoreOf(runs, warmUp), errorTargets[link.Name]*c.allowance
	r.AtMost("% of frames outside the bound", s.outside, 0.1)
	switch {
	case link.Trace != nil: // its true delays are not known
	case c.silence > 0:
		r.AtMost("the greatest error in ms", s.errorMax, 2)
	case c.driftStep != 0:
		r.AtMost("the p99 error in ms, from the step on", scoreOf(runs, eventTime).errorP99, max(target, 3))
		r.AtMost("the p99 error in ms, from a minute after the step", scoreOf(runs, eventTime+time.Minute).errorP99, target)
	default:
		r.AtMost("the p99 error in ms", s.errorP99, target)
		r.AtMost("the p99 speed error in %", s.speedP99, 0.05)
	}
	if slices.Contains(steadyLinks, link.Name) {
		floor := bench.Millis(link.Up.Delay + link.Down.Delay)
		r.AtMost("the first tick in ms", s.firstTick, floor+bench.Millis(link.Up.Jitter+link.Down.Jitter)+150)
		r.AtMost("the error at the first tick in ms", s.firstError, 5)
		r.AtMost("the median bound in ms", s.bound, floor/2+2)
	}
}

// transportsTable shows what a game pays for WebSocket.
func transportsTable(r *bench.Run) {
	r.Head("link|over TCP: p99 ms|first tick ms|over QUIC: p99 ms|first tick ms")
	for _, link := range links(r) {
		tcp, quic := scoreOf(onPairs(r, overTCP, link, measure(startOurs, usual)), warmUp), scoreOf(onPairs(r, overQUIC, link, measure(startOurs, usual)), warmUp)
		r.Row(link.Name, "%.3f|%.0f|%.3f|%.0f", tcp.errorP99, tcp.firstTick, quic.errorP99, quic.firstTick)
		r.AtMost("% of frames outside the bound", max(tcp.outside, quic.outside), 0.1)
	}
}

// generatedTable runs a random link for each seed, beside the line fit.
func generatedTable(r *bench.Run) {
	const leastError = 0.05 // ms; a ratio of two errors below this says nothing
	var ours, theirs, logs, outside bench.Series
	for _, both := range bench.OnAllCores(trials(netsim.Profile{}, r.Seed, r.Seeds), func(t trial) (both [2]score) {
		link := shapes.Generate(t.seed)
		t.link.Trace = traceOf(link.Link)
		for i, start := range []starter{startOurs, startLineFit} {
			both[i] = scoreOf([][]sample{onPair(r, inMemory, t, measure(start, condition{drift: link.Drift}))}, warmUp)
		}
		return both
	}) {
		ours.Add(both[0].errorP99)
		theirs.Add(both[1].errorP99)
		outside.Add(both[0].outside)
		logs.Add(math.Log(max(both[0].errorP99, leastError) / max(both[1].errorP99, leastError)))
	}
	worse, better := logs.Over(math.Log(1.5)), len(logs)-logs.Over(-math.Log(1.5))
	r.Head("p99 error, ms|median link|worst tenth|worst|1.5 times better on|geometric mean of the ratio")
	r.Row("line fit", "%.2f|%.2f|%.2f|%d|", theirs.Quantile(0.5), theirs.Quantile(0.9), theirs.Quantile(1), worse)
	r.Row("ours", "%.2f|%.2f|%.2f|%d|%.2f", ours.Quantile(0.5), ours.Quantile(0.9), ours.Quantile(1), better, math.Exp(logs.Mean()))
	r.AtMost("% of frames outside the bound", outside.Mean(), 0.1)
	r.AtMost("the mean ratio", math.Exp(logs.Mean()), 0.8)
	r.None("links that are 1.5 times worse", worse)
}
