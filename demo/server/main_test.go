package main

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/ebitempo/ebitempo/demo/internal/stage"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func TestItKeepsItsIdentityAndStopsCleanly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	program, identity := stage.Build(t, ".", "CGO_ENABLED=0"), filepath.Join(t.TempDir(), "host.pem")
	var fingerprint string
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		server := stage.Run(t, nil, program, "-listen", "127.0.0.1:0", "-identity", identity)
		join := server.Expect(`"join":"((\w+)@[^"]+)"`)
		if fingerprint != "" && fingerprint != join[1] {
			t.Errorf("was %s, is %s", fingerprint, join[1])
		}
		fingerprint = join[1]
		conn, err := quiclink.Dial(t.Context(), join[0], nil)
		if err != nil {
			t.Fatal(err)
		}
		_ = conn.SendReliable(1, []byte("\"a\"\n\x1bb"))
		server.Expect(`"msg":"joined","peer":2,"name":"\\"a\\" b"`)
		_ = server.Process.Signal(signal)
		server.Expect(`"msg":"stopped"`)
		if err := server.Wait(); err != nil {
			t.Error(err)
		}
		_ = conn.Close()
	}
	stage.Run(t, nil, program, "-listen", "127.0.0.1:0", "-duration", "100ms").Expect(`"stopped".*deadline`)
}
