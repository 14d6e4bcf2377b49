//go:build !js

// Command rendezvous introduces the players of package roomlink to one another, and relays for those who need it.
//
//	rendezvous [flags] ADDRESS
//
// ADDRESS is this machine's public name or IPv4 address. For a name it gets a certificate from Let's Encrypt, whose terms
// it thereby accepts, and listens on port 443. For an address it listens on port 4434, with none. The relay is on
// UDP and TCP port 3478, or on the port that ADDRESS ends in.
package main

import (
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
	"syscall"
	"time"

	"github.com/ebitempo/ebitempo/netclock/rendezvous"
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
	meeting, err := rendezvous.New(s.address, &s.options)
	if err != nil {
		return err
	}
	defer meeting.Close() //nolint:errcheck // the process ends

	failed := make(chan error, 2)
	public, stopPublic, err := serve(s.listen, secure, withHealth(meeting), failed)
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	defer stopPublic()
	private := ""
	if s.metrics != "" {
		var stop func()
		if private, stop, err = serve(s.metrics, nil, withHealth(metrics(meeting)), failed); err != nil {
			return fmt.Errorf("-metrics: %w", err)
		}
		defer stop()
	}
	log.Info("listening", "addr", public, "tls", secure != nil, "metrics", private)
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

// serve returns the address that it listens on.
func serve(address string, secure *tls.Config, handler http.Handler, failed chan<- error) (_ string, stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", nil, err
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{
		Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, MaxHeaderBytes: 16 << 10, ConnState: newLobby().note,
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0), // any stranger can cause its lines, and they have addresses
	}
	server.SetKeepAlivesEnabled(false)
	go func() { failed <- server.Serve(listener) }()
	return listener.Addr().String(), func() { _ = server.Close() }, nil // nothing is left to lose
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	if stop(); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
