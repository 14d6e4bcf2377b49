package main

import (
	"image/png"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

func feelbench(t *testing.T, command string) (out string) {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := feel().Execute(t, strings.Fields(command), &stdout, &stderr); code > 1 || (code == 1) != strings.Contains(stdout.String(), "MISSED") {
		t.Fatalf("%s: exit code %d\n%s%s", command, code, &stdout, &stderr)
	}
	return stdout.String()
}

func TestAGameThatPopsSnapsSlidesAndLeapsMisses(t *testing.T) {
	defer func(all []contender) { contenders = all }(contenders)
	contenders = []contender{{name: "strict", newGame: unity.newGame, startHost: unity.startHost}}
	// QUIC's own random numbers move the losses, and one short match may have none while the other ship flies straight.
	out := feelbench(t, "-screens 30/144/fixed -links mobile,bursts -length 10s -seeds 3")
	for _, miss := range []string{"own ship's worst step backward", "own ship's worst step is", "of snaps", "Draws in between", "other's worst step is"} {
		if !strings.Contains(out, miss) {
			t.Errorf("no miss of %q in:\n%s", miss, out)
		}
	}
}

func TestThePlotIsAPicture(t *testing.T) {
	t.Chdir(t.TempDir())
	feelbench(t, "-tables plot")
	file := bench.Get(os.Open("feel.png"))
	if _, err := png.Decode(file); err != nil || file.Close() != nil {
		t.Error(err)
	}
}

func playUnity(t *testing.T, link int, over transport) (r result) {
	ebiten.SetTPS(screens()[0].tps)
	r.add(play(t, setup{flight, screens()[0], links()[link], unity, 20 * time.Second, over}, 1))
	return r
}

func TestTheLagsPartsAreThoseOfTheLink(t *testing.T) {
	lag := playUnity(t, 4, transports[0]).lag
	if up, down := lag.up.Mean(), lag.down.Mean(); min(up, down) < 125 || max(up, down) > 145 {
		t.Errorf("the wire takes %.0f and %.0f ms on far, want about 130", up, down)
	}
}

func TestALossyLinkCostsMoreOverTCP(t *testing.T) {
	if tcp, quic := playUnity(t, 3, transports[1]).other.steps.Quantile(1), playUnity(t, 3, transports[0]).other.steps.Quantile(1); tcp <= quic {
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
