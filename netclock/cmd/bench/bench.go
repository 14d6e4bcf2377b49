// Package bench is what clockbench and feelbench share: their flags, tables, verdicts and statistics. It is not for games.
package bench

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// A Command is one subject. Its Seeds, Length and Lists are the defaults of its flags, of which it lacks those that are zero.
type Command struct {
	Seeds  int
	Length time.Duration
	// Lists are further flags by their names, with commas between their values. "tables" picks from Tables, and is all by default.
	Lists  map[string]string
	Tables []Table
	// TakesFiles allows arguments that are no flags.
	TakesFiles bool
}

// A Table measures, and adds its rows to a Run.
type Table struct {
	Name    string
	Measure func(*Run)
}

// A mistake is a panic that ends a run with one line.
type mistake struct{ error }

// Must ends the run at an error.
func Must(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(mistake{err})
	}
}

// Get is Must for a call with a result.
func Get[T any](value T, err error) T {
	Must(err)
	return value
}

// Main exits with what run returns. It provides the *testing.T that package synctest insists on.
func Main(run func(t *testing.T, args []string, out, progress io.Writer) int) {
	args := os.Args[1:]
	os.Args = os.Args[:1] // testing.Main would take the rest for its own flags
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "bench", F: func(t *testing.T) {
		if code := run(t, args, os.Stdout, os.Stderr); !t.Failed() { // or else testing says why, and exits 1
			os.Exit(code)
		}
	}}}, nil, nil)
}

// Execute prints the tables, and then the targets that were missed. It returns 1 if there are any, and 2 if it could not run.
func (c Command) Execute(t *testing.T, args []string, out, progress io.Writer) (exitCode int) {
	defer func() {
		if failure := recover(); failure != nil {
			m, isMistake := failure.(mistake)
			if !isMistake {
				panic(failure)
			}
			if !errors.Is(m.error, flag.ErrHelp) {
				fmt.Fprintln(progress, m.error)
				exitCode = 2
			}
		}
	}()
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true") // sockets in memory have no buffers to set
	r := c.parse(args, progress)
	r.T = t
	for _, table := range Pick(r, "tables", c.Tables, func(t Table) string { return t.Name }) {
		table.Measure(r)
		r.print(out)
	}
	for _, miss := range r.misses {
		fmt.Fprintln(out, "MISSED", miss)
	}
	return min(len(r.misses), 1)
}

func (c Command) parse(args []string, progress io.Writer) *Run {
	r := &Run{Seeds: 1, lists: map[string]*string{}, progress: progress}
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Uint64Var(&r.Seed, "seed", 1, "the first seed")
	if c.Seeds > 0 {
		flags.IntVar(&r.Seeds, "seeds", c.Seeds, "how many runs make a row")
	}
	if c.Length > 0 {
		flags.DurationVar(&r.Length, "length", c.Length, "of a run, after its warm-up")
	}
	lists := map[string]string{"tables": "all"}
	maps.Copy(lists, c.Lists)
	for name, usual := range lists {
		r.lists[name] = flags.String(name, usual, "a `list` with commas")
	}
	err := flags.Parse(args)
	for ; err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		r.Files = append(r.Files, flags.Arg(0))
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(progress)
		flags.PrintDefaults()
	case err != nil:
	case len(r.Files) > 0 && !c.TakesFiles:
		err = fmt.Errorf("%q is not a flag", r.Files[0])
	case r.Seeds < 1 || r.Seeds > 10_000:
		err = fmt.Errorf("-seeds is %d, want 1 to 10000", r.Seeds)
	case c.Length > 0 && (r.Length < time.Second || r.Length > 24*time.Hour):
		err = fmt.Errorf("-length is %v, want 1s to 24h", r.Length)
	}
	Must(err)
	return r
}

// Pick returns the items that a list names, or "all" or "none".
func Pick[T any](r *Run, list string, all []T, nameOf func(T) string) (picked []T) {
	names := make([]string, len(all))
	for i, item := range all {
		names[i] = nameOf(item)
	}
	for _, name := range r.List(list) {
		switch i := slices.Index(names, name); {
		case i >= 0:
			picked = append(picked, all[i])
		case name == "all":
			picked = append(picked, all...)
		case name != "none":
			Must(fmt.Errorf("-%s has %q; there are %s", list, name, strings.Join(names, ", ")))
		}
	}
	return picked
}

// Quiet returns the settings of a clock that logs nothing.
func Quiet(tickRate int) netclock.Config {
	return netclock.Config{TickRate: tickRate, Logger: slog.New(slog.DiscardHandler)}
}
