// Package stage runs real programs in real windows, under Xvfb, for tests.
package stage

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait. It is no target: a test that passes never waits this long.
const patience = 90 * time.Second

// Need returns the path of a program. Without it the test skips, or fails if CI is set.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI must have %s: %v", program, err)
	}
	if err != nil {
		t.Skipf("needs %s, which is not on the PATH", program)
	}
	return path
}

// Build compiles a package and returns the program's path.
func Build(t testing.TB, pkg string, env ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program.exe")
	build := exec.Command("go", "build", "-o", program, pkg)
	build.Env = append(os.Environ(), env...)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, output)
	}
	return program
}

// A Process is a running program, which is killed when the test ends.
type Process struct {
	*exec.Cmd
	t *testing.T

	mu    sync.Mutex
	lines []string // of both outputs
	read  int
}

// Run starts a program with these additions to its environment.
func Run(t *testing.T, env []string, program string, args ...string) *Process {
	t.Helper()
	p := &Process{Cmd: exec.Command(program, args...), t: t}
	output, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = input.Close() }()
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), env...), input, input
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer func() { _ = output.Close() }()
		for lines := bufio.NewScanner(output); lines.Scan(); {
			p.mu.Lock()
			p.lines = append(p.lines, lines.Text())
			p.mu.Unlock()
		}
	}()
	t.Cleanup(func() {
		_ = p.Process.Signal(os.Interrupt) // lets it remove its files
		kill := time.AfterFunc(2*time.Second, func() { _ = p.Process.Kill() })
		_ = p.Wait()
		kill.Stop()
	})
	return p
}

// Expect waits for the next line that matches, and returns the pattern's groups.
func (p *Process) Expect(pattern string) []string {
	p.t.Helper()
	match := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		p.mu.Lock()
		lines := p.lines
		p.mu.Unlock()
		for p.read < len(lines) {
			p.read++
			if groups := match.FindStringSubmatch(lines[p.read-1]); groups != nil {
				return groups[1:]
			}
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%v never printed %q; its last lines:\n%s", p.Args, pattern, strings.Join(lines[max(len(lines)-20, 0):], "\n"))
		}
	}
}

// A Display is an X server of the test's own.
type Display struct {
	t   *testing.T
	env []string
}

// NewDisplay starts Xvfb on a free display.
func NewDisplay(t *testing.T) Display {
	t.Helper()
	Need(t, "xdotool")
	server := Run(t, nil, Need(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x720x24")
	return Display{t, []string{"DISPLAY=:" + server.Expect(`^(\d+)$`)[0], "XDG_CACHE_HOME=" + t.TempDir()}}
}

// Run starts a program on the display.
func (d Display) Run(program string, args ...string) *Process {
	d.t.Helper()
	return Run(d.t, d.env, program, args...)
}

// Do runs xdotool, whose keys go to the window under the pointer.
func (d Display) Do(args ...string) {
	d.t.Helper()
	command := exec.Command("xdotool", args...)
	command.Env = append(os.Environ(), d.env...)
	if output, err := command.CombinedOutput(); err != nil {
		d.t.Fatalf("xdotool %v: %v\n%s", args, err, output)
	}
}
