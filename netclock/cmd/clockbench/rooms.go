//go:build !js

package main

import (
	"errors"
	"flag"
	"fmt"
	"time"
)

const (
	playersPerMatch, roomsRate = 4, 30
	fewMatches, manyMatches    = 10, 100
)

func rooms(b bench, args []string) error {
	flags := flag.NewFlagSet("rooms", flag.ContinueOnError)
	runs := flags.Int("runs", 5, "how many times to run each server, in turns")
	window := flags.Duration("window", 10*time.Second, "how long to measure each run for")
	many := flags.Int("matches", manyMatches, "the larger number of matches")
	profile := flags.String("profile", "", "write our last run's processor profile to this `file`")
	if others, err := b.parse(flags, args); err != nil {
		return err
	} else if len(others) > 0 || *runs < 1 || *runs > 100 || *window < time.Second || *window > time.Minute || *many < fewMatches || *many > 1000 {
		return errors.New("rooms takes only flags, with -runs from 1 to 100, -window from 1s to 1m and -matches from 10 to 1000")
	}
	lines := []string{"matches\tserver\tcores\tmatches/core\tKB/match\tp99 late ms\tjumps\tticks heard %"}
	var v verdict
	var few usage
	for _, matches := range []int{fewMatches, *many} {
		j := job{Kind: matchesKind, Clients: playersPerMatch * matches, Window: *window, Profile: *profile}
		ours, bare, err := b.inTurns(j, bareMatchesKind, *runs)
		if err != nil {
			return err
		}
		for i, u := range []usage{ours, bare} {
			lines = append(lines, fmt.Sprintf("%d\t%s\t%.3f\t%.0f\t%.0f\t%s\t%.0f\t%.1f",
				matches, []string{ourHost, "bare"}[i], u.CPU, float64(matches)/u.CPU, playersPerMatch*u.KBPerClient, orDash(u.Lateness), u.Skipped, u.Answered))
		}
		name := fmt.Sprintf("%d matches: ", matches)
		v.atMost(name+"CPU over the bare server's", ours.CPU/bare.CPU, 1.5)
		v.atMost(name+"KB for a match", playersPerMatch*ours.KBPerClient, 400)
		v.atMost(name+"% of ticks that the players have not heard of", 100-ours.Answered, 5)
		if matches == fewMatches {
			few = ours
		}
		v.atMost(name+"CPU for a match, over that of 10", ours.CPU/float64(matches)/(few.CPU/fewMatches), 1.2)
		v.atMost(name+"KB for a match, over that of 10", ours.KBPerClient/few.KBPerClient, 1.2)
		v.atMost(name+"p99 lateness above that of 10, in ms", ours.Lateness-few.Lateness, 5)
	}
	return errors.Join(printTable(b.out, lines), v.err())
}
