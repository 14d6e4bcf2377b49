package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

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

type accuracyRun struct {
	bench
	selection
	stress, realTime, tcp bool
	plots                 string
	generated             int

	verdict verdict
	results []accuracyResult
}

func accuracy(b bench, args []string) error {
	a := accuracyRun{bench: b}
	flags := flag.NewFlagSet("accuracy", flag.ContinueOnError)
	a.register(flags)
	flags.StringVar(&a.plots, "plots", "", "draw each link's first seed into this `folder`")
	flags.BoolVar(&a.stress, "stress", false, "run other drifts, steps of drift and a minute of silence instead, without the baseline")
	flags.BoolVar(&a.realTime, "real", false, "run over real QUIC on loopback, without the baseline: 3 minutes a link")
	flags.BoolVar(&a.tcp, "tcp", false, "run over a model of TCP, as under WebSocket, beside QUIC in virtual time; it has no targets")
	flags.IntVar(&a.generated, "generated", 0, "run this `many` random links instead, from -seed on, beside the line fit")
	traces, err := b.parse(flags, args)
	if err != nil {
		return err
	}
	if a.generated != 0 {
		if a.generated < 0 || a.generated > 10000 || a.stress || a.realTime || a.tcp || a.plots != "" || len(traces) > 0 {
			return errors.New("-generated takes 1 to 10000, and goes only with -seed and -json")
		}
		return a.compareGenerated()
	}
	a.withShapes = !a.stress && !a.tcp
	links, err := a.profiles(traces)
	if err != nil {
		return err
	}
	if a.tcp {
		return a.compareTransports(links)
	}
	if a.plots != "" {
		if err := os.MkdirAll(a.plots, 0o777); err != nil {
			return err
		}
	}
	conditions := []condition{usual}
	if a.stress {
		conditions = stresses
	}
	for i, link := range links {
		fmt.Fprintf(a.progress, "[%d/%d] %s\n", i+1, len(links), link.Name)
		for _, c := range conditions {
			if err := a.runLink(link, c); err != nil {
				return fmt.Errorf("%s: %w", link.Name, err)
			}
		}
	}
	return errors.Join(a.print(), writeJSON(a.json, a.results), a.verdict.err())
}

func (a *accuracyRun) runLink(link netsim.Profile, c condition) error {
	if c.silence > 0 && link.Name != "broadband" { // silence has a target only on broadband
		return nil
	}
	trials := a.trials(link)
	ours, err := a.runTrials(trials, measure(startOurs, c))
	if err != nil {
		return err
	}
	result := a.verdict.judge(link, c, ours, a.realTime)
	curves := []curve{{"ebitempo", ours[0]}}
	if !a.stress && !a.realTime {
		for _, other := range []struct {
			name  string
			start starter
			score **score
		}{{"netfox", startBaseline, &result.Baseline}, {"line fit", startLineFit, &result.LineFit}} {
			theirs, err := a.runTrials(trials, measure(other.start, c))
			if err != nil {
				return fmt.Errorf("%s: %w", other.name, err)
			}
			s := scoreOf(theirs, warmUp)
			s.Outside = 0 // it states no bound
			*other.score, curves = &s, append(curves, curve{other.name, theirs[0]})
		}
	}
	a.results = append(a.results, result)
	if a.plots == "" {
		return nil
	}
	return drawPlots(a.plots, link.Name+" "+c.name, curves)
}

func (a *accuracyRun) runTrials(trials []trial, run func(pair) (record, error)) ([]record, error) {
	if !a.realTime {
		return inVirtualTime(a.t, trials, run)
	}
	records, errs := make([]record, len(trials)), make([]error, len(trials))
	var running sync.WaitGroup
	for i, trial := range trials {
		running.Go(func() { records[i], errs[i] = onPair(trial, overQUIC, run) })
		time.Sleep(37 * time.Millisecond) // clients do not ping in step
	}
	running.Wait()
	return records, errors.Join(errs...)
}

func (a *accuracyRun) print() error {
	lines := []string{
		"\t\terror\tp99\tline\t\tspeed\t\tfirst\tfirst\tmedian\toutside\tdrift",
		"link\tcrystal\tp99 ms\ttarget\tfit\tnetfox\tp99 %\tnetfox\ttick ms\terror ms\tbound ms\tbound %\tppm",
	}
	for _, r := range a.results {
		s, fitError, theirError, theirSpeed := r.Ours, "-", "-", "-"
		if r.Baseline != nil {
			fitError = fmt.Sprintf("%.3f", r.LineFit.ErrorP99)
			theirError, theirSpeed = fmt.Sprintf("%.2f", r.Baseline.ErrorP99), fmt.Sprintf("%.2f", r.Baseline.SpeedP99)
		}
		lines = append(lines, fmt.Sprintf("%s\t%s\t%.3f\t%s\t%s\t%s\t%.4f\t%s\t%.0f\t%.2f\t%.1f\t%.2f\t%.1f", r.Link, r.Condition,
			s.ErrorP99, orDash(r.Target), fitError, theirError, s.SpeedP99, theirSpeed, s.FirstTick, s.FirstError, s.Bound, s.Outside, s.Drift))
	}
	return printTable(a.out, lines)
}
