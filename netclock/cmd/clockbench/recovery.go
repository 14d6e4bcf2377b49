package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const (
	recoveryTarget = 2 * time.Second
	// watchLength is how long a match goes on after its trouble.
	watchLength = 10 * time.Second
	// referenceRuns is the number of undisturbed matches behind a reference. Too few make chance look like a miss.
	referenceRuns = 20

	// The recurring stall is measured after the warm-up.
	recurringLength, recurringEvery = 200 * time.Millisecond, 3 * time.Second
	recurringMatchLength            = 80 * time.Second
	recurringRuns                   = 2
	recurringTarget                 = 1 // percent of inputs late, and of frames starved
)

// Every trouble is run at every length, moment and pace.
var (
	troubles       = []trouble{stall, cut, rest, frozenHost, frozenClient}
	troubleLengths = []time.Duration{100 * time.Millisecond, 300 * time.Millisecond, time.Second, 3 * time.Second}
	troubleMoments = []time.Duration{time.Second, 5 * time.Second, 20 * time.Second, time.Minute}
	troublePaces   = []pace{{30, 1}, usualPace}
)

// A setting is the link and the pace of a run.
type setting struct {
	Link          string `json:"link"`
	TickRate      int    `json:"tick_rate"`
	SnapshotEvery int    `json:"snapshot_every_ticks"`
}

func newSetting(link netsim.Profile, p pace) setting {
	return setting{link.Name, p.tickRate, int(p.snapshotEvery)}
}

func (s setting) String() string { return fmt.Sprintf("%s, %d ticks/s", s.Link, s.TickRate) }

// A recoveryRun is one match with one spell of trouble.
type recoveryRun struct {
	setting
	Seed   uint64   `json:"seed"`
	Moment float64  `json:"moment_s"`
	Lead   recovery `json:"lead"`
	Delay  recovery `json:"delay"`
	Jumped bool     `json:"jumped"`
}

func (r recoveryRun) seconds() float64 { return max(r.Lead.Seconds, r.Delay.Seconds) }

// A recoveryRow is one trouble of one length, over all settings and moments.
type recoveryRow struct {
	Trouble trouble       `json:"trouble"`
	Length  float64       `json:"length_s"`
	Runs    []recoveryRun `json:"runs"`

	length time.Duration
}

type recurringResult struct {
	setting
	Late    float64 `json:"late_percent"`
	Starved float64 `json:"starved_frames_percent"`
	Lead    float64 `json:"mean_lead_ms"`
	Delay   float64 `json:"mean_delay_ms"`
}

type recoveryResults struct {
	Rows      []recoveryRow     `json:"recovery"`
	Recurring []recurringResult `json:"recurring"`
}

// recoveryLinks reads the flag -recovery, whose default follows -links.
func recoveryLinks(list, leadLinks string) ([]netsim.Profile, error) {
	switch {
	case list == "all", list == "" && leadLinks == "all":
		list = "clean,broadband,wifi,mobile"
	case list == "none", list == "":
		return nil, nil
	}
	var links []netsim.Profile
	for name := range strings.SplitSeq(list, ",") {
		if name == "clean" {
			clean := netsim.Direction{Delay: 30 * time.Millisecond}
			links = append(links, netsim.Profile{Name: name, Up: clean, Down: clean})
			continue
		}
		link, err := netsim.Named(name)
		if err != nil {
			return nil, err
		}
		links = append(links, link)
	}
	return links, nil
}

// recoveryRows returns the rows to fill. The first has no trouble, and shows what chance alone does.
func recoveryRows() []recoveryRow {
	rows := []recoveryRow{{Trouble: noTrouble}}
	for _, t := range troubles {
		for _, length := range troubleLengths {
			rows = append(rows, recoveryRow{Trouble: t, Length: length.Seconds(), length: length})
		}
	}
	return rows
}

func (b bench) recoveryTable(v *verdict, links []netsim.Profile, seed uint64, jsonFile string) error {
	results := recoveryResults{Rows: recoveryRows()}
	for i, link := range links {
		fmt.Fprintf(b.progress, "[%d/%d] recovery on %s\n", i+1, len(links), link.Name)
		for _, p := range troublePaces {
			onceErr := b.addRecoveries(results.Rows, link, p, seed)
			recurring, recurringErr := b.measureRecurring(link, p, seed)
			if err := errors.Join(onceErr, recurringErr); err != nil {
				return fmt.Errorf("%s: %w", link.Name, err)
			}
			results.Recurring = append(results.Recurring, recurring)
		}
	}
	lines := []string{
		"\tlength\trecovery\tworst\tworst\truns\truns that\tmost off\t",
		"trouble\ts\tmedian s\tlead s\tdelay s\ttoo slow\tjumped\tms\tslowest run",
	}
	for _, row := range results.Rows {
		lines = append(lines, row.line())
		v.judgeRecovery(row)
	}
	fmt.Fprintln(b.out)
	tableErr := printTable(b.out, lines)
	fmt.Fprintln(b.out)
	recurringErr := printTable(b.out, recurringLines(results.Recurring))
	v.judgeRecurring(results.Recurring)
	return errors.Join(tableErr, recurringErr, writeJSON(jsonFile, results))
}

