package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestRecoveryEndsWithTheLastFrameOutsideTheBand(t *testing.T) {
	// One frame a second, with a steady delay.
	withLeads := func(leads ...time.Duration) (m match) {
		for i, lead := range leads {
			m.timings = append(m.timings, timing{time.Duration(i) * time.Second, lead * time.Millisecond, time.Second})
		}
		return m
	}
	usual := newReference([]match{withLeads(50, 50, 50, 50, 50, 50), withLeads(50, 50, 50, 50, 90, 90)})
	for name, c := range map[string]struct {
		match match
		want  recovery
	}{
		"only during the trouble": {withLeads(50, 500, 70, 50, 50, 50), recovery{0, 20, true}},
		"a relapse":               {withLeads(50, 50, 150, 50, 140, 50), recovery{2, 100, true}},
		"as others wander":        {withLeads(50, 50, 50, 50, 90, 90), recovery{0, 0, true}},
		"its own old value":       {withLeads(200, 200, 200, 200, 200, 200), recovery{0, 0, true}},
		"too short for good":      {withLeads(50, 50, 0, 0, 0, 0), recovery{3, 50, false}},
	} {
		lead, delay := usual.recoveries(c.match.timings, spell{time.Second, 2 * time.Second})
		if lead != c.want || delay != (recovery{Settled: true}) {
			t.Errorf("%s: lead %+v and delay %+v, want lead %+v", name, lead, delay, c.want)
		}
	}
}

func TestEachTroubleIsFelt(t *testing.T) {
	type effects struct{ late, starved, jumped bool }
	for kind, want := range map[trouble]effects{
		noTrouble:    {},
		stall:        {late: true, starved: true},
		cut:          {late: true, starved: true},
		rest:         {starved: true},
		frozenHost:   {starved: true, jumped: true},
		frozenClient: {late: true, jumped: true},
	} {
		link := netsim.Symmetric(netsim.Direction{Delay: 30 * time.Millisecond})
		during := spell{warmUp, warmUp + 3*time.Second}
		plan := script{pace: usualPace, length: during.end + time.Second}
		kind.arrange(during, &link, &plan)
		matches, err := inVirtualTime(t, []trial{{link, 1}}, playMatch(plan))
		linktest.Must(t, err)
		m := matches[0]
		got := effects{m.score().Late > 50, m.starvedPercent() > 50, m.lastJump >= during.start}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", kind, got, want)
		}
	}
}

func TestASlowRecoveryOrANeedlessJumpIsAMiss(t *testing.T) {
	for _, c := range []struct {
		trouble trouble
		length  time.Duration
		run     recoveryRun
		misses  int
	}{
		{cut, time.Second, recoveryRun{Lead: recovery{Seconds: 2}}, 0},
		{cut, time.Second, recoveryRun{Delay: recovery{Seconds: 2.1}}, 1},
		{stall, time.Second, recoveryRun{Jumped: true}, 1},
		{frozenClient, time.Second, recoveryRun{Jumped: true}, 0},
	} {
		var v verdict
		v.judgeRecovery(recoveryRow{Trouble: c.trouble, length: c.length, Runs: []recoveryRun{{}, c.run}})
		if len(v) != c.misses {
			t.Errorf("%+v: got %q", c, v)
		}
	}
}

func TestRecoveryGetsATableAndJSON(t *testing.T) {
	long.Only(t)
	defer func(moments []time.Duration) { troubleMoments = moments }(troubleMoments)
	troubleMoments = []time.Duration{5 * time.Second}
	output := filepath.Join(t.TempDir(), "out.json")
	var out, progress strings.Builder
	args := []string{"lead", "-links", "none", "-recovery", "clean", "-recovery-json", output}
	if code := (bench{t, &out, &progress}).run(args); code > 1 {
		t.Fatal(&progress)
	}
	data, err := os.ReadFile(output)
	linktest.Must(t, err)
	var results recoveryResults
	linktest.Must(t, json.Unmarshal(data, &results))
	if len(results.Rows) != 1+len(troubles)*len(troubleLengths) || len(results.Recurring) != len(troublePaces) {
		t.Fatalf("rows are missing:\n%s", data)
	}
	for _, row := range results.Rows {
		if len(row.Runs) != len(troublePaces) || !strings.Contains(out.String(), string(row.Trouble)) {
			t.Errorf("%+v is incomplete, or not in:\n%s", row, &out)
		}
	}
}

func TestTheLeadAndTheDelayRecoverInTime(t *testing.T) {
	long.Only(t)
	clockbench(t, 0, "lead", "-links", "none", "-recovery", "clean")
}
