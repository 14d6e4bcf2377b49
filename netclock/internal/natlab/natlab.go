// Package natlab runs a test on an internet of its own, in network namespaces, with homes behind real NATs. Nothing in it reaches the machine's network.
package natlab

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Server is the test's own address, which every home can reach.
const Server = "203.0.113.2"

const folderVariable = "NATLAB_FOLDER"

// A Lab belongs to its test's goroutine.
type Lab struct {
	// Folder has what was prepared.
	Folder string

	t     *testing.T
	homes int
}

// Need returns the path of a program. Without it the test skips, or fails if CI is set.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI must have %s: %v", program, err)
	} else if err != nil {
		t.Skipf("needs %s, which is not on the PATH", program)
	}
	return path
}

// Run calls prepare, which may download modules, and then runs the top-level test again in a process that is in the lab. There it calls only test.
func Run(t *testing.T, prepare func(folder string), test func(*Lab)) {
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin")
	if folder := os.Getenv(folderVariable); folder != "" {
		l := &Lab{Folder: folder, t: t}
		l.shell(`mount -t tmpfs none /run; mkdir -p /tmp/.X11-unix; mount -t tmpfs none /tmp/.X11-unix
			ip link set lo up; echo 1 >/proc/sys/net/ipv4/ip_forward
			ip link add out type veth peer name void; ip link set out up; ip link set void up
			ip addr add ` + Server + `/24 dev out; ip route add default via 203.0.113.1`) // a browser wants a default route
		test(l)
		return
	}
	// When the first process of its own namespace ends, all that it has started end too.
	isolate := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Geteuid() != 0 {
		isolate = append(isolate, "--map-root-user")
	}
	if output, err := exec.Command("unshare", slices.Concat(isolate, []string{"true"})...).CombinedOutput(); err != nil {
		t.Skipf("cannot make network namespaces: %v %s", err, output)
	}
	Need(t, "ip")
	Need(t, "nft")
	folder := t.TempDir()
	if prepare != nil {
		prepare(folder)
	}
	inside := exec.CommandContext(t.Context(), "unshare", append(isolate, os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$", "-test.timeout=8m")...)
	inside.Env = append(os.Environ(), folderVariable+"="+folder)
	output, err := inside.CombinedOutput()
	switch t.Logf("%s", output); {
	case err != nil:
		t.Fatal(err)
	case strings.Contains(string(output), "--- SKIP"):
		t.SkipNow()
	}
}

func (l *Lab) shell(script string) {
	l.t.Helper()
	if output, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		l.t.Fatalf("%v: %s\nin:\n%s", err, output, script)
	}
}

// A Router is the rules of a home's, for nftables.
type Router struct{ masquerade, forward string }

var (
	// Easy gives a socket one outside port, and lets in only replies.
	Easy = Router{}
	// DirectOnly is Easy, but lets only STUN's question through to the relay's port. So no busy machine makes the relay win a race.
	DirectOnly = Router{forward: "udp dport 3478 @th,64,16 != 1 drop; tcp dport 3478 drop"}
	// Hard gives a socket another port for each destination.
	Hard = Router{masquerade: "fully-random"}
	// NoUDP passes only TCP.
	NoUDP = Router{forward: "meta l4proto udp drop"}
)

// A Home is the namespace of a machine behind a router. "" is the server's.
type Home string

// Home makes one.
func (l *Lab) Home(r Router) Home {
	l.t.Helper()
	l.homes++
	// A router must drop what comes to itself. Otherwise an early punch takes the port that the home's own packet would get.
	l.shell(strings.NewReplacer("#", fmt.Sprint(l.homes), "MASQUERADE", r.masquerade, "FORWARD", r.forward).Replace(`
		ip netns add router#; ip netns add home#
		ip link add line# type veth peer name wan netns router#; ip -n router# link add lan type veth peer name eth0 netns home#
		ip addr add 198.18.#.1/30 dev line#; ip -n router# addr add 198.18.#.2/30 dev wan
		ip -n router# addr add 192.168.#.1/24 dev lan; ip -n home# addr add 192.168.#.2/24 dev eth0
		ip link set line# up; ip -n router# link set wan up; ip -n router# link set lan up; ip -n home# link set eth0 up; ip -n home# link set lo up
		ip -n router# route add default via 198.18.#.1; ip -n home# route add default via 192.168.#.1
		ip rule add iif line# lookup 100
		ip netns exec router# sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
		ip netns exec router# nft 'table ip home {
			chain out { type nat hook postrouting priority srcnat; oifname wan masquerade MASQUERADE; }
			chain own { type filter hook input priority filter; iifname wan drop; }
			chain through { type filter hook forward priority filter; iifname wan ct state new drop; FORWARD
			}
		}'`))
	return Home(fmt.Sprint("home", l.homes))
}

// Start starts a command in a home, and kills it when the test ends.
func (l *Lab) Start(home Home, command *exec.Cmd) {
	l.t.Helper()
	if home != "" {
		command.Path, command.Args = Need(l.t, "ip"), slices.Concat([]string{"ip", "netns", "exec", string(home), command.Path}, command.Args[1:])
	}
	if err := command.Start(); err != nil {
		l.t.Fatal(err)
	}
	l.t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
}
