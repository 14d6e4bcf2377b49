//go:build !js

package matchserver

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

const localPort = "127.0.0.1:4433"

// Options are the settings of a Server. nil means the defaults, with which it serves this machine alone. They belong to one goroutine.
type Options struct {
	// Listen is the UDP address: ":4433" is open to the network. Default: 127.0.0.1:4433, or none if there is WebSocket.
	Listen string
	// WebSocket is a TCP address for plain HTTP, with the server at every path. Beyond loopback it needs a proxy with a certificate, or Host.Insecure.
	// With neither this nor a Rendezvous, codes work for players on this machine.
	WebSocket string
	// Host has what any host has: the origins, the public addresses, the identity, Admit, and the limits, which hold for all matches together.
	Host weblink.HostOptions
	// Status is a TCP address for /healthz, /metrics, /debug/vars and /join. Keep it private.
	Status string

	// Game is the name that players give roomlink. Default: that of the rules.
	Game string
	// Rendezvous is where to register, as in roomlink.Options, and Secret is that rendezvous's. Default: the variable RENDEZVOUS_SECRET.
	Rendezvous, Secret string

	// MaxMatches is the most at once, default 1024. MatchesPerAddress is how many of them one address may have asked for, default 32.
	MaxMatches, MatchesPerAddress int
	// Drain is how long the matches may go on after SIGTERM. The default, 25 s, is within what Kubernetes and systemd allow unless they are told more.
	Drain time.Duration
	// Logger gets no code. Default: slog's.
	Logger *slog.Logger
}

// Flags lets a command line set the options, with what they hold now as the defaults.
func (o *Options) Flags(flags *flag.FlagSet) {
	flags.StringVar(&o.Listen, "listen", cmp.Or(o.Listen, localPort), "the UDP `address` to host on; :4433 is open to the network, and \"\" beside -websocket is none")
	flags.StringVar(&o.Host.PublicAddr, "public", o.Host.PublicAddr, "the `host:port` at which players reach that, if it is another")
	flags.StringVar(&o.Host.Link.IdentityFile, "identity", o.Host.Link.IdentityFile, "keep the host's key in this `file`, so that the join string survives a restart")
	flags.Func("origins", "the web pages that may join: a `list` with commas, such as https://example.com", func(list string) error {
		o.Host.Origins = strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
		return nil
	})
	flags.StringVar(&o.WebSocket, "websocket", o.WebSocket, "also take WebSocket, over plain HTTP on this TCP `address`")
	flags.StringVar(&o.Host.WebSocketURL, "websocket-url", o.Host.WebSocketURL, "the `URL` at which players reach -websocket, such as wss://example.com/join on a proxy")
	flags.StringVar(&o.Host.Link.Limits.Proxies, "proxies", o.Host.Link.Limits.Proxies, "a `list` of that proxy's addresses or ranges, unless it is on this machine")
	flags.BoolVar(&o.Host.Insecure, "insecure", o.Host.Insecure, "allow WebSocket that is not encrypted beyond loopback, also to -rendezvous")
	flags.StringVar(&o.Status, "status", o.Status, "serve /healthz, /metrics, /debug/vars and /join over HTTP on this `address`")
	flags.StringVar(&o.Rendezvous, "rendezvous", o.Rendezvous, "register at this rendezvous, or `list` of its instances, by the secret in "+signal.SecretVariable)
	flags.IntVar(&o.MaxMatches, "matches", o.MaxMatches, "the most matches at once (default 1024)")
	flags.DurationVar(&o.Drain, "drain", o.Drain, "how long the matches may go on after SIGTERM (default 25s)")
}

func (o *Options) fill(rulesName string) error {
	if o.WebSocket == "" && o.Host.WebSocketURL == "" {
		o.Listen = cmp.Or(o.Listen, localPort)
	}
	o.Game, o.Logger = strings.ToValidUTF8(cmp.Or(o.Game, rulesName), "?"), cmp.Or(o.Logger, slog.Default())
	o.Secret = cmp.Or(o.Secret, os.Getenv(signal.SecretVariable))
	if o.Game == "" || len(o.Game) > signal.MaxGameName {
		return fmt.Errorf("%w: Game, or else the rules' Name, must have 1 to %d bytes", netclock.ErrConfig, signal.MaxGameName)
	}
	return errors.Join(
		setting.Fill("MaxMatches", &o.MaxMatches, 1024, 1, 1_000_000),
		setting.Fill("MatchesPerAddress", &o.MatchesPerAddress, 32, 1, 1_000_000),
		setting.Fill("Drain", &o.Drain, 25*time.Second, time.Millisecond, 24*time.Hour),
	)
}
