package main

import (
	"errors"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// The kinds of host, which are also their protocols' names in TLS.
const ourHost, echoHost = "ebitempo", "echo"

// A usage is what a host's process took over one window.
type usage struct {
	CPU         float64 `json:"cores"`
	KBPerClient float64 `json:"kb_per_client"`
	Lateness    float64 `json:"tick_lateness_p99_ms"`
	Skipped     float64 `json:"jumps"`
	FrameCost   float64 `json:"idle_frame_ns,omitempty"`
	Answered    float64 `json:"pings_answered_percent"`
}

// isSaturated reports whether a host has lost pings on loopback, or has run its ticks late by over half of one.
func (u usage) isSaturated() bool { return u.Answered < 99.9 || u.Lateness > 500.0/tickRate }

type loadResult struct {
	Clients int   `json:"clients"`
	Ours    usage `json:"ebitempo"`
	Echo    usage `json:"echo"`
}

func load(b bench, args []string) error {
	flags := flag.NewFlagSet("load", flag.ContinueOnError)
	sizes := flags.String("clients", "200,2000", "the numbers of clients: a `list` with commas")
	runs := flags.Int("runs", 5, "how many times to run each host, in turns")
	// Long enough to include a garbage collection on both hosts; a short window includes one only by chance.
	window := flags.Duration("window", 20*time.Second, "how long to measure each run for")
	output := flags.String("json", "", "write the results to this `file`")
	if others, err := b.parse(flags, args); err != nil {
		return err
	} else if len(others) > 0 || *runs < 1 || *runs > 100 || *window < time.Second || *window > time.Minute {
		return errors.New("load takes only flags, with -runs from 1 to 100 and -window from 1s to 1m")
	}
	var results []loadResult
	for size := range strings.SplitSeq(*sizes, ",") {
		clients, err := strconv.Atoi(strings.TrimSpace(size))
		if err != nil || clients < 1 || clients > 4000 {
			return fmt.Errorf("-clients has %.20q, want numbers from 1 to 4000", size)
		}
		ours, echo, err := b.inTurns(job{Kind: ourHost, Clients: clients, Window: *window}, echoHost, *runs)
		if err != nil {
			return err
		}
		results = append(results, loadResult{clients, ours, echo})
	}
	lines := []string{"clients\thost\tcores\tKB/client\tp99 late ms\tjumps\tanswered %\tidle frame ns\tpings"}
	for _, r := range results {
		pings := [2]string{"judged", ""}
		if r.Echo.isSaturated() {
			pings = [2]string{"not judged", "saturated"}
		}
		for i, u := range []usage{r.Ours, r.Echo} {
			lines = append(lines, fmt.Sprintf("%d\t%s\t%.3f\t%.1f\t%.2f\t%.0f\t%.1f\t%s\t%s",
				r.Clients, []string{ourHost, echoHost}[i], u.CPU, u.KBPerClient, u.Lateness, u.Skipped, u.Answered, orDash(u.FrameCost), pings[i]))
		}
	}
	return errors.Join(printTable(b.out, lines), writeJSON(*output, results), judgeLoad(results).err())
}

// typical takes the median of each figure, but for the jumps, of which none may happen.
func typical(runs []usage) usage {
	of := func(share float64, field func(usage) float64) float64 {
		values := make([]float64, len(runs))
		for i, u := range runs {
			values[i] = field(u)
		}
		return quantile(values, share)
	}
	return usage{
		of(0.5, func(u usage) float64 { return u.CPU }), of(0.5, func(u usage) float64 { return u.KBPerClient }),
		of(0.5, func(u usage) float64 { return u.Lateness }), of(1, func(u usage) float64 { return u.Skipped }),
		of(0.5, func(u usage) float64 { return u.FrameCost }), of(0.5, func(u usage) float64 { return u.Answered }),
	}
}

func judgeLoad(results []loadResult) (v verdict) {
	first := results[0]
	for _, r := range results {
		name := fmt.Sprintf("%d clients: ", r.Clients)
		v.atMost(name+"CPU over the echo's", r.Ours.CPU/r.Echo.CPU, 1.25)
		v.atMost(name+"KB per client above the echo's", r.Ours.KBPerClient-r.Echo.KBPerClient, 16)
		v.atMost(name+"p99 lateness above the echo's, in ms", r.Ours.Lateness-r.Echo.Lateness, 2)
		v.atMost(name+"jumps", r.Ours.Skipped, 0)
		if !r.Echo.isSaturated() {
			v.atMost(name+"% of pings unanswered", 100-r.Ours.Answered, 2)
		}
		if r.Clients > first.Clients {
			v.atMost(name+"CPU per client over that of the first size", r.Ours.CPU/float64(r.Clients)/(first.Ours.CPU/float64(first.Clients)), 1.25)
			v.atMost(name+"an idle frame's cost over that of the first size", r.Ours.FrameCost/first.Ours.FrameCost, 1.5)
		}
	}
	return v
}
