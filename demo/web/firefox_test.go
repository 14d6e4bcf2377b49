//go:build !js

package main

import (
	"os"
	"testing"

	"github.com/ebitempo/ebitempo/demo/internal/long"
	"github.com/ebitempo/ebitempo/demo/internal/stage"
)

// This is offline, since Firefox calls home.
func TestThePagePlaysInFirefox(t *testing.T) {
	long.Only(t)
	firefox := stage.Need(t, "firefox-esr")
	stage.Offline(t, func() { buildAll(t) }, func() {
		_, url, join := startSite(t, "-bots", "0")
		profile, err := os.MkdirTemp("", "firefox") // whose processes may still write to it as the test ends
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.RemoveAll(profile) })
		display, demo := stage.NewDisplay(t), stage.Build(t, "..")
		t.Setenv("HOME", profile)
		display.Run(firefox, "--no-remote", "--profile", profile, "--width", "660", "--height", "760", url+"#name=Fox&autopilot")
		display.Run(demo, "-join", join, "-verbose").Expect(`^ship "Fox" .* score [1-9]`)
	})
}
