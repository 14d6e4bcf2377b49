//go:build !js

// Package serve has the settings of the matches that the server and web commands host.
package serve

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/demo/internal/hosting"
	"github.com/ebitempo/ebitempo/netclock/matchserver"
)

// Setup returns that of a server. The first match's replay has the name in the flags, and the later ones' have a number too.
func Setup(flags cli.Hosting) func(*matchserver.Match[arena.World, arena.Input]) error {
	var count atomic.Int64
	return func(m *matchserver.Match[arena.World, arena.Input]) error {
		m.Config.TickRate, m.Options.Bots, m.Options.MaxPlayers = flags.Rate, flags.Bots, arena.MaxPlayers
		file, log := flags.Record, m.Config.Logger
		if number, kind := count.Add(1), filepath.Ext(file); number > 1 && file != "" {
			file = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(file, kind), number, kind)
		}
		m.OnStart = func(game *arena.Game) error {
			hosting.KeepJournal(game, log)
			recording, err := hosting.Record(game, file)
			game.Clock().OnStop(func() {
				if err := recording.Close(); err != nil {
					log.Error("the replay is not whole", "error", err)
				}
			})
			return err
		}
		return nil
	}
}
