package main

import (
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/shapes"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// errorTargets are the p99 errors to meet, in ms. On lopsided only the bound can hold.
var errorTargets = map[string]float64{
	"lan": 0.015, "broadband": 0.12, "wifi": 0.25, "mobile": 1, "far": 0.29, "awful": 2.3,
	"bloat": 0.25, "queue": 2, "reroute": 2, "bell": 2, "skewed": 3.3, "swell": 2,
}

// steadyLinks are those whose delays are alike both ways and never change.
var steadyLinks = []string{"lan", "broadband", "wifi", "mobile", "far", "awful"}

// A score is what pooled runs amount to.
type score struct {
	ErrorP50   float64 `json:"error_p50_ms"`
	ErrorP99   float64 `json:"error_p99_ms"`
	ErrorMax   float64 `json:"error_max_ms"`
	SpeedP99   float64 `json:"speed_p99_percent"`
	FirstTick  float64 `json:"first_tick_ms"`
	FirstError float64 `json:"first_error_ms"`
	Bound      float64 `json:"bound_p50_ms,omitempty"`
	Outside    float64 `json:"outside_bound_percent"`
	Drift      float64 `json:"drift_ppm,omitempty"`
}

// scoreOf pools the frames from a time on; the bound must hold in all of them.
func scoreOf(records []record, from time.Duration) score {
	var errs, speeds, bounds, firstTicks, firstErrs, drifts []float64
	var outside, frames float64
	for _, r := range records {
		firstTicks, firstErrs, drifts = append(firstTicks, r.at[0]), append(firstErrs, math.Abs(r.err[0])), append(drifts, r.drift)
		for i, at := range r.at {
			frames++
			if math.Abs(r.err[i]) > r.bound[i] {
				outside++
			}
			if at >= from.Seconds() {
				errs, speeds, bounds = append(errs, math.Abs(r.err[i])), append(speeds, math.Abs(r.speed[i])), append(bounds, r.bound[i])
			}
		}
	}
	return score{
		ErrorP50: 1e3 * quantile(errs, 0.5), ErrorP99: 1e3 * quantile(errs, 0.99), ErrorMax: 1e3 * quantile(errs, 1),
		SpeedP99:  100 * quantile(speeds, 0.99),
		FirstTick: 1e3 * quantile(firstTicks, 0.5), FirstError: 1e3 * quantile(firstErrs, 0.5),
		Bound: 1e3 * quantile(bounds, 0.5), Outside: 100 * outside / frames, Drift: 1e6 * quantile(drifts, 0.5),
	}
}

// An accuracyResult is one row of the table.
type accuracyResult struct {
	Link      string  `json:"link"`
	Condition string  `json:"condition"`
	Target    float64 `json:"target_p99_ms,omitempty"`
	Ours      score   `json:"ebitempo"`
	Baseline  *score  `json:"baseline,omitempty"`
	LineFit   *score  `json:"line_fit,omitempty"`
}

// judge scores our runs on a link, and holds a named link to its targets.
func (v *verdict) judge(link netsim.Profile, c condition, records []record, realTime bool) accuracyResult {
	r := accuracyResult{Link: link.Name, Condition: c.name, Ours: scoreOf(records, warmUp)}
	if link.Trace != nil {
		return r
	}
	name, s := link.Name+", "+c.name+": ", r.Ours
	v.atMost(name+"% of frames outside the bound", s.Outside, 0.1)
	r.Target = errorTargets[link.Name] * c.allowance
	if r.Target == 0 {
		return r
	}
	switch {
	case realTime:
		r.Target = max(r.Target, 1)
	case c.silence > 0:
		r.Target = 2
		v.atMost(name+"greatest error in ms", s.ErrorMax, r.Target)
	case c.driftStep != 0:
		settled := scoreOf(records, eventTime+time.Minute)
		v.atMost(name+"p99 error in ms, from a minute after the step", settled.ErrorP99, r.Target)
		r.Target, r.Ours = 3, scoreOf(records, eventTime)
	case shapes.Named[link.Name] == nil: // the others have no floor to judge the start by
		v.judgeStartAndSpeed(name, link, s)
	}
	v.atMost(name+"p99 error in ms", r.Ours.ErrorP99, r.Target)
	return r
}

func (v *verdict) judgeStartAndSpeed(name string, link netsim.Profile, s score) {
	floor := 1e3 * (link.Up.Delay + link.Down.Delay).Seconds()
	v.atMost(name+"p99 speed error in %", s.SpeedP99, 0.05)
	v.atMost(name+"first tick in ms", s.FirstTick, floor+1e3*(link.Up.Jitter+link.Down.Jitter).Seconds()+150)
	v.atMost(name+"error at the first tick in ms", s.FirstError, 5)
	if slices.Contains(steadyLinks, link.Name) {
		v.atMost(name+"median bound in ms", s.Bound, floor/2+2)
	}
}
