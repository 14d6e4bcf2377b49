//go:build !js

package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
)

type settings struct {
	address, host   string // host has no port
	listen, metrics string
	isPlain         bool
	cert, key       string
	acme, cache     string
	redis           string
	isProxied       bool
	options         rendezvous.Options
}

func parse(args []string, help io.Writer) (s settings, err error) {
	flags, l := flag.NewFlagSet("rendezvous", flag.ContinueOnError), &s.options.Limits
	flags.SetOutput(io.Discard)
	flags.StringVar(&s.listen, "listen", "", "the TCP `address` for players (default :443 with a certificate, 127.0.0.1:4434 with -proxied, else :4434)")
	flags.StringVar(&s.metrics, "metrics", "127.0.0.1:9434", "serve Prometheus's /metrics on this `address`; \"\" for none")
	flags.BoolVar(&s.isProxied, "proxied", false, "a proxy in front has the certificate")
	flags.StringVar(&s.options.Proxies, "proxies", "", "a `list` of that proxy's addresses or ranges, unless it is on this machine")
	flags.StringVar(&s.cert, "cert", "", "a PEM `file` with a certificate of your own")
	flags.StringVar(&s.key, "key", "", "the PEM `file` of its key, if that is another")
	flags.StringVar(&s.acme, "acme", acme.LetsEncryptURL, "the `URL` of the authority that is asked for a certificate")
	flags.StringVar(&s.cache, "certs", "", "the `folder` that keeps it (default: in the user's cache)")
	flags.StringVar(&s.redis, "redis", "", "share codes with other instances through the Valkey or Redis at this `address` or URL")
	flags.StringVar(&s.options.URL, "url", "", "with -redis, the `URL` at which players reach this instance alone (default: by ADDRESS and -listen)")
	origins := flags.String("origins", "", "the only pages that may connect: a `list` with commas, such as https://*.itch.zone")
	flags.IntVar(&l.Rooms, "rooms", 0, "the most rooms at once (default 10000)")
	flags.IntVar(&l.RoomsPerAddress, "rooms-per-address", 0, "the most of one address (default 32)")
	flags.IntVar(&l.RelayRate, "relay-rate", 0, "the most `bytes` a second between a player and the host (default 1000000)")
	gigabytes := flags.Float64("relay-gb", 0, "the most GB that are relayed in a day (default 100)")
	var others []string
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		others = append(others, flags.Arg(0))
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintln(help, "usage: rendezvous [flags] ADDRESS")
		flags.SetOutput(help)
		flags.PrintDefaults()
		return s, err
	case err != nil:
		return s, fmt.Errorf("%w; -h lists the flags", err)
	case len(others) != 1:
		return s, errors.New("give this machine's public name or IPv4 address, as in: rendezvous play.example.com (or localhost, to try it)")
	}
	l.RelayBytesPerDay = int64(*gigabytes * 1e9)
	s.options.Origins = strings.FieldsFunc(*origins, func(r rune) bool { return r == ',' || r == ' ' })
	s.options.Secret = os.Getenv(signal.SecretVariable)
	s.take(others[0], s.isProxied)
	return s, nil
}

// take reads the public address, also as a URL, and chooses how to listen by it.
func (s *settings) take(address string, isProxied bool) {
	if _, rest, isURL := strings.Cut(address, "://"); isURL {
		address = rest
	}
	s.address, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(address)), "/")
	s.host, _, _ = strings.Cut(s.address, ":")
	ip, _ := netip.ParseAddr(s.host)
	isLocal := ip.IsLoopback() || s.host == "localhost"
	s.isPlain = s.cert == "" && (isProxied || ip.IsValid() || isLocal)
	port, local := "443", ""
	if s.isPlain {
		port = signal.LocalPort
	}
	if isLocal || isProxied {
		local = "127.0.0.1"
	}
	s.listen = cmp.Or(s.listen, net.JoinHostPort(local, port))
}

// url returns where players reach this instance, which listens on a port.
func (s *settings) url(port string) string {
	switch {
	case s.isProxied:
		return "wss://" + s.host
	case s.isPlain:
		return "ws://" + net.JoinHostPort(s.host, port)
	}
	return "wss://" + net.JoinHostPort(s.host, port)
}

// tls returns nil for none.
func (s *settings) tls(log *slog.Logger) (*tls.Config, error) {
	if s.isPlain {
		return nil, nil
	}
	if s.cert != "" {
		certificate, err := tls.LoadX509KeyPair(s.cert, cmp.Or(s.key, s.cert))
		if err != nil {
			return nil, fmt.Errorf("-cert and -key: %w", err)
		}
		return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
	}
	if s.cache == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("give -certs: %w", err)
		}
		s.cache = filepath.Join(cache, "ebitempo-rendezvous")
	}
	manager := &autocert.Manager{Prompt: autocert.AcceptTOS, HostPolicy: autocert.HostWhitelist(s.host), Cache: autocert.DirCache(s.cache), Client: &acme.Client{DirectoryURL: s.acme}}
	rarely := &rate.Sometimes{Interval: time.Minute}
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1", acme.ALPNProto}, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := manager.GetCertificate(hello)
		if err != nil && hello.ServerName == s.host {
			rarely.Do(func() { log.Error("no certificate", "error", err.Error()) })
		}
		return certificate, err
	}}, os.MkdirAll(s.cache, 0o700)
}
