package netplay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/inputsync"
)

// A Mode says how the peers keep their worlds the same. It is a plain value, for any goroutine.
type Mode uint8

// The modes. The last two send only inputs, so Step must give the same bits on every machine.
const (
	// Snapshots has the host send its state. Each client runs ahead of that, and is corrected by it.
	Snapshots Mode = iota
	// Rollback has every peer predict every player, and run ticks again when a guess was wrong.
	Rollback
	// Lockstep runs a tick only once all its inputs are known. With nothing to blend it never copies the world.
	Lockstep
)

var modeNames = []string{"snapshots", "rollback", "lockstep"}

func (m Mode) String() string {
	if int(m) < len(modeNames) {
		return modeNames[m]
	}
	return fmt.Sprint("mode ", uint8(m))
}

// MarshalText and UnmarshalText let flag.TextVar take a Mode.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText takes a mode's name, in either case.
func (m *Mode) UnmarshalText(text []byte) error {
	i := slices.Index(modeNames, strings.ToLower(strings.TrimSpace(string(text))))
	if i < 0 {
		return fmt.Errorf("%w: the modes are %s", netclock.ErrConfig, strings.Join(modeNames, ", "))
	}
	*m = Mode(i)
	return nil
}

// checkMode refuses the settings that cannot work in the mode.
func (r *Rules[W, I]) checkMode(options Options) error {
	var problem string
	switch {
	case r.Mode > Lockstep:
		problem = "there is no such Rules.Mode"
	case r.Mode == Snapshots:
	case r.Hide != nil || r.Cull != nil:
		problem = "Rules.Hide and Cull cannot work, since every peer runs the whole world"
	case max(options.MaxPlayers, options.Bots) > inputsync.MaxPlayers:
		problem = fmt.Sprintf("Options.MaxPlayers and Bots are at most %d", inputsync.MaxPlayers)
	case r.Mode == Lockstep && options.FixedDelay && options.InputDelay == 0:
		problem = "Options.FixedDelay needs an InputDelay, for the inputs to travel in"
	}
	if problem != "" {
		return fmt.Errorf("%w: with %v, %s", netclock.ErrConfig, r.Mode, problem)
	}
	return nil
}
