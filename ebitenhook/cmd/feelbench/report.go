package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
)

// A report is all the figures of a run.
type report struct {
	Results     []result
	Allocations []allocationScore
}

// A table has a row for each result of one scene. Cells are separated by tabs.
type table struct {
	scene, title, heading string
	row                   func(result) string
}

const distanceHeading = "\toff path, px\tp99"

func distanceCells(s shipScore) string {
	return fmt.Sprintf("\t%.2f\t%.1f", s.MeanDistance, s.P99Distance)
}

var tables = []table{
	{
		flight.name, "Flight: the own ship. Steps count where nothing was mispredicted.",
		"counted, %\tleast step\tworst\tbackward\tfrozen\tpress to screen, ms" + distanceHeading,
		func(r result) string {
			s := r.Own
			counted := 100 * float64(s.Steps) / float64(s.Draws)
			return fmt.Sprintf("%.0f\t%.2f\t%.2f\t%d\t%d\t%.1f",
				counted, s.LeastStep, s.WorstStep, s.Backward, s.Frozen, r.Lag.OwnMs) + distanceCells(s)
		},
	},
	{
		flight.name, "Flight: the other's ship. Steps count on a held key.",
		"least step\tworst\tbackward\tfrozen\tin short gaps\tworst of any Draw\tworst snap, px\tpress to screen, ms\tbehind, ms" + distanceHeading,
		func(r result) string {
			s := r.Other
			return fmt.Sprintf("%.2f\t%.2f\t%d\t%d\t%d\t%.2f\t%.1f\t%.1f\t%.0f",
				s.LeastStep, s.WorstStep, s.Backward, s.Frozen, s.FrozenInShortGaps, s.WorstStepOfAll,
				s.WorstJolt, r.Lag.OtherMs, s.BehindMs) + distanceCells(s)
		},
	},
	{
		flight.name, fmt.Sprintf("Flight: from a press to the other's screen, in ms. In one world the target is %d on broadband, at 60/144.", oneWorldLagTarget),
		"presses\tread\twire up\tlead\twire down\tframe\tdelay\tDraw\ttotal\tworst step" + distanceHeading,
		func(r result) string {
			l := r.Lag
			return fmt.Sprintf("%d\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%.2f",
				l.OtherPresses, l.ReadMs, l.UpMs, l.LeadMs, l.DownMs, l.FrameMs, l.DelayMs, l.DrawMs, l.OtherMs,
				r.Other.WorstStep) + distanceCells(r.Other)
		},
	},
	{
		shoves.name, fmt.Sprintf("Shoves: the own ship. A snap is a Draw over %v px from where its motion would put it.", snapDistance),
		"corrections\tsnaps a minute\tworst, px\terror gone in, ms\tworst\tahead of host, ms" + distanceHeading,
		func(r result) string {
			c := r.Corrections
			return fmt.Sprintf("%d\t%.1f\t%.1f\t%.0f\t%.0f\t%.0f",
				c.Count, c.SnapsPerMinute, c.WorstJolt, c.MeanLifeMs, c.WorstLifeMs, -r.Own.BehindMs) + distanceCells(r.Own)
		},
	},
	{
		respawns.name, "Respawns: Draws at places in between. The leap itself is neither a step nor a distance.",
		"respawns\town: between\tworst step\tahead, ms" + distanceHeading + "\tother's: between\tworst step\tbehind, ms" + distanceHeading,
		func(r result) string {
			own := fmt.Sprintf("%d\t%d\t%.2f\t%.0f", r.Respawns, r.Own.Astray, r.Own.WorstStepOfAll, -r.Own.BehindMs)
			other := fmt.Sprintf("\t%d\t%.2f\t%.0f", r.Other.Astray, r.Other.WorstStepOfAll, r.Other.BehindMs)
			return own + distanceCells(r.Own) + other + distanceCells(r.Other)
		},
	},
	{
		lift.name, "Lift: how far things that touch are drawn apart, in px.",
		"a rider off the lift\tworst\thits\tthe bullet from the own ship\tworst\twith no correction\tlimit",
		func(r result) string {
			l := r.Lift
			return fmt.Sprintf("%.2f\t%.2f\t%d\t%.1f\t%.1f\t%.1f\t%.1f",
				l.MeanOff, l.WorstOff, l.Hits, l.MeanHit, l.WorstHit, l.WorstUncorrectedHit, farthestHit(r.setup.screen.tickRate))
		},
	},
}

func (r report) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, t := range tables {
		t.print(w, r.Results)
	}
	fmt.Fprint(w, "Allocations in Draw.\nscreen\tgame\tDraws\tallocations\t\n")
	for _, a := range r.Allocations {
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\t\n", a.Screen, a.Contender, a.Draws, a.Objects)
	}
	return w.Flush()
}

func (t table) print(w io.Writer, results []result) {
	var rows []string
	for _, r := range results {
		if r.Scene == t.scene {
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t", r.Screen, r.Link, r.Contender, t.row(r)))
		}
	}
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(w, "%s\nscreen\tlink\tgame\t%s\t\n", t.title, t.heading)
	for _, row := range rows {
		fmt.Fprintln(w, row)
	}
	fmt.Fprintln(w)
}

// writeJSON does nothing for an empty name.
func (r report) writeJSON(name string) error {
	if name == "" {
		return nil
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(name, append(data, '\n'), 0o666)
}
