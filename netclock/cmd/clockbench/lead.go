package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A leadScore is how one way of choosing the lead fared.
type leadScore struct {
	Late float64 `json:"late_percent"`
	Lead float64 `json:"mean_lead_ms"`
}

type leadResult struct {
	Link      string    `json:"link"`
	Ours      leadScore `json:"ebitempo"`
	Slack     leadScore `json:"slack_of_two_ticks"`
	BestLead  float64   `json:"hindsight_lead_ms"` // 0 if loss alone is over 1%
	Starved   float64   `json:"starved_frames_percent"`
	Delay     float64   `json:"mean_delay_ms"`
	BestDelay float64   `json:"hindsight_delay_ms"`
}

func lead(b bench, args []string) error {
	var s selection
	flags := flag.NewFlagSet("lead", flag.ContinueOnError)
	s.register(flags)
	recoveryList := flags.String("recovery", "",
		"the links of the recovery table: a `list` of clean and named links, all or none (default all with -links all, else none)")
	recoveryJSON := flags.String("recovery-json", "", "write the recovery table and each of its runs to this `file`")
	traces, err := b.parse(flags, args)
	if err != nil {
		return err
	}
	troubled, err := recoveryLinks(*recoveryList, s.links)
	if err != nil {
		return err
	}
	if len(troubled) == 0 && *recoveryJSON != "" {
		return errors.New("-recovery-json needs links: add -recovery")
	}
	links, err := s.profiles(traces)
	onlyRecovery := errors.Is(err, errNoLinks) && len(troubled) > 0
	if err != nil && !onlyRecovery {
		return err
	}
	if onlyRecovery && s.json != "" {
		return errors.New("-json needs links: the recovery table goes to -recovery-json")
	}
	var v verdict
	if len(links) > 0 {
		if err := b.leadTable(&v, s, links); err != nil {
			return err
		}
	}
	if len(troubled) > 0 {
		if err := b.recoveryTable(&v, troubled, s.seed, *recoveryJSON); err != nil {
			return err
		}
	}
	return v.err()
}

func (b bench) leadTable(v *verdict, s selection, links []netsim.Profile) error {
	var results []leadResult
	lines := []string{
		"\tlate\tmean\tslack 2:\tslack 2:\thindsight\tstarved\tmean\thindsight",
		"link\t%\tlead ms\tlate %\tlead ms\tlead ms\t%\tdelay ms\tdelay ms",
	}
	for i, link := range links {
		fmt.Fprintf(b.progress, "[%d/%d] %s\n", i+1, len(links), link.Name)
		r, err := b.compareLeads(link.Name, s.trials(link))
		if err != nil {
			return fmt.Errorf("%s: %w", link.Name, err)
		}
		v.judgeLead(link, r)
		results = append(results, r)
		lines = append(lines, fmt.Sprintf("%s\t%.2f\t%.1f\t%.2f\t%.1f\t%s\t%.2f\t%.1f\t%.1f", r.Link,
			r.Ours.Late, r.Ours.Lead, r.Slack.Late, r.Slack.Lead, orDash(r.BestLead), r.Starved, r.Delay, r.BestDelay))
	}
	return errors.Join(printTable(b.out, lines), writeJSON(s.json, results))
}

func (b bench) compareLeads(name string, trials []trial) (leadResult, error) {
	plan := script{pace: usualPace, options: predict.Options{Redundancy: redundancy}, length: runLength}
	ours, oursErr := inVirtualTime(b.t, trials, playMatch(plan))
	plan.options.Slack = 2
	slack, slackErr := inVirtualTime(b.t, trials, playMatch(plan))
	needs, probeErr := inVirtualTime(b.t, trials, probeLeads)
	if err := errors.Join(oursErr, slackErr, probeErr); err != nil {
		return leadResult{}, err
	}
	m := pooled(ours)
	r := leadResult{
		Link: name, Ours: m.score(), Slack: pooled(slack).score(),
		Starved: m.starvedPercent(), Delay: 1e3 * m.delay / m.frames, BestDelay: 1e3 * quantile(m.ages, 0.99),
	}
	if best := quantile(slices.Concat(needs...), 0.99); best < never {
		r.BestLead = 1e3 * best
	}
	return r, nil
}

func (v *verdict) judgeLead(link netsim.Profile, r leadResult) {
	name := link.Name + ": "
	switch {
	case link.Trace != nil:
	case link.Name == "bloat":
		v.atMost(name+"% of inputs late", r.Ours.Late, 4)
		v.atMost(name+"mean lead in ms", r.Ours.Lead, 120)
	case slices.Contains(steadyLinks, link.Name):
		v.atMost(name+"% of inputs late", r.Ours.Late, 1)
		v.atMost(name+"mean lead in ms", r.Ours.Lead, r.BestLead+1e3/tickRate)
		v.atMost(name+"% of frames starved", r.Starved, 1)
		v.atMost(name+"mean delay in ms", r.Delay, r.BestDelay+1e3*snapshotEvery/tickRate)
	}
}
