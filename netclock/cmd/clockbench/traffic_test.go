package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

func TestABusyGameGetsFreshNewsWhereBareQUICGetsOld(t *testing.T) {
	output := filepath.Join(t.TempDir(), "out.json")
	clockbench(t, 0, "traffic", "-rtt", "100", "-loss", "3", "-rate", "200", "-size", "1100", "-way", "down",
		"-tables", "messages,tcp", "-length", "60s", "-json", output)
	data, err := os.ReadFile(output)
	linktest.Must(t, err)
	var results trafficResults
	linktest.Must(t, json.Unmarshal(data, &results))
	if results.Messages[0].Bare.LateP50 < mostLateP99 || results.TCP[0].TCP.LateP99 < results.TCP[0].QUIC.LateP99 {
		t.Errorf("the link was too good to show anything:\n%s", data)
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
