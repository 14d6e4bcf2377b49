package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	swarmBytes, swarmPlayers = 3072, 8

	mostFrameRatio = 1.5
	mostJoinMs     = 500
)

var mostStarvedPercent = map[string]float64{"far": 2, "awful": 10}

// A netplayBench prints each table as it is measured. Its matches run one at a time, since they are timed.
type netplayBench struct {
	bench
	verdict
	usual   swarmMatch
	results map[string]swarmScore
	worlds  map[string]worldScore
}

type netplayResults struct {
	Swarm  map[string]swarmScore
	Worlds map[string]worldScore
}

func benchNetplay(b bench, args []string) error {
	n := &netplayBench{bench: b, results: map[string]swarmScore{}, worlds: map[string]worldScore{}}
	n.usual = swarmMatch{swarmKind: swarmKind{bytes: swarmBytes}, link: "broadband", players: swarmPlayers}
	flags := flag.NewFlagSet("netplay", flag.ContinueOnError)
	flags.DurationVar(&n.usual.length, "length", 40*time.Second, "of a match, after its warm-up")
	flags.IntVar(&n.usual.rate, "rate", 30, "ticks per second")
	flags.Uint64Var(&n.usual.seed, "seed", 1, "of the links and the players")
	tables := flags.String("tables", "bytes,age,inputs,costs,growth,starving,frames,pictures,crowd", "the tables to measure, as a `list` with commas")
	output := flags.String("json", "", "write the figures to this `file`")
	others, err := b.parse(flags, args)
	switch {
	case err != nil:
		return err
	case len(others) > 0:
		return fmt.Errorf("%q is not a flag", others[0])
	case n.usual.length < time.Second || n.usual.rate < 10 || n.usual.rate > 240:
		return errors.New("-length must be at least 1s, and -rate 10 to 240")
	}
	measures := map[string]func() []string{
		"bytes": n.bytes, "age": n.age, "inputs": n.inputs, "costs": n.costs, "growth": n.growth, "starving": n.starving, "frames": n.frames,
		"pictures": n.pictures, "crowd": n.crowd,
	}
	for name := range strings.SplitSeq(*tables, ",") {
		if measures[name] == nil {
			return fmt.Errorf("no table is named %q", name)
		}
		if err := printTable(b.out, measures[name]()); err != nil {
			return err
		}
		fmt.Fprintln(b.out)
	}
	return errors.Join(writeJSON(*output, netplayResults{n.results, n.worlds}), n.err())
}

// packed plays the usual match with a change.
func (n *netplayBench) packed(name string, change func(*swarmMatch)) swarmScore {
	s := n.usual
	change(&s)
	n.results[name] = playSwarm[packedSwarm](n.t, s)
	return n.results[name]
}

func (n *netplayBench) starving() []string {
	lines := []string{"link\tstarved, %\twith no Blend\ttarget\tsnapshots/s\tjoining, ms\tworst"}
	for _, link := range []string{"broadband", "mobile", "far", "awful"} {
		smooth := n.packed(link, func(s *swarmMatch) { s.link = link })
		stepped := n.packed(link+", no Blend", func(s *swarmMatch) { s.link, s.noBlend, s.seed = link, true, s.seed+1 })
		joins := slices.Concat(smooth.JoinMilliseconds, stepped.JoinMilliseconds)
		lines = append(lines, fmt.Sprintf("%s\t%.2f\t%.2f\t%s\t%.1f\t%.0f\t%.0f", link, smooth.StarvedPercent, stepped.StarvedPercent,
			orDash(mostStarvedPercent[link]), smooth.SnapshotsPerSecond, quantile(joins, 0.5), quantile(joins, 1)))
		if target := mostStarvedPercent[link]; target > 0 {
			n.atMost(link+": the percentage of starved frames", max(smooth.StarvedPercent, stepped.StarvedPercent), target)
		}
		if link == "broadband" {
			n.atMost("the count of clients that never played", float64(2*swarmPlayers-len(joins)), 0)
			n.atMost("the median time to join in ms", quantile(joins, 0.5), mostJoinMs)
		}
	}
	return lines
}

func (n *netplayBench) frames() []string {
	lines := []string{"a client's frame, µs\tUpdate\tthe game's Steps and copies\tratio\ttarget\tView\tthe game's Blend"}
	addRow := func(name string, s swarmScore, target float64) {
		ratio := s.UpdateMicroseconds / s.OwnMicroseconds
		lines = append(lines, fmt.Sprintf("%s\t%.0f\t%.0f\t%.2f\t%s\t%.0f\t%.0f",
			name, s.UpdateMicroseconds, s.OwnMicroseconds, ratio, orDash(target), s.ViewMicroseconds, s.BlendMicroseconds))
		if target > 0 {
			n.atMost(name+": a frame over the game's own work", ratio, target)
		}
	}
	heavy := n.usual
	heavy.heavy, heavy.length = true, heavy.length/4
	for _, heavy.link = range []string{"far", "broadband"} {
		addRow(heavy.link, n.packed(heavy.link+", heavy", func(s *swarmMatch) { *s = heavy }), mostFrameRatio)
	}
	addRow("broadband, a plain struct", playSwarm[swarm](n.t, heavy), 0)
	// A frame has a fixed cost, so a light enough Step would miss any ratio.
	addRow("broadband, a Step an eighth as heavy", n.packed("broadband, light", func(s *swarmMatch) { s.length /= 4 }), 0)
	return lines
}
