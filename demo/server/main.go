//go:build !js

// Command server hosts the demo's match with no window.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/demo/internal/serve"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

func run(args []string) error {
	var hosting cli.Hosting
	flags := flag.NewFlagSet("server", flag.ContinueOnError)
	hosting.Register(flags, 2)
	listen := flags.String("listen", "127.0.0.1:4433", "the UDP `address` to host on; :4433 is open to the network, and \"\" is none")
	public := flags.String("public", "", "the `host:port` for the join string, if it is not the one listened on")
	identity := flags.String("identity", "", "keep the host's key in this `file`, so that the join string survives a restart")
	origins := flags.String("origins", "", "the web pages that may join: a `list` with commas, such as https://example.com")
	web := flags.String("websocket", "", "also take WebSocket, over plain HTTP on this TCP `address`")
	webURL := flags.String("websocket-url", "", "the `URL` at which players reach -websocket, such as wss://example.com/join on a proxy")
	insecure := flags.Bool("insecure", false, "allow WebSocket that is not encrypted beyond loopback")
	status := flags.String("status", "", "serve /healthz, /debug/vars and /join over HTTP on this `address`")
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

	options := weblink.HostOptions{PublicAddr: *public, Link: hosting.LinkOptions()}
	options.Link.IdentityFile, options.Origins = *identity, strings.FieldsFunc(*origins, func(r rune) bool { return r == ',' })
	options.WebSocketURL, options.Insecure = *webURL, *insecure
	server, err := serve.NewWithWebSocket(ctx, *listen, *web, options, hosting)
	if err != nil {
		return err
	}
	if *status != "" {
		if err := server.ServeStatus(ctx, *status); err != nil {
			return errors.Join(err, server.Link.Close())
		}
	}
	return server.Run(ctx)
}

func main() { cli.Main("server", run) }
