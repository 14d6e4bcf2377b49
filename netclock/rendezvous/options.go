package rendezvous

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/rendezvous/internal/relay"
)

// Options are the settings of a Server. nil means the defaults, which are safe on the open internet.
type Options struct {
	// Origins lists the pages that may connect, as weblink.HostOptions does. With none, any may: a code is what lets a player in.
	Origins []string
	// Proxies lists the operator's own, as netclock.Limits does. A player's address is then taken from their X-Forwarded-For. Loopback always counts as one.
	Proxies string
	Limits  Limits
	// Secret lets dedicated servers register: at least 16 bytes that nobody can guess. With none, no server can.
	Secret string
	// Store makes this one of several instances that share their codes, and needs URL: where players reach this instance alone.
	Store Store
	URL   string
	// Logger gets no code, secret or player's address. Default: slog's.
	Logger *slog.Logger
	// UDP and TCP replace the relay's sockets. Give both or neither. The server closes them.
	UDP net.PacketConn
	TCP net.Listener
}

// Limits protect a Server and its bill. 0 means the default. An address is an IPv4 one or an IPv6 /64.
type Limits struct {
	// Rooms is the most at once, default 10,000, and RoomsPerAddress those of one address, default 32.
	// An address may have four times as many connections and relayed addresses, and asks for at most as many rooms and joins in a minute.
	// All addresses together may have three times as many connections as Rooms, since a room's heir has one too.
	Rooms, RoomsPerAddress int
	// WrongCodes is how many a minute all addresses together may try, default 600, and WrongCodesPerAddress those of one, default 10.
	// Past either, typed codes are refused for a while. Links still work, and players can still reconnect.
	WrongCodes, WrongCodesPerAddress int
	// Relays is the most relayed addresses at once, default 8192. A relayed player needs two, and any join takes about four for half a minute.
	Relays int
	// RelayRate is the bytes a second that the relay carries between a player and the host, default 1,000,000.
	RelayRate int
	// RelayBytesPerDay is what it carries in all, default 100 GB, and RelayBytesPerAddressAndDay what it takes from one address, default 20 GB.
	// Both come back evenly through the day. Packets beyond them are dropped.
	RelayBytesPerDay, RelayBytesPerAddressAndDay int64
}

// perAddress is the limit on an address's connections and relayed addresses, and on its requests in a minute.
func (l Limits) perAddress() int { return 4 * l.RoomsPerAddress }

func (l *Limits) fill() error {
	return errors.Join(
		setting.Fill("Limits.Rooms", &l.Rooms, 10_000, 1, 10_000_000),
		setting.Fill("Limits.RoomsPerAddress", &l.RoomsPerAddress, 32, 1, 10_000_000),
		setting.Fill("Limits.WrongCodes", &l.WrongCodes, 600, 1, 10_000_000),
		setting.Fill("Limits.WrongCodesPerAddress", &l.WrongCodesPerAddress, 10, 1, 10_000_000),
		setting.Fill("Limits.Relays", &l.Relays, 8192, 2, 10_000_000),
		setting.Fill("Limits.RelayRate", &l.RelayRate, 1_000_000, 10_000, 1_000_000_000),
		setting.Fill("Limits.RelayBytesPerDay", &l.RelayBytesPerDay, 100e9, 100_000, 1e14),
		setting.Fill("Limits.RelayBytesPerAddressAndDay", &l.RelayBytesPerAddressAndDay, 20e9, 100_000, 1e14),
	)
}

// relayPort is TURN's usual one.
const relayPort = "3478"

// openRelay listens at the port of a public address, unless the options bring sockets.
func openRelay(address string, o Options) (*relay.Relay, error) {
	host, port, err := net.SplitHostPort(strings.TrimSpace(address))
	if err != nil {
		host, port = strings.TrimSpace(address), relayPort
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip4", host)
	if err != nil || ips[0].Unmap().IsUnspecified() {
		return nil, fmt.Errorf("%w: %.80q is no name or IPv4 address at which players could reach this machine", netclock.ErrConfig, address)
	}
	ip := ips[0].Unmap()
	if (o.UDP == nil) != (o.TCP == nil) {
		return nil, fmt.Errorf("%w: give both UDP and TCP, or neither", netclock.ErrConfig)
	}
	if o.UDP == nil {
		if o.UDP, o.TCP, err = listen(ip, port); err != nil {
			return nil, err
		}
	}
	if port == "0" {
		port = strconv.Itoa(int(netip.MustParseAddrPort(o.UDP.LocalAddr().String()).Port()))
	}
	if ip.IsLoopback() { // players know by this to keep to loopback
		host = ip.String()
	}
	l := o.Limits
	return relay.New(relay.Config{
		Public: net.JoinHostPort(host, port), IP: ip, UDP: o.UDP, TCP: o.TCP, Allocations: l.Relays, AllocationsPerAddress: l.perAddress(),
		BytesPerSecond: l.RelayRate, BytesPerDay: l.RelayBytesPerDay, BytesPerAddressAndDay: l.RelayBytesPerAddressAndDay,
	})
}

// listen opens one port for both UDP and TCP. If the public address is this machine's, it is on that alone, so that answers come from it.
// Otherwise it is a router's, and the port is on every interface.
func listen(public netip.Addr, port string) (udp net.PacketConn, tcp net.Listener, err error) {
	local := ""
	if trial, err := net.ListenUDP("udp", &net.UDPAddr{IP: public.AsSlice()}); err == nil {
		local, _ = public.String(), trial.Close() // nothing was sent
	}
	for range 8 { // a free port of one kind may be taken for the other
		if tcp, err = net.Listen("tcp", net.JoinHostPort(local, port)); err != nil {
			break
		}
		if udp, err = net.ListenPacket("udp", tcp.Addr().String()); err == nil {
			_ = udp.(*net.UDPConn).SetReadBuffer(4 << 20) // the system may allow less
			return udp, tcp, nil
		}
		_ = tcp.Close() // it has taken no connection
	}
	return nil, nil, fmt.Errorf("the relay's port: %w", err)
}

// checkSharing returns what a server must show.
func (o *Options) checkSharing() (token signal.Token, err error) {
	if o.Secret != "" {
		token, err = signal.OperatorToken(o.Secret)
	}
	if u, urlErr := url.Parse(o.URL); o.Store != nil && (urlErr != nil || u.Host == "" || !slices.Contains([]string{"ws", "wss", "http", "https"}, u.Scheme)) {
		err = errors.Join(err, fmt.Errorf("%w: URL is %.80q, want where players reach this instance, such as wss://a.example.com", netclock.ErrConfig, o.URL))
	}
	return token, err
}

func (o *Options) proxies() (func(netip.Addr) bool, error) {
	listed, err := peers.ParseProxies(o.Proxies)
	return func(ip netip.Addr) bool { return ip.IsLoopback() || listed.Contain(ip) }, err
}

func (o *Options) logger() *slog.Logger { return cmp.Or(o.Logger, slog.Default()) }
