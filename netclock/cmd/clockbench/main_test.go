package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestMain(m *testing.M) {
	runChild()
	os.Exit(m.Run())
}

// clockbench fails the test at any miss but those that the manual publishes, which a pattern matches.
func clockbench(t *testing.T, published, command string, files ...string) string {
	t.Helper()
	var out, progress strings.Builder
	if code := run(t, append(strings.Fields(command), files...), &out, &progress); code > 1 || (code == 1) != strings.Contains(out.String(), "MISSED") {
		t.Fatalf("%s: exit code %d\n%s%s", command, code, &out, &progress)
	}
	for line := range strings.Lines(out.String()) {
		if strings.HasPrefix(line, "MISSED") && (published == "" || !regexp.MustCompile(published).MatchString(line)) {
			t.Errorf("%s: %s", command, line)
		}
	}
	return out.String()
}

func TestTheQuickTargetsHold(t *testing.T) {
	clockbench(t, "", "accuracy -seeds 2")
	clockbench(t, "", "accuracy -tables tcp -links wifi -seeds 1")
	clockbench(t, "", "rollback -links lan -length 10s -tables rollback,seeking")
}

func TestTheTargetsHold(t *testing.T) {
	long.Only(t)
	for command, published := range map[string]string{
		"accuracy -tables generated -seeds 4":                          "mean ratio|1.5 times worse",
		"accuracy -tables stress -seeds 1 -links broadband,mobile":     "",
		"lead -seeds 2 -links wifi,awful,bloat -troubled clean":        "",
		"traffic -rtt 100 -tables messages,level -length 40s -seeds 8": "125 KB/s, 200 KB/s both.*bytes not delivered",
		"netplay -tables inputs -length 2s":                            "mobile|lockstep, broadband",
		"reach -seeds 3 -rooms 50 -length 10s":                         "no UDP.*lateness",
		"migration -players 4 -length 1m":                              "",
	} {
		clockbench(t, published, command)
	}
}

// The figures of so short a run mean nothing, so only its working is checked.
func TestEveryKindOfServerIsMeasured(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs getrusage")
	}
	long.Only(t)
	for _, roles := range [][2]string{{"clock", "echo"}, {"matches", "bare matches"}} {
		ours, bare := inTurns(&bench.Run{Seeds: 1, Length: time.Second}, roles, 20, 1)
		if min(ours.cores, ours.kbPerClient, ours.heard, ours.lateness, bare.cores, bare.kbPerClient, bare.heard) <= 0 {
			t.Errorf("%v: %+v, %+v", roles, ours, bare)
		}
	}
}

func TestTheModelOfGGRSSkipsToKeepInBalanceAndStopsAtItsLimit(t *testing.T) {
	m := rollbackMatch{players: 2, delay: 1, length: 5 * time.Minute}
	// The slower screen falls behind by 0.057 frames a second.
	if s := playModel(&bench.Run{T: t}, m); s.Skipped < 15 || s.Skipped > 21 || s.HeldPercent > 0 {
		t.Errorf("on a perfect link: %+v", s)
	}
	m.link = netsim.Symmetric(netsim.Direction{Delay: 18 * frameLength})
	if s := playModel(&bench.Run{T: t}, m); s.HeldPercent < 45 || s.HeldPercent > 60 {
		t.Errorf("at twice the limit: %+v", s)
	}
}

func TestRollbackIsFairToAHostWhoseScreenKeepsItsPhase(t *testing.T) {
	for _, phase := range []float64{0.05, 0.95} {
		m := rollbackMatch{mode: netplay.Rollback, link: bench.Get(netsim.Named("broadband")), players: 2, delay: 1, lockedAt: phase, length: 100 * time.Second, seed: 1}
		if s := playInputs(t, m); s.Unfairness > 0.25 || s.Skipped > 0 {
			t.Errorf("at %v: %+v", phase, s)
		}
	}
}

func TestAWorldsMatchIsMeasured(t *testing.T) {
	m := worldMatch{link: "broadband", scale: 1, players: 2, length: time.Second}
	same := m.play(&bench.Run{T: t})
	m.otherBits = true
	other := m.play(&bench.Run{T: t})
	if same.down < 2 || same.down > 6 || len(same.joins) != 2 || other.snapshotBytes < 1.5*same.snapshotBytes || other.mismatches > 0 {
		t.Errorf("with the same bits %+v, and with others %+v", same, other)
	}
}

func TestABusyGameGetsFreshNewsWhereBareQUICAndTCPGetOld(t *testing.T) {
	r, m := &bench.Run{T: t, Seed: 1, Seeds: 1}, busyMatch{offer: offer{100 * ms, 3, 0, 200, 1100, downOnly}, length: 20 * time.Second}
	bare := m.scoreBare(r)
	if ours, tcp := m.score(r, overQUIC), m.score(r, overTCP); ours.lateP50 > 50 || ours.lateP99 > 200 || bare.lateP50 < 200 || tcp.lateP99 < ours.lateP99 {
		t.Errorf("ours is %+v, bare quic-go %+v, and TCP %+v", ours, bare, tcp)
	}
}

