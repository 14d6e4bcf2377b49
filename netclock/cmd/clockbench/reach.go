//go:build !js

package main

import (
	"fmt"
	"io"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

func init() {
	commands["reach"] = bench.Command{
		Seeds: 50, Length: time.Minute, Lists: map[string]string{"rooms": "5000"},
		Tables: []bench.Table{{Name: "joins", Measure: joinsTable}, {Name: "messages", Measure: routesTable}, {Name: "server", Measure: rendezvousTable}},
	}
}

var routers = []roomsim.Router{roomsim.Open, roomsim.Easy, roomsim.Hard, roomsim.NoUDP}

// A pairing is the homes of a host and a player.
type pairing struct {
	protocol     string
	host, player roomsim.Router
}

func (p pairing) String() string { return fmt.Sprintf("%s|%v|%v", p.protocol, p.host, p.player) }

// open returns a host on an internet of its own, which is ready for the player.
func (p pairing) open(hosts *netsim.Path) (*roomsim.Room, netclock.Conn) {
	room := &roomsim.Room{Router: p.host}
	host := bench.Get(room.Connect(hosts))
	room.Router, room.IsBrowser = p.player, p.protocol == "WebRTC"
	return room, host
}

// connect is a transport. The host is beside the rendezvous, so that every route has the path's delay and loss.
func (p pairing) connect(t trial) pair {
	room, host := p.open(nil)
	path := t.calmPath()
	defer time.Sleep(joinTime)
	return pair{host: host, client: bench.Get(room.Connect(path)), path: path, rest: []io.Closer{room}}
}

// A timedJoin lasts from the call of Join until the player has the world, and their keys move it. It is zero if they never do.
type timedJoin struct {
	seconds float64
	route   roomlink.Route
}

func startCounting(conn netclock.Conn, input int8) *netplay.Game[int, int8] {
	rules := netplay.Rules[int, int8]{Name: "reach", Step: func(sum *int, t netplay.Turn[int8]) {
		for _, p := range t.Players {
			*sum += int(p.Input)
		}
	}}
	game := bench.Get(netplay.New(bench.Get(netclock.New(bench.Quiet(30))), rules, func() int8 { return input }, nil))
	bench.Must(game.Start(conn))
	return game
}

// timeJoin has the trial's link between any two of the host, the player and the rendezvous. So the relay's route is twice as long.
func (p pairing) timeJoin(t trial) timedJoin {
	hosts := trial{t.link, t.seed + 1<<32}.calmPath()
	room, hostConn := p.open(hosts)
	defer closeAll(hostConn, room)
	hosts.Set(t.link)
	host := startCounting(hostConn, 0)
	defer host.Clock().Stop()
	frames(500*ms, func(time.Duration) { host.Clock().Advance() })

	start := time.Now()
	conn, err := room.Connect(netsim.NewPath(t.link, t.seed))
	if err != nil {
		return timedJoin{}
	}
	defer closeAll(conn)
	player := startCounting(conn, 1)
	defer player.Clock().Stop()
	for ; time.Since(start) < 30*time.Second; time.Sleep(frameLength) {
		host.Clock().Advance()
		player.Clock().Advance()
		predicted, _ := player.Loop().Times()
		at := player.Clock().Rate().Position(predicted)
		if view := player.PlainView(at, at); view.Ready && view.World > 0 {
			route, _ := conn.(*roomlink.Conn).Route(netclock.HostID)
			return timedJoin{time.Since(start).Seconds(), route}
		}
	}
	return timedJoin{}
}

func joinsTable(r *bench.Run) {
	r.Head("link|host|player|loss %|direct|the longest s|relayed|the longest s")
	for _, protocol := range []string{"QUIC", "WebRTC"} {
		for i := range len(routers) * len(routers) {
			p := pairing{protocol, routers[i/len(routers)], routers[i%len(routers)]}
			p.addJoins(r, 0, 1.5, 2.5)
			p.addJoins(r, 5, 10, 10)
		}
	}
}

func (p pairing) addJoins(r *bench.Run, loss, mostDirect, mostRelayed float64) {
	var direct, relayed bench.Series
	for _, j := range bench.OnAllCores(trials(offer{roundTrip: 50 * ms, loss: loss}.link(), r.Seed, r.Seeds), func(t trial) timedJoin {
		return bench.InVirtualTime(r.T, func() timedJoin { return p.timeJoin(t) })
	}) {
		if j.route.Relayed {
			relayed.Add(j.seconds)
		} else if j.seconds > 0 {
			direct.Add(j.seconds)
		}
	}
	r.Row(fmt.Sprint(p, "|", loss), "%d|%.2f|%d|%.2f", len(direct), direct.Quantile(1), len(relayed), relayed.Quantile(1))
	r.None("joins that failed", r.Seeds-len(direct)-len(relayed))
	r.AtMost("the longest direct join in s", direct.Quantile(1), mostDirect)
	if r.AtMost("the longest relayed join in s", relayed.Quantile(1), mostRelayed); loss == 0 && max(p.host, p.player) <= roomsim.Easy {
		r.None("joins by relay", len(relayed))
	}
}

// routesTable has a direct route, the relay, the relay over TCP, and a full link.
func routesTable(r *bench.Run) {
	lossy, full := offer{50 * ms, 2, 0, 66, 1100, bothWays}, offer{100 * ms, 0, 50, 66, 1100, downOnly}
	r.Head("link|host|player|" + offerHead + trafficHead)
	defer func(seeds int) { r.Seeds = seeds }(r.Seeds)
	r.Seeds = min(r.Seeds, 4)
	for _, protocol := range []string{"QUIC", "WebRTC"} {
		for i, router := range []roomsim.Router{roomsim.Easy, roomsim.Hard, roomsim.NoUDP, roomsim.Easy} {
			p, m := pairing{protocol, roomsim.Easy, router}, busyMatch{offer: []offer{lossy, lossy, lossy, full}[i], length: r.Length, notes: true}
			s := m.score(r, p.connect)
			r.Row(fmt.Sprint(p, "|", m), "%v", s)
			r.AtMost("the p99 lateness in ms", s.lateP99, map[offer]float64{lossy: 50, full: 200}[m.offer])
			r.AtMost("the p99 clock error in ms", s.clockError, 2)
		}
	}
}
