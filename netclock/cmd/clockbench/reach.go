//go:build !js

package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// The targets of the reach command.
const (
	mostDirectJoin, mostRelayedJoin, mostLossyJoin = 1.5, 2.5, 10 // s
	mostReachLateness, mostReachClockError         = 50, 2        // ms, at p99
)

var routers = []roomsim.Router{roomsim.Open, roomsim.Easy, roomsim.Hard, roomsim.NoUDP}

// A pairing is the homes of a host and a player.
type pairing struct {
	host, player roomsim.Router
	isWebRTC     bool
}

func (p pairing) String() string {
	return fmt.Sprintf("%s, %v with %v", p.protocol(), p.host, p.player)
}

func (p pairing) protocol() string {
	if p.isWebRTC {
		return "WebRTC"
	}
	return "QUIC"
}

type reachRun struct {
	bench
	selection
	joins, rooms int
	length       time.Duration
	verdict      verdict
}

func reach(b bench, args []string) error {
	r := reachRun{bench: b}
	flags := flag.NewFlagSet("reach", flag.ContinueOnError)
	flags.Uint64Var(&r.seed, "seed", 1, "the first seed")
	flags.IntVar(&r.joins, "joins", 50, "how many for each pairing")
	flags.IntVar(&r.rooms, "rooms", 5000, "how many idle ones")
	flags.DurationVar(&r.length, "length", 80*time.Second, "of a match, of which the first 20 s do not count")
	tables := flags.String("tables", "joins,messages,server", "the tables to print: a `list` with commas")
	others, err := b.parse(flags, args)
	switch {
	case err != nil:
		return err
	case len(others) > 0:
		return fmt.Errorf("reach takes only flags, not %q", others[0])
	case r.joins < 1 || r.joins > 1000 || r.rooms < 1 || r.rooms > 10_000:
		return fmt.Errorf("-joins is %d and -rooms %d, want 1 to 1000 and 1 to 10000", r.joins, r.rooms)
	case r.length < warmUp+time.Second || r.length > time.Hour:
		return fmt.Errorf("-length is %v, want 21s to 1h", r.length)
	}
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true") // these sockets have no buffers to set
	makers := map[string]func() ([]string, error){"joins": r.joinsTable, "messages": r.messagesTable, "server": r.serverTable}
	for name := range strings.SplitSeq(*tables, ",") {
		if makers[name] == nil {
			return fmt.Errorf("no table is named %q", name)
		}
		lines, err := makers[name]()
		if err = errors.Join(err, printTable(r.out, lines)); err != nil {
			return err
		}
		fmt.Fprintln(r.out)
	}
	return r.verdict.err()
}

func (r *reachRun) joinsTable() ([]string, error) {
	lines := []string{"\t\t\tjoined\tdirect\tplaying\tplaying\t5% loss\t5% loss\t5% loss\t5% loss", "link\thost\tplayer\t\t\tp50 s\tworst s\tjoined\tdirect\tp50 s\tworst s"}
	for _, isWebRTC := range []bool{false, true} {
		for i := range len(routers) * len(routers) {
			p := pairing{routers[i/len(routers)], routers[i%len(routers)], isWebRTC}
			fmt.Fprintln(r.progress, p)
			clean, cleanErr := r.joinCells(p, 0)
			lossy, lossyErr := r.joinCells(p, 5)
			if err := errors.Join(cleanErr, lossyErr); err != nil {
				return nil, fmt.Errorf("%v: %w", p, err)
			}
			lines = append(lines, fmt.Sprintf("%s\t%v\t%v\t%s\t%s", p.protocol(), p.host, p.player, clean, lossy))
		}
	}
	return lines, nil
}

