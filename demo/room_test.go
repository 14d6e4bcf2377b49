package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/demo/internal/long"
	"github.com/ebitempo/ebitempo/demo/internal/stage"
)

// This is offline for the sake of the fixed port of a host's own rendezvous.
func TestWindowsJoinByACodeWithNoServer(t *testing.T) {
	long.Only(t)
	stage.Offline(t, func() { stage.Build(t, ".") }, func() {
		display, demo := stage.NewDisplay(t), stage.Build(t, ".")
		file := filepath.Join(t.TempDir(), "match.replay")
		host := display.Run(demo, "-room", "-name", "Host", "-password", "sesame", "-mode", "rollback", "-record", file, "-verbose")
		code := host.Expect(`-join (\S+)`)[0]
		display.Run(demo, "-join", "KD4M-7TWP").Expect("^demo: no room has this code$")
		guest := display.Run(demo, "-join", strings.ToLower(code), "-name", "Guest", "-password", "sesame", "-verbose")
		guest.Expect(`^ship "Host"`)
		host.Expect(`^ship "Guest"`)
		third := display.Run(demo, "-join", code, "-name", "Third", "-password", "sesame", "-link", "wifi", "-verbose")
		third.Expect(`^ship "Third"`)
		_ = host.Process.Kill()
		guest.Expect("^You host now")
		third.Expect("^Guest hosts now")
		display.Run(demo, "-join", code, "-verbose").Expect("password")
		_, _ = third.Process.Kill(), guest.Process.Kill()
		if _, err := os.Stat(file); err != nil {
			t.Error(err)
		}

		blobs := stage.Build(t, "./examples/blobs")
		host = display.Run(blobs)
		code = host.Expect(`go run \. (\S+)`)[0]
		display.Run(blobs, code[:4], code[5:])
		display.Do("sleep", "3")
		_ = host.Process.Kill()
		display.Do("sleep", "10")
		display.Run(demo, "-join", code).Expect("for another game") // so the guest has the code now
	})
}
