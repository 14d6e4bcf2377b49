package main

import (
	"encoding/json"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestMain(m *testing.M) {
	runChild()
	os.Exit(m.Run())
}

// The figures of so short a run mean nothing, so only its working is checked.
func TestEveryKindOfHostIsMeasured(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs getrusage")
	}
	for _, kind := range []string{ourHost, echoHost, matchesKind, bareMatchesKind} {
		u, err := measureLoad(job{Kind: kind, Clients: 20, Window: 600 * time.Millisecond})
		if err != nil || u.CPU <= 0 || u.KBPerClient <= 0 || u.Answered <= 0 {
			t.Errorf("%s: %+v, %v", kind, u, err)
		}
	}
}

func clockbench(t *testing.T, wantCode int, args ...string) (out, progress string) {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := (bench{t, &stdout, &stderr}).run(args); code != wantCode {
		t.Fatalf("%v: exit code %d, want %d\n%s%s", args, code, wantCode, &stdout, &stderr)
	}
	return stdout.String(), stderr.String()
}

func TestTheAccuracyTargetsHold(t *testing.T) {
	if testing.Short() {
		t.Skip("takes minutes under the race detector")
	}
	clockbench(t, 0, "accuracy", "-seeds", "2")
	clockbench(t, 0, "accuracy", "-generated", "4")
	clockbench(t, 0, "accuracy", "-stress", "-seeds", "1", "-links", "broadband,mobile")
}

func TestTheLeadTargetsHold(t *testing.T) {
	long.Only(t)
	clockbench(t, 0, "lead", "-seeds", "2", "-links", "wifi,awful,bloat")
}

// So short a run can judge only what does not depend on long means.
func TestTheRollbackTargetsHold(t *testing.T) {
	clockbench(t, 0, "rollback", "-links", "lan", "-length", "10s", "-tables", "rollback,seeking")
}

func TestTheModelOfGGRSSkipsToKeepInBalanceAndStopsAtItsLimit(t *testing.T) {
	m := rollbackMatch{players: 2, delay: 1, length: 5 * time.Minute}
	// The slower screen falls behind by 0.057 frames a second.
	if s, err := playModel(t, m); err != nil || s.Skipped < 15 || s.Skipped > 21 || s.HeldPercent > 0 {
		t.Errorf("on a perfect link: %+v, %v", s, err)
	}
	m.link = netsim.Symmetric(netsim.Direction{Delay: 18 * frameLength})
	if s, err := playModel(t, m); err != nil || s.HeldPercent < 45 || s.HeldPercent > 60 {
		t.Errorf("at twice the limit: %+v, %v", s, err)
	}
}

func TestASwarmMatchIsMeasured(t *testing.T) {
	m := swarmMatch{swarmKind: swarmKind{bytes: swarmBytes}, link: "broadband", players: 2, rate: 30, length: time.Second}
	if s := playSwarm[packedSwarm](t, m); s.SnapshotsPerSecond < 25 || s.SnapshotsPerSecond > 35 || len(s.JoinMilliseconds) != 2 {
		t.Errorf("%+v", s)
	}
}

func TestAWorldsMatchIsMeasured(t *testing.T) {
	m := worldMatch{kind: fiveWorlds[0], link: "broadband", scale: 1, players: 2, rate: 30, length: time.Second}
	same := m.play(t)
	m.otherBits = true
	other := m.play(t)
	if same.DownKB < 2 || same.DownKB > mostDownKB || other.SnapshotBytes < 1.5*same.SnapshotBytes || other.Mismatches > 0 {
		t.Errorf("with the same bits %+v, and with others %+v", same, other)
	}
}

func TestUnansweredPingsCountOnlyBesideAnEchoThatKeepsUp(t *testing.T) {
	r := loadResult{Clients: 1, Ours: usage{CPU: 1, Answered: 95}, Echo: usage{CPU: 1, Answered: 100}}
	judged := judgeLoad([]loadResult{r})
	if r.Echo.Answered = 98; len(judged) != 1 || len(judgeLoad([]loadResult{r})) != 0 {
		t.Errorf("got %v, and beside a saturated echo %v", judged, judgeLoad([]loadResult{r}))
	}
}

