//go:build !js

package main

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/long"
	"github.com/ebitempo/ebitempo/demo/internal/stage"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

// play joins the match on conn until the test ends.
func play(t *testing.T, conn netclock.Conn, name string) {
	clock, _ := netclock.New(netclock.Config{})
	game, err := netplay.New(clock, arena.Rules(netplay.Snapshots), func() arena.Input { return arena.Input{} }, &netplay.Options{PlayerName: name})
	if err == nil {
		err = game.Start(conn)
	}
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		_ = clock.Run(t.Context())
		clock.Stop()
	})
	t.Cleanup(running.Wait)
}

func TestItAsksForThePasswordAndReportsItsHealth(t *testing.T) {
	server := stage.Run(t, nil, stage.Build(t, "."), "-listen", "127.0.0.1:0", "-status", "127.0.0.1:0", "-password", "sesame")
	status, join := server.Expect(`"url":"([^"]+)"`)[0], server.Expect(`"join":"([^"]+)"`)[0]
	if _, err := quiclink.Dial(t.Context(), join, nil); !errors.Is(err, netclock.ErrRefused) {
		t.Errorf("with no password: %v", err)
	}
	conn, err := quiclink.Dial(t.Context(), join, &quiclink.Options{JoinData: []byte("sesame")})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	play(t, conn, "")
	server.Expect(`"joined"`)
	for path, want := range map[string]string{"/healthz": "ok", "/join": join, "/debug/vars": `"Admitted":1,"Refused":1`} {
		response, err := http.Get(status + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		if _ = response.Body.Close(); !strings.Contains(string(body), want) || strings.Contains(string(body), "sesame") {
			t.Errorf("%s: %.200s", path, body)
		}
	}
}

func TestItHostsOnOneTCPPort(t *testing.T) {
	server := stage.Run(t, nil, stage.Build(t, "."), "-listen", "", "-websocket", "127.0.0.1:0")
	conn, err := weblink.Connect(server.Expect(`"join":"(ws://[^"]+)"`)[0], nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	play(t, conn, "")
	server.Expect(`"joined"`)
}

func TestItKeepsItsIdentityAndStopsCleanly(t *testing.T) {
	long.Only(t)
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	program, identity := stage.Build(t, ".", "CGO_ENABLED=0"), filepath.Join(t.TempDir(), "host.pem")
	var fingerprint string
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		server := stage.Run(t, nil, program, "-listen", "127.0.0.1:0", "-identity", identity, "-drain", "1s")
		join := server.Expect(`"join":"((\w+)@[^"]+)"`)
		if fingerprint != "" && fingerprint != join[1] {
			t.Errorf("was %s, is %s", fingerprint, join[1])
		}
		fingerprint = join[1]
		conn, err := quiclink.Dial(t.Context(), join[0], nil)
		if err != nil {
			t.Fatal(err)
		}
		play(t, conn, "\"a\"\n\x1bb")
		server.Expect(`"msg":"joined","match":1,"peer":2,"name":"\\"a\\" b"`)
		_ = server.Process.Signal(signal)
		server.Expect(map[os.Signal]string{os.Interrupt: `"stopped","cause":"interrupt"`, syscall.SIGTERM: `"stopped","cause":"drained"`}[signal])
		if err := server.Wait(); err != nil {
			t.Error(err)
		}
		_ = conn.Close()
	}
	stage.Run(t, nil, program, "-listen", "127.0.0.1:0", "-duration", "100ms").Expect(`"stopped".*deadline`)
}
