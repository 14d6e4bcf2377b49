package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

// jobVariable holds a child process's job, as JSON.
const jobVariable = "CLOCKBENCH_JOB"

// A job is a server or a crowd of clients, on real sockets and in a process of its own.
type job struct {
	Role    string
	Clients int
	Server  string // its address, for a crowd
}

// roles start a job, and return once it is steady. A server returns its address.
var roles = map[string]func(job, *gauge) string{}

// A cue is a line to a child, which answers with a usage.
type cue string

const (
	readTime   cue = "time"
	readMemory cue = "memory" // this collects the garbage, and so is apart
	rest       cue = "rest"
)

// A usage is a process's since its start, but for the ticks' lateness, which is since the last cue.
type usage struct {
	Seconds, KB  float64
	Heard, Jumps int64
	LatenessP99  float64 // ms
}

// A gauge is what a job reports of itself.
type gauge struct {
	heard, jumps atomic.Int64
	isResting    atomic.Bool
	mu           sync.Mutex
	lateness     bench.Series
}

func (g *gauge) watch(clock *netclock.Clock) {
	clock.OnJump(func(netclock.Jump) { g.jumps.Add(1) })
	clock.OnBeforeTick(func(s netclock.Step) {
		late := clock.TimeIn(0) - clock.Rate().Duration(s.Tick)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.lateness.Add(bench.Millis(late))
	})
}

func (g *gauge) read(c cue) usage {
	g.isResting.Store(c == rest)
	g.mu.Lock()
	lateness := g.lateness
	g.lateness = nil
	g.mu.Unlock()
	u := usage{Seconds: bench.Get(cpuTime()).Seconds(), Heard: g.heard.Load(), Jumps: g.jumps.Load(), LatenessP99: lateness.Quantile(0.99)}
	if c == readMemory {
		u.KB = memory()
	}
	return u
}

// runChild does this process's job, if it has one, and exits when its input ends.
func runChild() {
	var j job
	var g gauge
	if json.Unmarshal([]byte(os.Getenv(jobVariable)), &j) != nil {
		return
	}
	out := json.NewEncoder(os.Stdout)
	bench.Must(out.Encode(roles[j.Role](j, &g)))
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		bench.Must(out.Encode(g.read(cue(lines.Text()))))
	}
	os.Exit(0)
}

type child struct {
	address string
	process *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
}

func startChild(j job) child {
	process := exec.Command(bench.Get(os.Executable()))
	process.Env, process.Stderr = append(os.Environ(), jobVariable+"="+string(bench.Get(json.Marshal(j)))), os.Stderr
	c := child{process: process, in: bench.Get(process.StdinPipe()), out: json.NewDecoder(bench.Get(process.StdoutPipe()))}
	bench.Must(process.Start())
	defer time.AfterFunc(3*time.Minute, func() { _ = process.Process.Kill() }).Stop() // which fails the next line
	bench.Must(c.out.Decode(&c.address))
	return c
}

func (c child) ask(what cue) (u usage) {
	fmt.Fprintln(c.in, what)
	bench.Must(c.out.Decode(&u))
	return u
}

func (c child) stop() { _, _ = c.in.Close(), c.process.Wait() }
