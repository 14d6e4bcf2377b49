package releasetest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

func TestTodayWorksWithEveryRelease(t *testing.T) {
	long.Only(t)
	for _, commit := range releases(t) {
		t.Run(commit[:7], func(t *testing.T) {
			release := buildRelease(t, commit)
			today := buildToday(t)
			t.Run("the release hosts today's client", func(t *testing.T) { play(t, release, today) })
			t.Run("the release joins today's host", func(t *testing.T) { play(t, today, release) })
			t.Run("today opens the release's identity", func(t *testing.T) { shareIdentity(t, release, today) })
			t.Run("the release opens today's identity", func(t *testing.T) { shareIdentity(t, today, release) })
			t.Run("a trace reads the same", func(t *testing.T) { readTrace(t, release, today) })
		})
	}
}

// A match is a host and its one client.
type match struct {
	t            *testing.T
	host, client *peer
}

func play(t *testing.T, hostProgram, clientProgram string) {
	t.Parallel()
	host := start(t, hostProgram, "host", filepath.Join(t.TempDir(), "identity"))
	client := start(t, clientProgram, "join", host.status().JoinString)
	m := match{t, host, client}

	m.untilBoth("sync", func(s status) bool { return s.Synced && s.Matches == 1 })
	m.expectTicksAndInputs()
	m.expectMessages("running")

	host.do("scale 0.5")
	m.untilBoth("slow motion", func(s status) bool { return s.Scale == 0.5 })
	m.expectTicksAndInputs()

	last := host.do("pause").PauseTick
	pausedOnLast := func(s status) bool { return s.Paused && s.Tick == last }
	m.untilBoth("a pause on the announced tick", pausedOnLast)
	host.do("scale 2")
	m.expectMessages("paused")
	m.untilBoth("the pause to outlast a new scale", pausedOnLast)

	host.do("resume")
	m.untilBoth("the scale that was set in the pause", func(s status) bool { return s.Scale == 2 })
	m.expectTicksAndInputs()

	host.do("match 100000")
	m.untilBoth("a second match", func(s status) bool { return s.Matches == 2 && s.Tick > 100000 && s.Scale == 1 })
	m.expectTicksAndInputs()
}

func (m match) untilBoth(what string, done func(status) bool) {
	m.t.Helper()
	linktest.Until(m.t, what, func() bool { return done(m.host.status()) && done(m.client.status()) })
}

// expectTicksAndInputs waits for ten more inputs to reach the host in time, each for the tick that it was sent for.
func (m match) expectTicksAndInputs() {
	m.t.Helper()
	before := m.host.status()
	linktest.Until(m.t, "inputs", func() bool {
		received := m.host.status().Inputs
		fresh := 0
		for tick, sent := range m.client.status().Inputs {
			got, inTime := received[tick]
			if inTime && got != sent {
				m.t.Fatalf("for tick %d the host got input %d, but the client predicted with %d", tick, got, sent)
			}
			if inTime && tick > before.Tick {
				fresh++
			}
		}
		return fresh >= 10
	})
	linktest.Until(m.t, "the client to be on the host's tick", func() bool {
		earliest := m.host.status().Tick
		tick := m.client.status().Tick
		latest := m.host.status().Tick
		return tick > before.Tick && earliest <= tick && tick <= latest
	})
}

func (m match) expectMessages(text string) {
	m.t.Helper()
	m.host.do("send " + text)
	m.client.do("send " + text)
	m.untilBoth("the message "+text, func(s status) bool { return slices.Contains(s.Messages, text) })
}

func shareIdentity(t *testing.T, writer, reader string) {
	file := filepath.Join(t.TempDir(), "identity")
	written := start(t, writer, "host", file).status().Fingerprint
	read := start(t, reader, "host", file).status().Fingerprint
	if written == "" || read != written {
		t.Errorf("written with the fingerprint %q, read with %q", written, read)
	}
}

func readTrace(t *testing.T, programs ...string) {
	for text, want := range map[string]string{
		"t_ms,up_ms,down_ms\n0,10.5,20\n1000,,\n2000,30,7.25\n":     "3s 10.5ms 20ms lost lost 30ms 7.25ms",
		"\ufeffMy line\r\nTime (s);RTT (ms)\r\n5;41,5\r\n6;100\r\n": "2s 20.75ms 20.75ms 50ms 50ms",
	} {
		file := filepath.Join(t.TempDir(), "trace.csv")
		must(t, os.WriteFile(file, []byte(text), 0o600))
		for _, program := range programs {
			output, err := exec.Command(program, "trace", file).CombinedOutput()
			got, _, _ := strings.Cut(string(output), "\n")
			if err != nil || got != want {
				t.Errorf("%s read %q as %q (%v), want %q", program, text, output, err, want)
			}
		}
	}
}
