//go:build !js

// Command rendezvous introduces the players of package roomlink to one another, and relays for those who need it.
//
//	rendezvous [flags] ADDRESS
//
// ADDRESS is this machine's public name or IPv4 address. For a name it gets a certificate from Let's Encrypt, whose terms
// it thereby accepts, and listens on port 443. For an address it listens on port 4434, with none. The relay is on
// UDP and TCP port 3478, or on the port that ADDRESS ends in.
//
// Dedicated servers register by the secret in the variable RENDEZVOUS_SECRET.
package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/redis/go-redis/v9/logging"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/web"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/rendezvous/redisstore"
)

func run(ctx context.Context, args []string, out io.Writer) error {
	s, err := parse(args, out)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(out, nil))
	s.options.Logger = log
	secure, err := s.tls(log)
	if err != nil {
		return err
	}
	public, err := net.Listen("tcp", s.listen)
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	defer public.Close() //nolint:errcheck // the process ends
	if s.redis != "" {
		store, err := redisstore.Open(s.redis)
		if err != nil {
			return fmt.Errorf("-redis: %w", err)
		}
		defer store.Close() //nolint:errcheck // the same
		_, port, _ := net.SplitHostPort(public.Addr().String())
		s.options.Store, s.options.URL = store, cmp.Or(s.options.URL, s.url(port))
	}
	meeting, err := rendezvous.New(s.address, &s.options)
	if err != nil {
		return err
	}
	defer meeting.Close() //nolint:errcheck // the same
	failed := make(chan error, 2)
	defer serve(public, secure, withHealth(meeting), failed)()
	private := ""
	if s.metrics != "" {
		listener, err := net.Listen("tcp", s.metrics)
		if err != nil {
			return fmt.Errorf("-metrics: %w", err)
		}
		private = listener.Addr().String()
		defer serve(listener, nil, withHealth(metrics(meeting)), failed)()
	}
	log.Info("listening", "addr", public.Addr().String(), "tls", secure != nil, "metrics", private)
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	log.Info("stopped", "rooms", meeting.Stats().Rooms)
	return err
}

func withHealth(rest http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("/", rest)
	return mux
}

func serve(listener net.Listener, secure *tls.Config, handler http.Handler, failed chan<- error) (stop func()) {
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := web.NewServer(handler)
	go func() { failed <- server.Serve(listener) }()
	return func() { _ = server.Close() } // nothing is left to lose
}

func main() {
	logging.Disable() // go-redis would print lines that are no JSON, about failures that we log
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // with Go's 100, which counts stacks too, half of a full server's memory is garbage
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	if stop(); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