// addRecoveries adds a run at each moment to each row.
func (b bench) addRecoveries(rows []recoveryRow, link netsim.Profile, p pace, seed uint64) error {
	seeds := selection{seed: seed, seeds: referenceRuns}
	longest := slices.Max(troubleMoments) + slices.Max(troubleLengths) + watchLength
	undisturbed, err := inVirtualTime(b.t, seeds.trials(link), playMatch(script{pace: p, length: longest}))
	if err != nil {
		return err
	}
	usual := newReference(undisturbed)

	type job struct {
		row    *recoveryRow
		during spell
		plan   script
	}
	var jobs []job
	var trials []trial
	for i := range rows {
		row := &rows[i]
		for _, moment := range troubleMoments {
			// A run shares its seed with a match of the reference, so that only the trouble sets it apart.
			t := trial{link, seed + uint64(len(trials)%referenceRuns)}
			if row.Trouble == noTrouble {
				t.seed += referenceRuns // or it would be that very match
			}
			during := spell{moment, moment + row.length}
			plan := script{pace: p, length: during.end + watchLength}
			row.Trouble.arrange(during, &t.profile, &plan)
			jobs = append(jobs, job{row, during, plan})
			trials = append(trials, t)
		}
	}
	runs, err := eachInVirtualTime(b.t, trials, func(i int, ends pair) (recoveryRun, error) {
		j := jobs[i]
		m, err := playMatch(j.plan)(ends)
		run := recoveryRun{setting: newSetting(link, p), Seed: ends.seed, Moment: j.during.start.Seconds()}
		run.Lead, run.Delay = usual.recoveries(m.timings, j.during)
		run.Jumped = m.lastJump >= j.during.start
		return run, err
	})
	for i, j := range jobs {
		j.row.Runs = append(j.row.Runs, runs[i])
	}
	return err
}

func (b bench) measureRecurring(link netsim.Profile, p pace, seed uint64) (recurringResult, error) {
	addEpisode(&link, netsim.Episode{Start: recurringEvery, Length: recurringLength, Every: recurringEvery, Hold: true})
	seeds := selection{seed: seed, seeds: recurringRuns}
	matches, err := inVirtualTime(b.t, seeds.trials(link), playMatch(script{pace: p, length: recurringMatchLength}))
	m := pooled(matches)
	score := m.score()
	return recurringResult{newSetting(link, p), score.Late, m.starvedPercent(), score.Lead, 1e3 * m.delay / m.frames}, err
}

// quantileOf is quantile for one figure of each item.
func quantileOf[T any](items []T, share float64, figure func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = figure(item)
	}
	return quantile(values, share)
}

func (r recoveryRow) jumps() (count float64) {
	for _, run := range r.Runs {
		count += one(run.Jumped)
	}
	return count
}

func (r recoveryRow) line() string {
	var slowest recoveryRun
	var lead, delay, off, tooSlow float64
	for _, run := range r.Runs {
		if run.seconds() > slowest.seconds() {
			slowest = run
		}
		lead = max(lead, run.Lead.Seconds)
		delay = max(delay, run.Delay.Seconds)
		off = max(off, run.Lead.Off, run.Delay.Off)
		tooSlow += one(run.seconds() > recoveryTarget.Seconds())
	}
	where := "-"
	if slowest.seconds() > 0 {
		where = fmt.Sprintf("%v, at %g s", slowest.setting, slowest.Moment)
	}
	median := quantileOf(r.Runs, 0.5, recoveryRun.seconds)
	return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%.0f/%d\t%.0f\t%.0f\t%s", r.Trouble, orDash(r.Length),
		formatRecovery(median), formatRecovery(lead), formatRecovery(delay), tooSlow, len(r.Runs), r.jumps(), off, where)
}

// formatRecovery marks a time that lasted until the end of the watch.
func formatRecovery(seconds float64) string {
	if seconds >= (watchLength - frameLength).Seconds() {
		return fmt.Sprintf(">%g", watchLength.Seconds())
	}
	return fmt.Sprintf("%.1f", seconds)
}

func recurringLines(results []recurringResult) []string {
	late := func(r recurringResult) float64 { return r.Late }
	starved := func(r recurringResult) float64 { return r.Starved }
	lead := func(r recurringResult) float64 { return r.Lead }
	delay := func(r recurringResult) float64 { return r.Delay }
	return []string{
		"\tlate %\tlate %\tstarved %\tstarved %\tlead ms\tdelay ms",
		"recurring trouble\tmedian\tworst\tmedian\tworst\tmedian\tmedian",
		fmt.Sprintf("stall of %v every %v\t%.2f\t%.2f\t%.2f\t%.2f\t%.1f\t%.1f", recurringLength, recurringEvery,
			quantileOf(results, 0.5, late), quantileOf(results, 1, late),
			quantileOf(results, 0.5, starved), quantileOf(results, 1, starved),
			quantileOf(results, 0.5, lead), quantileOf(results, 0.5, delay)),
	}
}

func (v *verdict) judgeRecovery(r recoveryRow) {
	if r.Trouble == noTrouble {
		return
	}
	name := fmt.Sprintf("%s of %v: ", r.Trouble, r.length)
	v.atMost(name+"worst recovery in s", quantileOf(r.Runs, 1, recoveryRun.seconds), recoveryTarget.Seconds())
	if !r.Trouble.mayJump(r.length) {
		v.atMost(name+"number of runs that jumped", r.jumps(), 0)
	}
}

func (v *verdict) judgeRecurring(results []recurringResult) {
	for _, r := range results {
		name := fmt.Sprintf("recurring stall on %v: ", r.setting)
		v.atMost(name+"% of inputs late", r.Late, recurringTarget)
		v.atMost(name+"% of frames starved", r.Starved, recurringTarget)
	}
}
