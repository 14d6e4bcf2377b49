package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const (
	mostUnfairness                     = 0.25
	mostWaitingPercent, mostExtraDelay = 1, 2
	mostHealingMs, mostSeekSeconds     = 1000, 10
)

// On these links the picture must hardly ever stand.
var everydayLinks = []string{"broadband", "wifi"}

// A rollbackBench prints each table as it is measured.
type rollbackBench struct {
	bench
	verdict
	usual rollbackMatch
	links []netsim.Profile
}

func benchRollback(b bench, args []string) error {
	r := &rollbackBench{bench: b, usual: rollbackMatch{mode: netplay.Rollback}}
	flags := flag.NewFlagSet("rollback", flag.ContinueOnError)
	links := flags.String("links", "lan,broadband,wifi,mobile,far", "the named links to run, as a `list` with commas")
	tables := flags.String("tables", "rollback,lockstep,frames,healing,seeking", "the tables to measure, as a `list` with commas")
	flags.DurationVar(&r.usual.length, "length", 10*time.Minute, "of a match, after its warm-up; the replay is six times as long")
	flags.IntVar(&r.usual.delay, "delay", 1, "the least input delay of rollback, in ticks")
	flags.Uint64Var(&r.usual.seed, "seed", 1, "of the links and the players")
	others, err := b.parse(flags, args)
	switch {
	case err != nil:
		return err
	case len(others) > 0:
		return fmt.Errorf("%q is not a flag", others[0])
	case r.usual.length < 5*time.Second || r.usual.length > time.Hour || r.usual.delay < 0 || r.usual.delay > 30:
		return errors.New("-length must be 5s to 1h, and -delay 0 to 30")
	}
	if r.links, err = (&selection{links: *links, seeds: 1}).profiles(nil); err != nil {
		return err
	}
	measures := map[string]func() ([]string, error){
		"rollback": r.rollback, "lockstep": r.lockstep, "frames": r.frames, "healing": r.healing, "seeking": r.seeking,
	}
	for name := range strings.SplitSeq(*tables, ",") {
		if measures[name] == nil {
			return fmt.Errorf("no table is named %q", name)
		}
		lines, err := measures[name]()
		if err := errors.Join(err, printTable(b.out, lines)); err != nil {
			return err
		}
		fmt.Fprintln(b.out)
	}
	return r.err()
}

func (m rollbackMatch) String() string {
	host := "one hosts"
	switch {
	case m.mode == netplay.Rollback && m.delay < m.leastDelay():
		host = "a server, too short a delay"
	case m.onServer:
		host = "a server"
	case m.lockedAt > 0:
		host = fmt.Sprintf("one hosts, its screen locked at %.2f", m.lockedAt)
	}
	return fmt.Sprintf("%s, %d players, %s", m.link.Name, m.players, host)
}

func (r *rollbackBench) matches(mode netplay.Mode, links []netsim.Profile, sizes ...int) (all []rollbackMatch) {
	m := r.usual
	m.mode = mode
	for _, m.link = range links {
		for _, m.players = range sizes {
			for _, m.onServer = range []bool{false, true} {
				m.delay = max(r.usual.delay, m.leastDelay())
				all = append(all, m)
			}
		}
	}
	return all
}

func (r *rollbackBench) everyday() []netsim.Profile {
	return slices.DeleteFunc(slices.Clone(r.links), func(p netsim.Profile) bool { return !slices.Contains(everydayLinks, p.Name) })
}

// hardMatches have a host whose screen runs at exactly the tick rate, at each phase. One more has too short a delay, and is not judged.
func (r *rollbackBench) hardMatches() (hard []rollbackMatch) {
	for _, m := range r.matches(netplay.Rollback, r.links, 2) {
		switch {
		case m.link.Name == "broadband" && !m.onServer:
			m.length /= 2
			for _, m.lockedAt = range []float64{0.05, 0.25, 0.5, 0.75, 0.95} {
				hard = append(hard, m)
			}
		case m.link.Name == "far" && m.onServer && m.delay > r.usual.delay:
			m.delay = r.usual.delay
			hard = append(hard, m)
		}
	}
	return hard
}

func (r *rollbackBench) rollback() ([]string, error) {
	matches := r.matches(netplay.Rollback, r.links, 2, 4)
	matches = append(matches, r.hardMatches()...)
	scores, err := onAllCores(matches, func(m rollbackMatch) (both [2]rollbackScore, err error) {
		both[0] = playInputs(r.t, m)
		both[1], err = playModel(r.t, m)
		return both, err
	})
	lines := []string{"rollback\tdepth\tthe model's\tunfairness\tthe model's\tskipped\tthe model's\theld, %\tthe model's\tdelay"}
	for i, m := range matches {
		ours, model := scores[i][0], scores[i][1]
		lines = append(lines, fmt.Sprintf("%v\t%.2f\t%.2f\t%.2f\t%.2f\t%d\t%d\t%.2f\t%.2f\t%.1f",
			m, ours.Depth, model.Depth, ours.Unfairness, model.Unfairness, ours.Skipped, model.Skipped, ours.HeldPercent, model.HeldPercent, ours.Delay))
		r.judge(m, ours, model)
	}
	return lines, err
}