func TestRecoveryEndsWithTheLastFrameOutsideTheBand(t *testing.T) {
	withLeads := func(leads ...time.Duration) (m match) { // one frame a second, with a steady delay
		for i, lead := range leads {
			m.timings = append(m.timings, timing{time.Duration(i) * time.Second, [2]time.Duration{lead * ms, time.Second}})
		}
		return m
	}
	usual := newReference([]match{withLeads(50, 50, 50, 50, 50, 50), withLeads(50, 50, 50, 50, 90, 90)})
	for name, c := range map[string]struct {
		match   match
		seconds float64
	}{
		"only during the trouble": {withLeads(50, 500, 70, 50, 50, 50), 0},
		"a relapse":               {withLeads(50, 50, 150, 50, 140, 50), 2},
		"as others wander":        {withLeads(50, 50, 50, 50, 90, 90), 0},
		"its own old value":       {withLeads(200, 200, 200, 200, 200, 200), 0},
		"too short for good":      {withLeads(50, 50, 0, 0, 0, 0), 3},
	} {
		if got := usual.recovery(c.match.timings, spell{time.Second, 2 * time.Second}); got.Seconds() != c.seconds {
			t.Errorf("%s: %v, want %v s", name, got, c.seconds)
		}
	}
}

func TestEachTroubleIsFelt(t *testing.T) {
	type effects struct{ late, starved, jumped bool }
	for i, want := range []effects{{true, true, false}, {true, true, false}, {false, true, false}, {false, true, true}, {true, false, true}} {
		link, during := netsim.Symmetric(netsim.Direction{Delay: 30 * ms}), spell{warmUp, warmUp + 3*time.Second}
		s := script{pace: usualPace, length: during.end + time.Second}
		troubles[i].arrange(during, &link, &s)
		m := onPair(&bench.Run{T: t}, inMemory, trial{link, 1}, s.play)
		if got := (effects{m.late.Mean() > 50, m.starved.Mean() > 50, m.lastJump >= during.start}); got != want {
			t.Errorf("%s: got %+v, want %+v", troubles[i].name, got, want)
		}
	}
}

func TestTheSameSeedGivesTheSameOutput(t *testing.T) {
	withSeed := func(seed string) string { return clockbench(t, ".", "accuracy -links awful -seeds 1 -seed "+seed) }
	if first := withSeed("1"); first != withSeed("1") || first == withSeed("3") {
		t.Error("the output does not follow the seed")
	}
}

func TestAMissIsNamed(t *testing.T) {
	defer func(target float64) { errorTargets["lan"] = target }(errorTargets["lan"])
	errorTargets["lan"] = 1e-6
	if out := clockbench(t, ".", "accuracy -links LAN -seeds 1"); !strings.Contains(out, "MISSED lan: the p99 error") {
		t.Error(out)
	}
}

func TestATraceGetsARow(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "lopsided.csv")
	linktest.Must(t, os.WriteFile(trace, []byte("t_ms,up_ms,down_ms\n0,10,16\n100,10,16\n"), 0o666))
	out := clockbench(t, "", "accuracy -links none -seeds 1", trace)
	if !regexp.MustCompile(`lopsided.csv +(3.00|2.99)\d .* (3.00|2.99)\d +[2-4]\.\d\d\n`).MatchString(out) {
		t.Errorf("want half the asymmetry, 3 ms, from each method:\n%s", out)
	}
}

func TestAMistakeGetsOneLine(t *testing.T) {
	for want, command := range map[string]string{
		"usage: clockbench":        "precision",
		"not defined: -sed":        "accuracy -sed 1",
		"-seeds is 0":              "accuracy -seeds 0",
		"-length is 1ms":           "traffic -length 1ms",
		`-links has "wlan"`:        "accuracy -links wlan",
		`-rtt has "far"`:           "traffic -rtt far",
		`-tables has "udp"`:        "traffic -tables udp",
		`"lan" is not a flag`:      "rollback lan",
		"no link and no trace":     "lead -links none",
		"main.go: netsim: bad tra": "accuracy main.go",
	} {
		var out strings.Builder
		if code := run(t, strings.Fields(command), &out, &out); code != 2 || !strings.Contains(out.String(), want) || strings.Count(out.String(), "\n") != 1 {
			t.Errorf("got %d and %q, want %q", code, &out, want)
		}
	}
}

// QUIC's own random numbers move the losses, so this takes many seeds.
func TestAHostDeliversMostOfBareQUICsBytes(t *testing.T) {
	long.Only(t)
	r, m := &bench.Run{T: t, Seed: 1, Seeds: 8}, busyMatch{offer: offer{100 * ms, 3, 0, 200, 1100, downOnly}, length: 40 * time.Second}
	if ours, bare := m.score(r, overQUIC), m.scoreBare(r); ours.down < 0.8*bare.down {
		t.Errorf("%.1f KB/s, and bare quic-go %.1f", ours.down, bare.down)
	} else {
		t.Logf("%.0f%%", 100*ours.down/bare.down)
	}
}