func (r *reachRun) joinCells(p pairing, lossPercent float64) (string, error) {
	r.seeds = r.joins
	joins, err := inBubbles(r.t, r.trials(offer{RoundTrip: 50, Loss: lossPercent}.profile()), func(_ int, t trial) (timedJoin, error) { return p.timeJoin(t) })
	name, direct := fmt.Sprintf("%v, %g%% loss: ", p, lossPercent), 0
	var seconds []float64
	for _, j := range joins {
		switch {
		case j.err != nil:
			r.verdict = append(r.verdict, name+j.err.Error())
			continue
		case lossPercent > 0:
			r.verdict.atMost(name+"a join in s", j.seconds, mostLossyJoin)
		case j.route.Relayed:
			r.verdict.atMost(name+"a relayed join in s", j.seconds, mostRelayedJoin)
		default:
			r.verdict.atMost(name+"a direct join in s", j.seconds, mostDirectJoin)
		}
		seconds, direct = append(seconds, j.seconds), direct+int(one(!j.route.Relayed))
	}
	if lossPercent == 0 && max(p.host, p.player) <= roomsim.Easy {
		r.verdict.atMost(name+"joins by relay", float64(len(seconds)-direct), 0)
	}
	return fmt.Sprintf("%d\t%d\t%.2f\t%.2f", len(seconds), direct, quantile(seconds, 0.5), quantile(seconds, 1)), err
}

// messagesTable has no target over TCP, or on a full link.
func (r *reachRun) messagesTable() ([]string, error) {
	lines := []string{"\t\t" + offerHead + "late\tlate\tdown\tup\tmissing\tclock", "link\troute\t" + offerUnits + "p50 ms\tp99 ms\tKB/s\tKB/s\tinputs %\tp99 ms"}
	lossy := offer{RoundTrip: 50, Loss: 2, Rate: 66, Size: 1100, Way: bothWays}
	full := offer{RoundTrip: 100, Bandwidth: 50, Rate: 66, Size: 1100, Way: downOnly}
	r.seeds = 4
	for _, isWebRTC := range []bool{false, true} {
		for i, route := range []string{"direct", "relay", "TCP", "direct"} {
			p, o := pairing{roomsim.Easy, slices.Concat(routers[1:], routers[1:2])[i], isWebRTC}, []offer{lossy, lossy, lossy, full}[i]
			fmt.Fprintln(r.progress, p, o)
			m := busyMatch{offer: o, length: r.length, notes: true}
			outcomes, err := inBubbles(r.t, r.trials(o.profile()), func(_ int, t trial) (outcome, error) { return over(p.connect, m.play)(t) })
			if err != nil {
				return nil, fmt.Errorf("%v: %w", p, err)
			}
			s := pooledOutcome(outcomes).score()
			if o == lossy && route != "TCP" {
				r.verdict.atMost(p.String()+": p99 lateness in ms", s.LateP99, mostReachLateness)
				r.verdict.atMost(p.String()+": p99 clock error in ms", s.ClockError, mostReachClockError)
			}
			lines = append(lines, fmt.Sprintf("%s\t%s\t%s\t%.0f\t%.0f\t%.1f\t%.1f\t%.2f\t%.3f", p.protocol(), route, o.cells(), s.LateP50, s.LateP99, s.Down, s.Up, s.Missing, s.ClockError))
		}
	}
	return lines, nil
}

// A room is a host, and a home for a player, on an internet of their own.
type room struct {
	internet *roomsim.Internet
	host     *roomlink.Conn
	home     *roomsim.Home
}

func (p pairing) openRoom(hosts, players *netsim.Path) (r room, err error) {
	r.internet = roomsim.New()
	if _, err = r.internet.Start(nil, nil); err == nil {
		r.host, err = roomlink.Host("reach", r.internet.NewHome(p.host, hosts).Options(nil))
	}
	if err != nil {
		r.internet.Close()
		return r, err
	}
	r.home = r.internet.NewHome(p.player, players)
	r.home.IsBrowser = p.isWebRTC
	return r, nil
}

func (r room) join() (*roomlink.Conn, error) {
	return roomlink.Join("reach", r.host.Code(), r.home.Options(nil))
}

func (r room) close() error {
	defer r.internet.Close()
	return r.host.Close()
}

// connect is a transport. The host is beside the rendezvous, so that every route has the path's delay and loss.
func (p pairing) connect(path *netsim.Path) (pair, error) {
	r, err := p.openRoom(nil, path)
	if err != nil {
		return pair{}, err
	}
	client, err := r.join()
	if err != nil {
		return pair{}, errors.Join(err, r.close())
	}
	time.Sleep(joinTime)
	return pair{host: r.host, client: client, path: path, closers: []func() error{r.close}}, nil
}
