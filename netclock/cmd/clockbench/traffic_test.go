package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

// busyGame returns one table for a game that offers more than a lossy link takes.
func busyGame(t *testing.T, table, seeds string) (results trafficResults) {
	t.Helper()
	output := filepath.Join(t.TempDir(), "out.json")
	clockbench(t, 0, "traffic", "-rtt", "100", "-loss", "3", "-rate", "200", "-size", "1100", "-way", "down",
		"-tables", table, "-seeds", seeds, "-length", "60s", "-json", output)
	data, err := os.ReadFile(output)
	linktest.Must(t, err)
	linktest.Must(t, json.Unmarshal(data, &results))
	return results
}

func TestABusyGameGetsFreshNewsWhereBareQUICGetsOld(t *testing.T) {
	long.Only(t)
	// QUIC's own random numbers move the losses. With two seeds, the share of bare quic-go's
	// bytes has a standard deviation of 2 points, and is only 5 above its target.
	if r := busyGame(t, "messages", "8").Messages[0]; r.Bare.LateP50 < mostLateP99 {
		t.Errorf("the link was too good to show anything: %+v", r)
	}
}

func TestABusyGameGetsOlderNewsOverTCP(t *testing.T) {
	if r := busyGame(t, "tcp", "1").TCP[0]; r.TCP.LateP99 < r.QUIC.LateP99 {
		t.Errorf("the link was too good to show anything: %+v", r)
	}
}

func TestASlowLinkKeepsNoLongQueue(t *testing.T) {
	clockbench(t, 0, "traffic", "-rtt", "60", "-loss", "0", "-bandwidth", "150", "-rate", "200", "-size", "1100", "-way", "down",
		"-tables", "messages,level", "-length", "40s", "-seeds", "1")
}

func TestTrafficThatMissesATargetExitsWithOne(t *testing.T) {
	_, progress := clockbench(t, 1, "traffic", "-rtt", "40", "-jitter", "200", "-loss", "0", "-rate", "15", "-size", "250",
		"-tables", "messages", "-length", "25s", "-seeds", "1")
	if !strings.Contains(progress, "median lateness") {
		t.Error(progress)
	}
}

func TestTheClockIsMeasuredOverTCP(t *testing.T) {
	if out, _ := clockbench(t, 0, "accuracy", "-tcp", "-links", "wifi", "-seeds", "1"); !strings.Contains(out, "wifi") {
		t.Error(out)
	}
}
