// Command clockbench measures the library beside its baselines, and exits 1 if it misses a target.
//
//	clockbench accuracy|lead [flags] [trace.csv ...]
//	clockbench load|migration|netplay|reach|rollback|rooms|traffic [flags]
//
// Each command lists its flags with -h.
package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

// commands gains more in a native build.
var commands = map[string]bench.Command{"accuracy": accuracy, "lead": lead, "netplay": netplayCosts, "rollback": rollback, "traffic": traffic}

func run(t *testing.T, args []string, out, progress io.Writer) (exitCode int) {
	if len(args) == 0 || commands[args[0]].Tables == nil {
		fmt.Fprintf(progress, "usage: clockbench %s [flags]\n", strings.Join(slices.Sorted(maps.Keys(commands)), "|"))
		return 2
	}
	return commands[args[0]].Execute(t, args[1:], out, progress)
}

func main() {
	runChild()
	bench.Main(run)
}
