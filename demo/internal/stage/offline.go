package stage

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const offlineVariable = "STAGE_OFFLINE"

// A browser wants a default route, so this gives it one that leads nowhere. X's sockets are kept apart too.
const setUpOffline = `PATH=$PATH:/usr/sbin:/sbin; mkdir -p /tmp/.X11-unix; mount -t tmpfs none /tmp/.X11-unix
	ip link set lo up; ip link add out type veth peer name void; ip link set out up; ip link set void up
	ip addr add 203.0.113.2/24 dev out; ip route add default via 203.0.113.1; exec "$@"`

// Offline calls prepare, which may download modules, and then runs the top-level test again in a network namespace. There it calls only test.
func Offline(t *testing.T, prepare, test func()) {
	if os.Getenv(offlineVariable) != "" {
		test()
		return
	}
	isolate := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Geteuid() != 0 {
		isolate = append(isolate, "--map-root-user")
	}
	if output, err := exec.Command("unshare", slices.Concat(isolate, []string{"true"})...).CombinedOutput(); err != nil {
		t.Skipf("cannot make a network namespace: %v %s", err, output)
	}
	prepare()
	again := []string{"sh", "-ec", setUpOffline, "sh", os.Args[0], "-test.v", "-test.run=^" + t.Name() + "$", "-test.timeout=8m"}
	inside := exec.CommandContext(t.Context(), "unshare", slices.Concat(isolate, again)...)
	inside.Env = append(os.Environ(), offlineVariable+"=1")
	output, err := inside.CombinedOutput()
	switch t.Logf("%s", output); {
	case err != nil:
		t.Fatal(err)
	case strings.Contains(string(output), "--- SKIP"):
		t.SkipNow()
	}
}
