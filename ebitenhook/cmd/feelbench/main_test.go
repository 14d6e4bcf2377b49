package main

import (
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func feelbench(t *testing.T, wantCode int, args ...string) (progress string) {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := (bench{t, &stdout, &stderr}).run(args); code != wantCode {
		t.Fatalf("%v: exit code %d, want %d\n%s%s", args, code, wantCode, &stdout, &stderr)
	}
	return stderr.String()
}

func TestAGameThatPopsSnapsSlidesAndLeapsExitsWithOne(t *testing.T) {
	defer func(all []contender) { contenders = all }(contenders)
	contenders = []contender{{name: "strict", newGame: unity.newGame, duty: allTargets, startHost: unity.startHost}}
	// QUIC's own random numbers move the losses, and one short match may have none while the other ship flies straight.
	progress := feelbench(t, 1, "-screens", "30/144/fixed", "-links", "mobile,bursts", "-length", "10s", "-seeds", "3")
	for _, miss := range []string{"own ship's least step", "own ship's worst step", "snaps", "other's Draws in between", "other's worst step"} {
		if !strings.Contains(progress, miss) {
			t.Errorf("no miss of %q in:\n%s", miss, progress)
		}
	}
}

func TestARunGetsJSONAndAPlot(t *testing.T) {
	output, picture := filepath.Join(t.TempDir(), "out.json"), filepath.Join(t.TempDir(), "feel.png")
	feelbench(t, 0, "-screens", "30/60/sync", "-links", "far", "-contenders", "unity", "-length", "5s", "-json", output, "-plot", picture)

	data, err := os.ReadFile(output)
	must(t, err)
	var r report
	must(t, json.Unmarshal(data, &r))
	if len(r.Results) != 1 {
		t.Fatalf("want one result:\n%s", data)
	}
	lag := r.Results[0].Lag
	if min(lag.UpMs, lag.DownMs) < 125 || max(lag.UpMs, lag.DownMs) > 145 {
		t.Errorf("want the wire to take about 130 ms each way: %+v", lag)
	}
	file, err := os.Open(picture)
	must(t, err)
	_, err = png.Decode(file)
	must(t, err)
	must(t, file.Close())
}

func TestALossyLinkCostsMoreOverTCP(t *testing.T) {
	worstStep := func(more ...string) float64 {
		output := filepath.Join(t.TempDir(), "out.json")
		feelbench(t, 0, append(more, "-screens", "60/60/sync", "-links", "mobile", "-scenes", "flight", "-contenders", "unity", "-json", output)...)
		data, err := os.ReadFile(output)
		must(t, err)
		var r report
		must(t, json.Unmarshal(data, &r))
		return r.Results[0].Other.WorstStep
	}
	if tcp, quic := worstStep("-over=tcp"), worstStep(); tcp <= quic {
		t.Errorf("the other's worst step is %.1f over TCP, and %.1f over QUIC", tcp, quic)
	}
}

func TestTheEngineKeepsItsTPSOnAnyDisplay(t *testing.T) {
	for _, hertz := range []time.Duration{30, 59, 60, 120, 144, 165} {
		e := engine{tps: 60, frame: time.Second / hertz}
		var updates int
		for range 10 * hertz {
			updates += e.updates()
		}
		if updates < 599 || updates > 601 {
			t.Errorf("%d Updates in 10 s at %d Hz", updates, hertz)
		}
	}
}

func TestAMistakeGetsOneLine(t *testing.T) {
	for want, args := range map[string][]string{
		"not defined: -sed":          {"-sed", "1"},
		`"lan" is not a flag`:        {"lan"},
		"-seeds is 0":                {"-seeds", "0"},
		"-length is 1s":              {"-length", "1s"},
		`no link is named "wlan"`:    {"-links", "lan,wlan"},
		`no screen is named "60/75"`: {"-screens", "60/75"},
		"none of these scenes":       {"-scenes", "shoves", "-links", "lan"},
	} {
		if progress := feelbench(t, 2, args...); !strings.Contains(progress, want) || strings.Count(progress, "\n") != 1 {
			t.Errorf("got %q, want %q", progress, want)
		}
	}
}
