// Command feelbench measures what the players of a small game see, and exits 1 if the library misses a target.
//
// Two clients and a host play over real QUIC in virtual time. Seven versions of the game contend:
//
//	ours     eases its corrections and carries on through gaps
//	blend    is on netplay, with a Blend
//	two      the same with tags, in two worlds
//	one      the same in one world
//	hidden   the same under Hide, which keeps the other's inputs back
//	plain    makes neither call of ours
//	unity    a model of Unity's rules: a peeking partial tick, a slack of two ticks, a fixed delay, no easing
//
// A step of 1 is one Draw's motion at full speed. The true path is the host's, at the instant that a Draw
// shows. QUIC draws random numbers of its own, so two runs of one seed differ a little. -h lists the flags.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"testing"
)

// A bench is what the command runs with.
type bench struct {
	t        *testing.T // for synctest, which takes nothing else
	out      io.Writer
	progress io.Writer
}

func (b bench) run(args []string) (exitCode int) {
	err := b.measure(args)
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	fmt.Fprintln(b.progress, "feelbench:", err)
	if errors.Is(err, errMissed) {
		return 1
	}
	return 2
}

func (b bench) measure(args []string) error {
	s, err := parseSelection(args, b.progress)
	if err != nil {
		return err
	}
	if s.plot != "" {
		if err := b.drawPlot(s.plot); err != nil {
			return err
		}
	}
	var r report
	if r.Results, err = b.playAll(s); err != nil {
		return err
	}
	if r.Allocations, err = b.countAllocations(s); err != nil {
		return err
	}
	if err := errors.Join(r.print(b.out), r.writeJSON(s.json)); err != nil {
		return err
	}
	if s.over == overTCP {
		return nil
	}
	return r.judge()
}

func main() {
	args := os.Args[1:]
	os.Args = os.Args[:1] // testing.Main would take the rest for its own flags
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{
		Name: "feelbench",
		F:    func(t *testing.T) { os.Exit(bench{t, os.Stdout, os.Stderr}.run(args)) },
	}}, nil, nil)
}