func TestTheSameSeedGivesTheSameOutput(t *testing.T) {
	run := func(seed string) string {
		out, _ := clockbench(t, 0, "accuracy", "-links", "awful", "-seeds", "2", "-seed", seed)
		return out
	}
	if first := run("1"); first != run("1") || first == run("3") {
		t.Error("the output does not follow the seed")
	}
}

func TestAMissExitsWithOne(t *testing.T) {
	defer func(target float64) { errorTargets["lan"] = target }(errorTargets["lan"])
	errorTargets["lan"] = 1e-6
	if _, progress := clockbench(t, 1, "accuracy", "-links", "lan", "-seeds", "1"); !strings.Contains(progress, "lan, +50 ppm: p99 error") {
		t.Error(progress)
	}
}

func TestATraceGetsARowJSONAndAPlot(t *testing.T) {
	long.Only(t)
	in := func(name string) string { return filepath.Join(t.TempDir(), name) }
	trace, output, plots := in("lopsided.csv"), in("out.json"), in("plots")
	linktest.Must(t, os.WriteFile(trace, []byte("t_ms,up_ms,down_ms\n0,10,16\n100,10,16\n"), 0o666))
	clockbench(t, 0, "accuracy", trace, "-links", "none", "-seeds", "1", "-json", output, "-plots", plots)

	data, err := os.ReadFile(output)
	linktest.Must(t, err)
	var results []accuracyResult
	linktest.Must(t, json.Unmarshal(data, &results))
	if len(results) != 1 || results[0].Ours.ErrorP50 < 2.99 || results[0].Ours.ErrorP99 > 3.01 || results[0].Baseline.ErrorP50 < 2.5 || math.Abs(results[0].LineFit.ErrorP50-3) > 0.01 {
		t.Errorf("want half the asymmetry, 3 ms, from each method:\n%s", data)
	}
	plot, err := os.Open(filepath.Join(plots, "lopsided.csv_+50_ppm.png"))
	linktest.Must(t, err)
	_, err = png.Decode(linktest.CloseLater(t, plot))
	linktest.Must(t, err)
}

func TestAMistakeGetsOneLine(t *testing.T) {
	for want, args := range map[string][]string{
		"usage: clockbench":        {"precision"},
		"not defined: -sed":        {"accuracy", "-sed", "1"},
		"-generated takes":         {"accuracy", "-generated", "3", "-stress"},
		"-seeds is 0":              {"accuracy", "-seeds", "0"},
		`none is named "wlan"`:     {"accuracy", "-links", "wlan"},
		`none is named "dirty"`:    {"lead", "-recovery", "clean,dirty"},
		"-recovery-json needs":     {"lead", "-links", "lan", "-recovery-json", "out.json"},
		"-json needs links":        {"lead", "-links", "none", "-recovery", "clean", "-json", "out.json"},
		"-tcp goes with none":      {"accuracy", "-tcp", "-real"},
		"-size is 2000":            {"traffic", "-size", "2000"},
		"numbers with commas":      {"traffic", "-rtt", "far"},
		`no table is named "udp"`:  {"traffic", "-tables", "udp"},
		"no link and no trace":     {"lead", "-links", "none"},
		"main.go: netsim: bad tra": {"accuracy", "main.go"},
	} {
		if _, progress := clockbench(t, 2, args...); !strings.Contains(progress, want) || strings.Count(progress, "\n") != 1 {
			t.Errorf("got %q, want %q", progress, want)
		}
	}
}

func TestRollbackIsFairToAHostWhoseScreenKeepsItsPhase(t *testing.T) {
	link, err := netsim.Named("broadband")
	if err != nil {
		t.Fatal(err)
	}
	for _, phase := range []float64{0.05, 0.95} {
		m := rollbackMatch{mode: netplay.Rollback, link: link, players: 2, delay: 1, lockedAt: phase, length: 100 * time.Second, seed: 1}
		if s := playInputs(t, m); s.Unfairness > mostUnfairness || s.Skipped > 0 {
			t.Errorf("at %v: %+v", phase, s)
		}
	}
}

func TestTheReachTargetsHold(t *testing.T) {
	long.Only(t)
	clockbench(t, 0, "reach", "-joins", "3", "-rooms", "50", "-length", "30s")
}

func TestTheMigrationTargetsHold(t *testing.T) {
	long.Only(t)
	clockbench(t, 0, "migration", "-seeds", "1", "-players", "4", "-length", "1m")
}
