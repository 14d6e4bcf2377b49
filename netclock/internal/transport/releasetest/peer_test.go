package releasetest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// A status is a peer's answer to any command.
type status struct {
	JoinString, Fingerprint string // a host's
	Synced                  bool   // the client has synced, as far as this end knows
	Paused                  bool
	Matches                 int // how many have started
	Tick                    int64
	PauseTick               int64 // what a host's last Pause returned
	Scale                   float64
	Messages                []string         // the reliable ones received
	Inputs                  map[int64]uint32 // of this match, by tick: what a client predicted with, or a host got in time
}

// A peer is a running testdata/peer.
type peer struct {
	t        *testing.T
	commands io.Writer
	answers  *json.Decoder
}

// start runs a peer until the test ends, and fails the test unless it then exits cleanly.
func start(t *testing.T, program string, args ...string) *peer {
	process := exec.CommandContext(t.Context(), program, args...)
	process.Env = append(os.Environ(), "QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING=true")
	process.Stderr = t.Output()
	commands, err := process.StdinPipe()
	must(t, err)
	answers, err := process.StdoutPipe()
	must(t, err)
	process.Cancel = nil // the end of its input stops it, or else WaitDelay does
	process.WaitDelay = 10 * time.Second
	must(t, process.Start())
	t.Cleanup(func() {
		_ = commands.Close() // Wait reports a peer that has died
		if err := process.Wait(); err != nil {
			t.Errorf("peer %s: %v", args[0], err)
		}
	})
	return &peer{t, commands, json.NewDecoder(answers)}
}

func (p *peer) do(command string) (s status) {
	p.t.Helper()
	_, err := fmt.Fprintln(p.commands, command)
	must(p.t, err)
	must(p.t, p.answers.Decode(&s))
	return s
}

func (p *peer) status() status {
	p.t.Helper()
	return p.do("status")
}
