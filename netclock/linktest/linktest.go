// Package linktest tests a transport for package pipelink, with the suite that this module's own links pass.
// Import it from tests only.
package linktest

import (
	"context"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/conformance"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// RunPipes has a subtest for each promise of a netclock.Conn and of a pipelink.Pipe, and for clients that are silent,
// do not read, flood or send too much. It takes a few seconds. No check depends on speed: a wait fails only after 30 s.
//
// pair opens a new connection that loses next to nothing, and returns both of its ends. Any goroutine may call it.
func RunPipes(t *testing.T, pair func(ctx context.Context) (client, host pipelink.Pipes, err error)) {
	t.Helper()
	conformance.RunPipes(t, pair)
}