func (r *rollbackBench) judge(m rollbackMatch, ours, model rollbackScore) {
	r.atMost(fmt.Sprint(m, ": the count of ticks skipped"), float64(ours.Skipped), 0)
	isEven := m.link.Up.Delay == m.link.Down.Delay && m.link.Up.Jitter == m.link.Down.Jitter
	isUsual := m.delay >= m.leastDelay()
	if hostIsNearer := m.players > 2 && !m.onServer; isEven && isUsual && !hostIsNearer {
		r.atMost(fmt.Sprint(m, ": the unfairness"), ours.Unfairness, mostUnfairness)
	}
	if m.players == 2 && !m.onServer && isUsual && m.lockedAt == 0 {
		r.atMost(fmt.Sprint(m, ": the depth"), ours.Depth, model.Depth)
	}
	if slices.Contains(everydayLinks, m.link.Name) {
		r.atMost(fmt.Sprint(m, ": the percentage of frames held"), ours.HeldPercent, max(model.HeldPercent-1e-9, 0))
	}
}

func (r *rollbackBench) lockstep() ([]string, error) {
	matches := r.matches(netplay.Lockstep, r.everyday(), 2)
	type result struct {
		rollbackScore
		best float64
	}
	results, err := onAllCores(matches, func(m rollbackMatch) (result, error) {
		best, err := bestDelay(r.t, m)
		return result{playInputs(r.t, m), best}, err
	})
	lines := []string{"lockstep\twaiting, %\tmean delay\tbest in hindsight"}
	for i, m := range matches {
		s := results[i]
		lines = append(lines, fmt.Sprintf("%v\t%.2f\t%.1f\t%.0f", m, s.HeldPercent, s.Delay, s.best))
		r.atMost(fmt.Sprint(m, ": the percentage of frames that wait in lockstep"), s.HeldPercent, mostWaitingPercent)
		r.atMost(fmt.Sprint(m, ": the delay of lockstep"), s.Delay, s.best+mostExtraDelay)
	}
	return lines, err
}

func (r *rollbackBench) frames() ([]string, error) {
	lines := []string{"a frame that replays 8 ticks, µs\tUpdate\tthe game's Steps and copies\tratio"}
	addRow := func(name string, c cost) (ratio float64) {
		ratio = c.whole.Seconds() / c.own.Seconds()
		lines = append(lines, fmt.Sprintf("%s\t%d\t%d\t%.2f", name, c.whole.Microseconds(), c.own.Microseconds(), ratio))
		return ratio
	}
	light, heavy := swarmKind{bytes: swarmBytes}, swarmKind{bytes: swarmBytes, heavy: true}
	r.atMost("a replaying frame over the game's own work", addRow("3 KB", replayingFrame[packedSwarm](r.t, light, r.usual.seed)), mostFrameRatio)
	addRow("a Step eight times as heavy", replayingFrame[packedSwarm](r.t, heavy, r.usual.seed))
	addRow("a plain struct with no Clone, whose copies are ours", replayingFrame[swarm](r.t, light, r.usual.seed))
	return lines, nil
}

func (r *rollbackBench) healing() ([]string, error) {
	wifi, err := netsim.Named("wifi")
	lines := []string{"20 corrupted states on wifi\thealed in ms, median\tworst\tnever\tnoticed by others"}
	for _, mode := range []netplay.Mode{netplay.Rollback, netplay.Lockstep} {
		s := healing(r.t, mode, wifi, r.usual.seed)
		lines = append(lines, fmt.Sprintf("%v\t%.0f\t%.0f\t%d\t%d", mode, quantile(s.Milliseconds, 0.5), quantile(s.Milliseconds, 1), s.Unhealed, s.Noticed))
		r.atMost(fmt.Sprint(mode, ": the slowest healing in ms"), quantile(s.Milliseconds, 1), mostHealingMs)
		r.atMost(fmt.Sprint(mode, ": the count of corruptions that stayed or that others noticed"), float64(int64(s.Unhealed)+s.Noticed), 0)
	}
	return lines, err
}

func (r *rollbackBench) seeking() ([]string, error) {
	length := 6 * r.usual.length
	s, err := seeking(r.t, length, r.usual.seed)
	r.atMost("the seconds of Steps in a seek", s.WorstSeconds, mostSeekSeconds)
	return []string{
		"a replay of four bots\tKB\tto open, ms\tworst seek, s of Steps\tms",
		fmt.Sprintf("%v\t%.0f\t%.0f\t%.1f\t%.1f", length, s.KB, s.OpenMilliseconds, s.WorstSeconds, s.WorstSeekMsec),
	}, err
}
