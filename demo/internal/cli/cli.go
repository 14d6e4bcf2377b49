// Package cli is what the demo's commands share: their common flags, and one line for a mistake.
package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// GameName is the demo's at a rendezvous.
const GameName = "ebitempo demo"

// Hosting holds the flags of a command that can host a match.
type Hosting struct {
	Bots, Rate int
	Password   string
	Mode       netplay.Mode
	Record     string
}

// Register adds the flags.
func (h *Hosting) Register(flags *flag.FlagSet, bots int) {
	flags.IntVar(&h.Bots, "bots", bots, "the number of bots")
	flags.StringVar(&h.Password, "password", "", "the password that the host asks for")
	flags.IntVar(&h.Rate, "rate", 30, "the host's ticks per second")
	flags.TextVar(&h.Mode, "mode", netplay.Snapshots, "the host's `netcode`: snapshots, rollback or lockstep")
	flags.StringVar(&h.Record, "record", "", "write a replay to this new `file`")
}

// Parse parses the arguments. For -h it prints the flags and returns flag.ErrHelp.
func (h *Hosting) Parse(flags *flag.FlagSet, args []string) error {
	flags.SetOutput(io.Discard)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(os.Stderr)
		flags.PrintDefaults()
		return err
	case err != nil:
		return fmt.Errorf("%w; -h lists the flags", err)
	case flags.NArg() > 0:
		return fmt.Errorf("%.80q belongs to no flag; -h lists them", flags.Arg(0))
	case h.Bots < 0 || h.Bots > arena.MaxPlayers:
		return fmt.Errorf("-bots is %d, want 0 to %d", h.Bots, arena.MaxPlayers)
	case len(h.Password) > netclock.MaxJoinDataSize && runtime.GOOS != "js": // a page asks for another
		return fmt.Errorf("-password is over %d bytes", netclock.MaxJoinDataSize)
	case isThere(h.Record):
		return fmt.Errorf("-record would replace %.200q", h.Record)
	case h.Rate < 10 || h.Rate > 240:
		return fmt.Errorf("-rate is %d, want 10 to 240", h.Rate)
	}
	return nil
}

func isThere(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// Main runs a command, and exits 1 with one line if it fails.
func Main(name string, run func(args []string) error) {
	// The warning is for servers with thousands of clients, and would be a new user's first line.
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	if err := run(os.Args[1:]); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}
