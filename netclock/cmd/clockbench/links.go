package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/internal/shapes"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// links returns the named ones that were asked for, and the traces.
func links(r *bench.Run, more ...netsim.Profile) []netsim.Profile {
	picked := bench.Pick(r, "links", append(netsim.Profiles(), more...), func(p netsim.Profile) string { return p.Name })
	for _, name := range r.Files {
		trace, err := netsim.ReadTrace(bytes.NewReader(bench.Get(os.ReadFile(name))))
		if err != nil {
			bench.Must(fmt.Errorf("%s: %w", name, err))
		}
		picked = append(picked, netsim.Profile{Name: filepath.Base(name), Trace: trace})
	}
	if len(picked) == 0 {
		bench.Must(errors.New("no link and no trace to run"))
	}
	return picked
}

// shapedLinks are only names: trials makes each anew for a seed.
func shapedLinks() (all []netsim.Profile) {
	for _, name := range slices.Sorted(maps.Keys(shapes.Named)) {
		all = append(all, netsim.Profile{Name: name})
	}
	return all
}

// traceOf samples a link more often than any ping is sent.
func traceOf(link shapes.Link) *netsim.Trace {
	const gap = 5 * time.Millisecond
	table := []byte("t_ms,up_us,down_us\n")
	for t := time.Duration(0); t <= runLength; t += gap {
		delays := link(t.Seconds())
		table = fmt.Appendf(table, "%d,%.0f,%.0f\n", t.Milliseconds(), 1e6*delays[0], 1e6*delays[1])
	}
	return bench.Get(netsim.ReadTrace(bytes.NewReader(table)))
}

// A trial is one run on one link.
type trial struct {
	link netsim.Profile
	seed uint64
}

// trials spreads the starts of a trace evenly over its length.
func trials(link netsim.Profile, first uint64, count int) []trial {
	all := make([]trial, count)
	for i := range all {
		all[i] = trial{link, first + uint64(i)}
		if link.Trace != nil {
			all[i].link.TraceStart = link.Trace.Length() / time.Duration(count) * time.Duration(i)
		} else if shape := shapes.Named[link.Name]; shape != nil {
			all[i].link.Trace = traceOf(shape(all[i].seed))
		}
	}
	return all
}

// calmPath keeps only the floor of the link's delays. A transport joins on that, since it remembers the round trips that it has measured.
func (t trial) calmPath() *netsim.Path {
	return netsim.NewPath(netsim.Profile{Up: netsim.Direction{Delay: t.link.Up.Delay}, Down: netsim.Direction{Delay: t.link.Down.Delay}}, t.seed)
}
