// Command clockbench measures the library beside its baselines, and exits 1 if it misses a target.
//
//	clockbench accuracy [flags] [trace.csv ...]
//	clockbench lead [flags] [trace.csv ...]
//	clockbench load [flags]
//	clockbench migration [flags]
//	clockbench netplay [flags]
//	clockbench reach [flags]
//	clockbench rollback [flags]
//	clockbench rooms [flags]
//	clockbench traffic [flags]
//
// Each command lists its flags with -h.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// A bench is what a command runs with.
type bench struct {
	t        *testing.T // for synctest, which takes nothing else
	out      io.Writer
	progress io.Writer
}

var commands = map[string]func(b bench, args []string) error{
	"accuracy":  accuracy,
	"lead":      lead,
	"load":      load,
	"migration": migration,
	"netplay":   benchNetplay,
	"reach":     reach,
	"rollback":  benchRollback,
	"rooms":     rooms,
	"traffic":   traffic,
}

var errMissed = errors.New("missed")

func (b bench) run(args []string) (exitCode int) {
	if len(args) == 0 || commands[args[0]] == nil {
		fmt.Fprintf(b.progress, "usage: clockbench %s [flags]\n", strings.Join(slices.Sorted(maps.Keys(commands)), "|"))
		return 2
	}
	err := commands[args[0]](b, args[1:])
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	fmt.Fprintln(b.progress, "clockbench:", err)
	if errors.Is(err, errMissed) {
		return 1
	}
	return 2
}

// parse takes flags before, between and after the other arguments, which it returns.
func (b bench) parse(flags *flag.FlagSet, args []string) (others []string, err error) {
	flags.SetOutput(io.Discard)
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		others = append(others, flags.Arg(0))
	}
	if errors.Is(err, flag.ErrHelp) {
		flags.SetOutput(b.progress)
		flags.PrintDefaults()
	}
	return others, err
}

func main() {
	runChild()
	args := os.Args[1:]
	os.Args = os.Args[:1] // testing.Main would take the rest for its own flags
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{
		Name: "clockbench",
		F:    func(t *testing.T) { os.Exit(bench{t, os.Stdout, os.Stderr}.run(args)) },
	}}, nil, nil)
}
