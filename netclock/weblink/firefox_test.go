//go:build !js

package weblink

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

// offline is set for a test that runs in a network namespace with only loopback.
const offline = "WEBLINK_TEST_OFFLINE"

// rerunOffline runs the test again in such a namespace, since no preference keeps Firefox from its maker's servers.
func rerunOffline(t *testing.T) {
	isolate := []string{"--net", "sh", "-c", `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"`, "sh"}
	if os.Geteuid() != 0 {
		isolate = slices.Insert(isolate, 0, "--map-root-user")
	}
	if output, err := exec.Command("unshare", append(isolate, "true")...).CombinedOutput(); err != nil {
		t.Skipf("cannot keep Firefox off the network, for want of a network namespace: %v %s", err, output)
	}
	test := exec.CommandContext(t.Context(), "unshare", append(isolate, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=5m")...)
	test.Env = append(os.Environ(), offline+"=1")
	if output, err := test.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestInFirefox(t *testing.T) {
	long.Only(t)
	firefox := need(t, "firefox-esr")
	if os.Getenv(offline) == "" {
		rerunOffline(t)
		return
	}
	b := newBrowser(t, func(profile, url string) *exec.Cmd {
		preferences, err := os.ReadFile("testdata/firefox.js")
		linktest.Must(t, err)
		linktest.Must(t, os.WriteFile(filepath.Join(profile, "user.js"), preferences, 0o600))
		command := exec.Command(firefox, "--headless", "--no-remote", "--profile", profile, url)
		command.Env = append(os.Environ(), "HOME="+profile)
		return command
	})
	allowed := HostOptions{Origins: []string{b.origin}}
	b.join("one host", echo(t, allowed, time.Now, "").JoinString(), "", echoed)
	b.join("a host with another key", echo(t, allowed, time.Now, "").JoinString(), "", echoed)
	_, url := echoWithSocket(t, allowed, "")
	b.join("by a WebSocket URL", url, "", echoedOverSocket)
}
