//go:build !js

// Command server hosts the demo's matches with no window.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/demo/internal/serve"
	"github.com/ebitempo/ebitempo/netclock/matchserver"
)

func run(args []string) error {
	var hosting cli.Hosting
	options := matchserver.Options{Game: cli.GameName, Logger: slog.New(slog.NewJSONHandler(os.Stdout, nil))}
	flags := flag.NewFlagSet("server", flag.ContinueOnError)
	hosting.Register(flags, 2)
	options.Flags(flags)
	duration := flags.Duration("duration", 0, "stop after this long; 0 is never")
	ctx := context.Background()
	switch err := hosting.Parse(flags, args); {
	case err != nil:
		return err
	case options.WebSocket == "" && options.Host.WebSocketURL != "":
		return errors.New("-websocket-url needs -websocket")
	case *duration < 0:
		return fmt.Errorf("-duration is %v, want 0 or more", *duration)
	case *duration > 0:
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, *duration)
		defer cancel()
	}
	options.Host.Link.Admit = cli.Admit(hosting.Password)
	return matchserver.Serve(ctx, arena.Rules(hosting.Mode), serve.Setup(hosting), &options)
}

func main() { cli.Main("server", run) }
