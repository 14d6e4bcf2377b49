package roomlink

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
)

// Options are the settings of a host or a player; each ignores the other's, but Host refuses JoinData without Admit. nil means the defaults.
type Options struct {
	// Rendezvous is where players meet: a name such as "play.example.com", or a URL. The path is /rendezvous unless it has one.
	// It may be a dedicated server's WebSocket URL, or list a rendezvous's instances, with commas between them.
	// In a browser the default is the page's own site. Natively it is the site of the link that Join is given, or else this machine, where a host runs one itself.
	Rendezvous string
	// Insecure allows a rendezvous on another machine that has no certificate, as one at a bare IP address. Whoever can read that traffic learns the code.
	Insecure bool
	// OwnAddress opens the rendezvous that a native host runs itself to other machines. It is where they reach this one, such as "192.168.1.5".
	OwnAddress string

	// Page is the URL of the game's page, for the room's link. Default: in a browser this page, and natively the rendezvous.
	Page string
	// LinksOnly makes a host refuse typed codes, so that not even the rendezvous can join.
	LinksOnly bool
	// RelayOnly keeps this end's address from the other, and the other's from this one.
	RelayOnly bool

	// JoinData is what a player presents to the host's Admit: at most netclock.MaxJoinDataSize bytes.
	JoinData []byte
	// Admit, if set, decides who joins. The text of its error goes to the player, in a
	// netclock.ErrRefused. It runs off the game's goroutine, for several players at once, and Close waits for it.
	Admit func(netclock.JoinRequest) error
	// Limits protect a host from its players. Here MaxJoining is 64 by default.
	Limits netclock.Limits

	// Reconnect is how long a player keeps trying to reach a host that it has lost: default 2 minutes, or negative for not at all.
	Reconnect time.Duration
	// Timeout is how long this end keeps a connection with nothing getting through: 1 s to 24 h, default 10 s.
	Timeout time.Duration

	// Network replaces the machine's own, in tests.
	Network *Network
}

// A Network is a simulated one. Package roomsim makes them.
type Network = traverse.Network

// settle returns the options with their defaults.
func settle(game string, options *Options) (Options, error) {
	o := *cmp.Or(options, &Options{})
	o.Limits.MaxJoining = cmp.Or(o.Limits.MaxJoining, 64)
	o.Reconnect = max(cmp.Or(o.Reconnect, 2*time.Minute), 0)
	o.Rendezvous, o.OwnAddress, o.Page = address.Clean(o.Rendezvous), address.Clean(o.OwnAddress), address.Clean(o.Page)
	if game == "" {
		return o, fmt.Errorf("%w: the game has no name", netclock.ErrConfig)
	}
	return o, errors.Join(setting.Fill("the length of the game's name", new(len(game)), 0, 1, signal.MaxGameName), pipes.CheckTimeout(o.Timeout))
}

// first returns the message with which a line begins.
func (o Options) first(kind signal.Kind, game string) signal.Message {
	return signal.Message{
		Kind: kind, Version: signal.Version, Game: strings.ToValidUTF8(game, "?"), Link: wire.Version,
		IsBrowser: traverse.IsBrowser(o.Network), RelayOnly: o.RelayOnly,
	}
}

// end returns our end of a call. No rendezvous can talk us out of RelayOnly.
func (o Options) end(call signal.Message) (traverse.End, error) {
	return traverse.New(traverse.Config{
		Network: o.Network, Ticket: call.Ticket, OtherIsBrowser: call.IsBrowser, RelayOnly: o.RelayOnly || call.RelayOnly, Timeout: o.Timeout,
	})
}

// venue returns the rendezvous of a host, or of whoever has an invitation.
func (o Options) venue(i signal.Invitation) (*traverse.Venue, error) {
	if o.Rendezvous != "" {
		return traverse.NewVenue(o.Rendezvous, o.Insecure, o.Network)
	}
	site, err := url.Parse(cmp.Or(pageURL(), i.Page, localSite))
	if err != nil || !strings.HasPrefix(site.Scheme, "http") {
		return nil, fmt.Errorf("%w: this page is on no site, so Options.Rendezvous must name one", netclock.ErrConfig)
	}
	// A site with no certificate does no further harm if it has served this page, or if a link's secret protects the introduction.
	isHarmless := site.Scheme == "http" && (pageURL() != "" || i.Secret != "")
	return traverse.NewVenue(site.Scheme+"://"+site.Host, o.Insecure || isHarmless, o.Network)
}

const localSite = "http://127.0.0.1:" + signal.LocalPort

// siteOf returns a rendezvous's URL for a browser.
func siteOf(v *traverse.Venue) string { return "http" + strings.TrimPrefix(v.URL(), "ws") }
