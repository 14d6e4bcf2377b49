// Command server hosts the demo's match with no window.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/demo/internal/match"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func run(args []string) error {
	var hosting cli.Hosting
	flags := flag.NewFlagSet("server", flag.ContinueOnError)
	hosting.Register(flags, 2)
	listen := flags.String("listen", "127.0.0.1:4433", "the UDP `address` to host on; :4433 is open to the network")
	identity := flags.String("identity", "", "keep the host's key in this `file`, so that the join string survives a restart")
	duration := flags.Duration("duration", 0, "stop after this long; 0 is never")
	if err := hosting.Parse(flags, args); err != nil {
		return err
	}
	if *duration < 0 {
		return fmt.Errorf("-duration is %v, want 0 or more", *duration)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if *duration > 0 {
		ctx, stop = context.WithTimeout(ctx, *duration)
		defer stop()
	}

	log := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	link, err := quiclink.Listen(*listen, &quiclink.Options{IdentityFile: *identity})
	if err != nil {
		return err
	}
	host, err := match.NewHost(link, match.HostConfig{Clock: netclock.Config{TickRate: hosting.Rate, Logger: log}, Bots: hosting.Bots, Log: log})
	if err != nil {
		return errors.Join(err, link.Close())
	}
	host.Clock.OnJump(func(j netclock.Jump) {
		log.Warn("ticks skipped", "from", j.From, "to", j.To, "cause", j.Cause.String())
	})
	log.Info("listening", "addr", link.Addr().String(), "join", link.JoinString())

	_ = host.Clock.Run(ctx) // only ctx ends it
	host.Clock.Stop()
	if err := link.Close(); err != nil {
		log.Warn("not everyone heard the goodbye", "error", err)
	}
	log.Info("stopped", "cause", context.Cause(ctx).Error())
	return nil
}

func main() { cli.Main("server", run) }
