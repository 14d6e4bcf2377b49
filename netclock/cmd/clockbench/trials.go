package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/shapes"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const (
	frameLength = time.Second / 60
	runLength   = 180 * time.Second
	warmUp      = 20 * time.Second
)

var errNoLinks = errors.New("no link and no trace to run")

// A selection says which links a command runs on, and how often.
type selection struct {
	links string
	seed  uint64
	seeds int
	json  string
	// withShapes adds the links of package shapes to those of netsim.
	withShapes bool
}

func (s *selection) register(flags *flag.FlagSet) {
	flags.StringVar(&s.links, "links", "all", "the named links to run: a `list` with commas, all or none")
	flags.Uint64Var(&s.seed, "seed", 1, "the first seed")
	flags.IntVar(&s.seeds, "seeds", 10, "how many seeds to pool")
	flags.StringVar(&s.json, "json", "", "write the results to this `file`")
}

func (s *selection) profiles(traceFiles []string) (profiles []netsim.Profile, err error) {
	if s.seeds < 1 || s.seeds > 1000 {
		return nil, fmt.Errorf("-seeds is %d, want 1 to 1000", s.seeds)
	}
	switch s.links {
	case "all":
		profiles = netsim.Profiles()
		for _, name := range slices.Sorted(maps.Keys(shapes.Named)) {
			if s.withShapes {
				profiles = append(profiles, netsim.Profile{Name: name})
			}
		}
	case "none":
	default:
		for name := range strings.SplitSeq(s.links, ",") {
			profile, err := netsim.Named(name)
			if s.withShapes && shapes.Named[name] != nil {
				profile, err = netsim.Profile{Name: name}, nil
			}
			if err != nil {
				return nil, err
			}
			profiles = append(profiles, profile)
		}
	}
	for _, name := range traceFiles {
		trace, err := readTrace(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		profiles = append(profiles, netsim.Profile{Name: filepath.Base(name), Trace: trace})
	}
	if len(profiles) == 0 {
		return nil, errNoLinks
	}
	return profiles, nil
}

func readTrace(name string) (*netsim.Trace, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return netsim.ReadTrace(file)
}

// A trial is one run on one link.
type trial struct {
	profile netsim.Profile
	seed    uint64
}

// trials spreads the starts of a trace evenly over its length.
func (s *selection) trials(profile netsim.Profile) []trial {
	trials := make([]trial, s.seeds)
	for i := range trials {
		if profile.Trace != nil {
			profile.TraceStart = profile.Trace.Length() / time.Duration(s.seeds) * time.Duration(i)
		}
		trials[i] = trial{profile, s.seed + uint64(i)}
		if shape := shapes.Named[profile.Name]; shape != nil && profile.Trace == nil {
			trials[i].profile.Trace = traceOf(shape(trials[i].seed))
		}
	}
	return trials
}

// inVirtualTime runs each trial on an in-memory link.
func inVirtualTime[R any](t *testing.T, trials []trial, run func(pair) (R, error)) ([]R, error) {
	return eachInVirtualTime(t, trials, func(_ int, p pair) (R, error) { return run(p) })
}

// eachInVirtualTime is inVirtualTime for a run that needs the index of its trial.
func eachInVirtualTime[R any](t *testing.T, trials []trial, run func(int, pair) (R, error)) ([]R, error) {
	return inBubbles(t, trials, func(i int, t trial) (R, error) {
		return onPair(t, inMemory, func(p pair) (R, error) { return run(i, p) })
	})
}

// inBubbles runs each trial in its own synctest bubble, on all cores.
func inBubbles[R any](t *testing.T, trials []trial, run func(int, trial) (R, error)) ([]R, error) {
	indexes := make([]int, len(trials))
	for i := range indexes {
		indexes[i] = i
	}
	return onAllCores(indexes, func(i int) (result R, err error) {
		synctest.Test(t, func(*testing.T) {
			result, err = run(i, trials[i])
			time.Sleep(2 * time.Hour) // lets the slowest packet land
		})
		return result, err
	})
}

func onAllCores[J, R any](jobs []J, run func(J) (R, error)) ([]R, error) {
	results, errs := make([]R, len(jobs)), make([]error, len(jobs))
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for i, job := range jobs {
		cores <- struct{}{}
		running.Go(func() {
			defer func() { <-cores }()
			errs[i] = errors.New("a match has failed as a test would") // that ends its goroutine
			results[i], errs[i] = run(job)
		})
	}
	running.Wait()
	return results, errors.Join(errs...)
}

// A pair is the two ends of a link that is up.
type pair struct {
	host, client netclock.Conn
	path         *netsim.Path
	closers      []func() error // beyond the two ends'
	seed         uint64
}

func inMemory(path *netsim.Path) (pair, error) {
	host := netsim.NewHost()
	host.Timeout = time.Hour
	p := pair{host: host, client: host.Connect(path), path: path}
	time.Sleep(time.Second)
	return p, nil
}

// onPair connects over a perfect path, so that the trial's own starts with the clocks.
func onPair[R any](t trial, connect func(*netsim.Path) (pair, error), run func(pair) (R, error)) (result R, err error) {
	p, err := connect(netsim.NewPath(netsim.Profile{}, t.seed))
	if err != nil {
		return result, err
	}
	p.seed = t.seed
	p.path.Set(t.profile)
	result, err = run(p)
	closeAll(p.client.Close, p.host.Close)
	closeAll(p.closers...)
	return result, err
}

// frames calls each at 60 Hz for d, with the time so far. The odd phase keeps
// frames off the instants of pings and deliveries, which makes a run repeatable.
func frames(d time.Duration, each func(elapsed time.Duration)) {
	start := time.Now()
	for due := 1234567 * time.Nanosecond; due < d; due += frameLength {
		time.Sleep(time.Until(start.Add(due)))
		each(time.Since(start))
	}
}
