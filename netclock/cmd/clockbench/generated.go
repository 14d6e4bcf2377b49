package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/shapes"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// traceOf samples a link more often than any ping is sent.
func traceOf(link shapes.Link) *netsim.Trace {
	const gap = 5 * time.Millisecond
	table := []byte("t_ms,up_us,down_us\n")
	for t := time.Duration(0); t <= runLength; t += gap {
		delays := link(t.Seconds())
		table = fmt.Appendf(table, "%d,%.0f,%.0f\n", t.Milliseconds(), 1e6*delays[0], 1e6*delays[1])
	}
	trace, err := netsim.ReadTrace(bytes.NewReader(table))
	if err != nil {
		panic(err) // no shape has a delay out of range
	}
	return trace
}

// A generatedResult compares one run of ours with one of the line fit.
type generatedResult struct {
	Seed    uint64  `json:"seed"`
	Traits  string  `json:"traits"`
	Ours    score   `json:"ebitempo"`
	LineFit score   `json:"line_fit"`
	Ratio   float64 `json:"ratio"`
}

func (a *accuracyRun) runGenerated(seed uint64) (r generatedResult, err error) {
	link := shapes.Generate(seed)
	t := trial{netsim.Profile{Trace: traceOf(link.Link)}, seed}
	scoreBy := func(start starter) (s score) {
		synctest.Test(a.t, func(*testing.T) {
			run, failure := onPair(t, inMemory, measure(start, condition{drift: link.Drift}))
			time.Sleep(2 * time.Hour) // lets the slowest packet land
			if err = errors.Join(err, failure); failure == nil {
				s = scoreOf([]record{run}, warmUp)
			}
		})
		return s
	}
	r = generatedResult{Seed: seed, Traits: link.Traits, Ours: scoreBy(startOurs), LineFit: scoreBy(startLineFit)}
	const leastError = 0.05 // ms; a ratio of two errors below this says nothing
	r.Ratio = max(r.Ours.ErrorP99, leastError) / max(r.LineFit.ErrorP99, leastError)
	r.LineFit.Outside = 0 // it states no bound
	return r, err
}

// compareGenerated prints the links on which ours does worst, and a summary of all.
func (a *accuracyRun) compareGenerated() error {
	seeds := make([]uint64, a.generated)
	for i := range seeds {
		seeds[i] = a.seed + uint64(i)
	}
	results, err := onAllCores(seeds, a.runGenerated)
	if err != nil {
		return err
	}
	slices.SortStableFunc(results, func(x, y generatedResult) int { return cmp.Compare(y.Ratio, x.Ratio) })
	lines := []string{"seed\tp99 ms\tline fit\tratio\tlink"}
	var logs, outside float64
	var ours, theirs []float64
	var ahead, behind int
	for i, r := range results {
		if i < 5 {
			lines = append(lines, fmt.Sprintf("%d\t%.2f\t%.2f\t%.1f\t%s", r.Seed, r.Ours.ErrorP99, r.LineFit.ErrorP99, r.Ratio, r.Traits))
		}
		logs, outside = logs+math.Log(r.Ratio), outside+r.Ours.Outside/float64(len(results))
		ours, theirs = append(ours, r.Ours.ErrorP99), append(theirs, r.LineFit.ErrorP99)
		if r.Ratio < 1/1.5 {
			ahead++
		} else if r.Ratio > 1.5 {
			behind++
		}
	}
	err = printTable(a.out, lines)
	fmt.Fprintf(a.out, "\n%d links: the geometric mean of the ratio is %.2f; ours is 1.5 times better on %d, and 1.5 times worse on %d\n",
		len(results), math.Exp(logs/float64(len(results))), ahead, behind)
	for _, share := range []float64{0.5, 0.9, 1} {
		fmt.Fprintf(a.out, "%.0f%% of the links are within %.2f ms; for the line fit, %.2f\n", 100*share, quantile(ours, share), quantile(theirs, share))
	}
	fmt.Fprintf(a.out, "%.3f%% of frames are outside the bound\n", outside)
	a.verdict.atMost("% of frames outside the bound", outside, 0.1)
	return errors.Join(err, writeJSON(a.json, results), a.verdict.err())
}
