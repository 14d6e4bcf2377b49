package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// jobVariable holds a child process's job, as JSON.
const jobVariable = "CLOCKBENCH_JOB"

// A job is one side of a load run. The host prints its address, and the clients a line once all
// are in and their load is steady. At a line on its input, each measures for Window and prints a usage. It ends with its input.
type job struct {
	Kind    string
	Clients int
	Window  time.Duration
	Join    string // "" for the host
	Profile string // a file for the host's, or ""
}

// These kinds of job print their address, and then a footprint at each cue.
const rendezvousKind, forwarderKind = "rendezvous", "forwarder"

// These are the two servers of many matches.
const matchesKind, bareMatchesKind = "matches", "bare matches"

// runChild does the job and exits, if this process has one.
func runChild() {
	var j job
	if json.Unmarshal([]byte(os.Getenv(jobVariable)), &j) != nil {
		return
	}
	run, crowd, cue := hostLoad, makeLoad, make(chan struct{})
	if j.Kind == matchesKind || j.Kind == bareMatchesKind {
		run, crowd = hostMatches, playMatches
	}
	if j.Join != "" {
		run = crowd
	}
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			cue <- struct{}{}
		}
		os.Exit(0)
	}()
	var err error
	if j.Kind == rendezvousKind || j.Kind == forwarderKind {
		err = serveReach(j, cue)
	} else {
		var u usage
		if u, err = run(j, cue); err == nil {
			err = json.NewEncoder(os.Stdout).Encode(u)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "clockbench:", err)
		os.Exit(1)
	}
	select {}
}

type child struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// startChild returns once the child has printed its first line.
func startChild(ctx context.Context, j job) (c child, line string, err error) {
	program, err := os.Executable()
	if err != nil {
		return c, "", err
	}
	encoded, _ := json.Marshal(j) // plain fields
	c.Cmd = exec.CommandContext(ctx, program)
	c.Env = append(os.Environ(), jobVariable+"="+string(encoded), "QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING=true")
	c.Stderr = os.Stderr
	out, outErr := c.StdoutPipe()
	c.in, err = c.StdinPipe()
	err = errors.Join(outErr, err, c.Start())
	if err != nil {
		return c, "", err
	}
	c.out = bufio.NewReader(out)
	line, err = c.out.ReadString('\n')
	if err != nil {
		c.stop()
	}
	return c, line, err
}

func (c child) stop() { _, _ = c.in.Close(), c.Wait() }

// inTurns runs a job, and the same with another kind of host, and returns what is typical of each.
func (b bench) inTurns(j job, other string, runs int) (ours, theirs usage, err error) {
	kinds, usages := [2]string{j.Kind, other}, [2][]usage{}
	for run := range 2 * runs {
		j.Kind = kinds[run%2]
		fmt.Fprintf(b.progress, "[%d/%d] %s, %d clients\n", run+1, 2*runs, j.Kind, j.Clients)
		u, err := measureLoad(j)
		if err != nil {
			return ours, theirs, fmt.Errorf("%s with %d clients: %w", j.Kind, j.Clients, err)
		}
		usages[run%2] = append(usages[run%2], u)
	}
	return typical(usages[0]), typical(usages[1]), nil
}

func measureLoad(j job) (u usage, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute+j.Window)
	defer cancel()
	host, join, err := startChild(ctx, j)
	if err != nil {
		return u, err
	}
	defer host.stop()
	j.Join = join
	crowd, _, err := startChild(ctx, j)
	if err != nil {
		return u, err
	}
	defer crowd.stop()
	fmt.Fprintln(host.in)
	fmt.Fprintln(crowd.in)
	var theirs usage
	err = errors.Join(json.NewDecoder(host.out).Decode(&u), json.NewDecoder(crowd.out).Decode(&theirs))
	u.Answered = theirs.Answered
	return u, err
}
