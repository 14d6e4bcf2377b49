//go:build !js

package matchserver_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/matchserver"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A farm is a server and its players on real QUIC in virtual time, where each player has an address of its own.
type farm struct {
	*testing.T
	*server
	router  simnet.PerfectRouter
	sockets int
	home    byte // if not 0, that of all next players
	log     logBook

	mu   sync.Mutex
	ends map[string]ending
}

type ending struct {
	world
	fault error
}

func onFarm(t *testing.T, options matchserver.Options, setup func(*match) error, test func(*farm)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f, unstuck := &farm{T: t, ends: map[string]ending{}}, make(chan struct{})
		options.Host.Link.PacketConn, options.Logger = linktest.CloseLater(t, f.socket()), slog.New(slog.NewTextHandler(&f.log, nil))
		var err error
		f.server, err = matchserver.Listen(rules(unstuck), func(m *match) error {
			m.OnEnd = func(last world, fault error) {
				f.mu.Lock()
				defer f.mu.Unlock()
				f.ends[m.Code] = ending{last, fault}
			}
			return setup(m)
		}, &options)
		linktest.Must(t, err)
		linktest.CloseLater(t, f.server)
		defer close(unstuck)
		test(f)
	})
}

func (f *farm) socket() net.PacketConn {
	f.sockets++
	ip := net.IP{10, 0, byte(f.sockets >> 8), byte(f.sockets)}
	if f.home != 0 {
		ip = net.IP{10, 1, 0, f.home}
	}
	return simnet.NewBlockingSimConn(&net.UDPAddr{IP: ip, Port: 4000 + f.sockets}, &f.router)
}

// dial does what roomlink does once it knows the server.
func (f *farm) dial(room, data string) (*peers.Client, *netsim.Path) {
	target, err := address.Parse(f.JoinString(), "")
	linktest.Must(f, err)
	path := netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: 10 * time.Millisecond}), 0)
	dialer, err := quicnet.NewDialer(target, quicnet.Options{PacketConn: linktest.CloseLater(f, path.Wrap(f.socket()))})
	linktest.Must(f, err)
	f.Cleanup(dialer.Close)
	return linktest.CloseLater(f, peers.Connect(dialer.Dial, peers.ClientOptions{Room: room, JoinData: []byte(data), Reconnect: time.Minute})), path
}

func (f *farm) join(room, data string) (p *player, code string) {
	f.Helper()
	conn, _ := f.dial(room, data)
	linktest.Must(f, conn.Wait(f.Context()))
	return play(f.T, conn, nil).awaitSeat(f.T), conn.Room()
}

func (f *farm) wantRefusal(room, data string, want error) {
	f.Helper()
	conn, _ := f.dial(room, data)
	if err := errors.Join(conn.Wait(f.Context()), conn.Close()); !errors.Is(err, want) {
		f.Errorf("asking for %q with %q: %v, want %v", room, data, err, want)
	}
}

func (f *farm) endOf(code string) (e ending, hasEnded bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e, hasEnded = f.ends[code]
	return e, hasEnded
}

func (f *farm) wantStatus(path string, code int, lines ...string) {
	f.Helper()
	answer := httptest.NewRecorder()
	f.Status().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	for _, line := range lines {
		if answer.Code != code || !strings.Contains(answer.Body.String(), line) {
			f.Errorf("%s: status %d, and no %q", path, answer.Code, line)
		}
	}
}

func TestThoseWhoAskAtOnceMeetAndNoMatchIsOverfilled(t *testing.T) {
	onFarm(t, matchserver.Options{}, forFour, func(f *farm) {
		_, private := f.join(signal.NewRoom, "")
		var conns []*peers.Client
		for range 18 {
			conn, _ := f.dial(signal.OpenRoom, "")
			conns = append(conns, conn)
		}
		time.Sleep(20 * time.Second) // a game may load for long before it starts
		sizes := map[string]int{}
		for _, conn := range conns {
			play(f.T, conn, nil).awaitSeat(f.T)
			sizes[conn.Room()]++
		}
		var got []int
		for _, m := range f.List()[1:] {
			if got = append(got, sizes[m.Code]); m.Players != sizes[m.Code] || m.Vacancies != 4-m.Players || !m.IsOpen {
				f.Errorf("%d have come to %+v", sizes[m.Code], m)
			}
		}
		if !slices.Equal(got, []int{4, 4, 4, 4, 2}) || sizes[private] > 0 {
			f.Errorf("the matches have %v players", got)
		}
	})
}

func TestQuickPlayPassesOverAKeptPlaceALockAndARefusal(t *testing.T) {
	onFarm(t, matchserver.Options{}, func(m *match) error {
		kind := string(m.AskedBy.Data)
		m.Options.MaxPlayers, m.OnStart = 2, func(g *netplay.Game[world, uint8]) error {
			g.Clock().OnTick(func(s netclock.Step) { _ = g.Lock(kind == "locked" && s.Tick > 30) })
			return nil
		}
		m.Admit = func(r netclock.JoinRequest) error {
			if string(r.Data) != kind {
				return netclock.ErrPassword
			}
			return nil
		}
		return nil
	}, func(f *farm) {
		_, first := f.join(signal.OpenRoom, "")
		conn, path := f.dial(signal.OpenRoom, "")
		away := play(f.T, conn, nil).awaitSeat(f.T)
		_, locked := f.join(signal.OpenRoom, "locked")
		path.Cut(20 * time.Second)
		time.Sleep(15 * time.Second)
		for _, kind := range []string{"", "locked", "expert"} {
			if _, code := f.join(signal.OpenRoom, kind); code == first || code == locked {
				f.Errorf("%q has come to %s", kind, code)
			}
		}
		f.wantRefusal(first, "expert", netclock.ErrPassword)
		time.Sleep(20 * time.Second)
		away.order("back")
		if time.Sleep(time.Second); conn.Room() != first || conn.ID() != 3 || !slices.Equal(away.look().Orders, []string{"back"}) {
			f.Errorf("it is peer %d in %s, with %+v", conn.ID(), conn.Room(), away.look())
		}
	})
}

func TestAMatchEndsAWhileAfterItsLastPlayerHasGone(t *testing.T) {
	onFarm(t, matchserver.Options{}, forFour, func(f *farm) {
		quitter, quit := f.join(signal.NewRoom, "")
		conn, path := f.dial(signal.NewRoom, "")
		play(f.T, conn, nil).awaitSeat(f.T)
		quitter.order("remember me")
		time.Sleep(time.Second)
		linktest.Must(f, quitter.Close())
		path.Cut(time.Hour)
		start := time.Now()
		for _, step := range []struct {
			at      time.Duration
			matches int
		}{{59 * time.Second, 2}, {61 * time.Second, 1}, {128 * time.Second, 1}, {135 * time.Second, 0}} { // a timeout, a kept place, and the same minute
			if time.Sleep(time.Until(start.Add(step.at))); len(f.List()) != step.matches {
				f.Errorf("after %v: %+v", step.at, f.List())
			}
		}
		if end, _ := f.endOf(quit); end.fault != nil || !slices.Equal(end.Orders, []string{"remember me"}) {
			f.Errorf("its end: %+v", end)
		}
		f.wantRefusal(quit, "", peers.ErrNoRoom)
	})
}

func TestTheServersOwnCodeMakesAndEndsMatches(t *testing.T) {
	onFarm(t, matchserver.Options{}, forFour, func(f *farm) {
		code, err := f.Make(func(m *match) error {
			m.Rules.Mode, m.Rules.Start, m.IsOpen = netplay.Lockstep, func() world { return world{Orders: []string{"final"}} }, true
			return nil
		})
		linktest.Must(f, err)
		p, found := f.join(signal.OpenRoom, "")
		if !f.End(strings.ToLower(code), "time is up") || found != code || f.End(code, "") {
			f.Errorf("it has made %s, and the player is in %s", code, found)
		}
		time.Sleep(time.Second)
		if end, _ := f.endOf(code); !errors.Is(p.look().err, netclock.ErrHostLeft) || !strings.Contains(fmt.Sprint(p.look().err), "time is up") || end.Orders[0] != "final" {
			f.Errorf("the player has %v, and the server %+v", p.look().err, end)
		}
		if _, err := f.Make(func(m *match) error { m.Options.MaxPlayers = -1; return nil }); !errors.Is(err, netclock.ErrConfig) || len(f.List()) > 0 {
			f.Errorf("a bad option: %v", err)
		}
	})
}

func TestATroubledMatchStopsNoOther(t *testing.T) {
	for trouble, c := range map[string]struct {
		fault       error
		log, metric string
	}{
		"panic":   {netplay.ErrPanic, "as ordered", `faults_total{cause="panic"} 1`},
		"handler": {netplay.ErrPanic, "in a handler", `faults_total{cause="panic"} 1`},
		"hang":    {matchserver.ErrStuck, "is stuck", `faults_total{cause="stuck"} 1`},
		"grow":    {netclock.ErrLimit, "MaxStateSize", `faults_total{cause="limit"} 1`},
		"flood":   {nil, "passing a limit", "over_limit_total 1"},
	} {
		onFarm(t, matchserver.Options{}, func(m *match) error {
			m.OnStart = func(g *netplay.Game[world, uint8]) error {
				g.Clock().OnAdvance(func() {
					if w, _ := g.Confirmed(); slices.Contains(w.Orders, "handler") {
						panic("in a handler")
					}
				})
				return nil
			}
			return nil
		}, func(f *farm) {
			bystander, _ := f.join(signal.NewRoom, "")
			culprit, code := f.join(signal.NewRoom, "")
			bystander.order("mine")
			culprit.order(trouble)
			for i := 0; trouble == "flood" && i < 1000; i++ {
				for range 20 {
					_ = culprit.Send(netclock.HostID, []byte("more"))
				}
				time.Sleep(time.Millisecond)
			}
			time.Sleep(12 * time.Second)
			bystander.wantEveryTick(f.T)
			end, _ := f.endOf(code)
			if !errors.Is(end.fault, c.fault) || culprit.look().err == nil || !slices.Equal(bystander.look().Orders, []string{"mine"}) {
				f.Errorf("%s: the fault is %v, its player has %v, and another match %v", trouble, end.fault, culprit.look().err, bystander.look().Orders)
			}
			if log := f.log.String(); !strings.Contains(log, c.log) || !strings.Contains(log, "match=2") || strings.Contains(log, code) {
				f.Errorf("%s: the log is\n%s", trouble, log)
			}
			f.wantStatus("/metrics", http.StatusOK, c.metric, "matchserver_players 1\n")
			f.join(signal.NewRoom, "")
		})
	}
}

func TestATicketOfOneMatchIsWorthlessInAnother(t *testing.T) {
	onFarm(t, matchserver.Options{}, forFour, func(f *farm) {
		victim, code := f.join(signal.NewRoom, "")
		target, _ := address.Parse(f.JoinString(), "")
		dialer, err := quicnet.NewDialer(target, quicnet.Options{PacketConn: linktest.CloseLater(f, f.socket())})
		linktest.Must(f, err)
		defer dialer.Close()
		greet := func(hello []byte) (welcome []byte) {
			session, err := dialer.Dial(f.Context())
			linktest.Must(f, err)
			defer session.Close(peers.Reason{})
			_, _ = session.Write(append([]byte{1, 0, 0, 0, byte(len(hello))}, hello...))
			welcome = make([]byte, 100)
			_, err = session.Read(welcome)
			linktest.Must(f, err)
			return welcome[5 : 5+28] // as far as the room
		}
		own := greet([]byte("\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" + signal.NewRoom))
		if other := greet(append(own, code...)); netclock.PeerID(own[4]) != victim.ID() || other[4] == own[4] {
			f.Errorf("as peer %d it has become %d", own[4], other[4])
		}
		victim.wantEveryTick(f.T)
	})
}

func TestTheLimitsHoldForAllMatchesTogether(t *testing.T) {
	options := matchserver.Options{MaxMatches: 4, MatchesPerAddress: 2}
	options.Host.Link.Limits = netclock.Limits{MaxPeers: 6, MaxPerAddress: 3}
	options.Host.Link.Admit = func(r netclock.JoinRequest) error {
		if len(r.Data) > 0 {
			return netclock.ErrPassword
		}
		return nil
	}
	onFarm(t, options, forFour, func(f *farm) {
		f.home = 1
		f.wantRefusal(signal.NewRoom, "wrong", netclock.ErrPassword)
		_, code := f.join(signal.NewRoom, "")
		f.join(signal.NewRoom, "")
		f.wantRefusal(signal.NewRoom, "", peers.ErrBusy)
		f.join(code, "")
		f.wantRefusal(code, "", netclock.ErrFull)
		f.home = 0
		f.join(signal.NewRoom, "")
		f.join("", "")
		f.wantRefusal(signal.OpenRoom, "", peers.ErrBusy)
		last, _ := f.join("", "")
		f.wantRefusal(code, "", netclock.ErrFull)
		if _, err := f.Make(nil); !errors.Is(err, netclock.ErrLimit) || last.ID() != 3 {
			f.Errorf("one more match: %v; the second by the join string is peer %d", err, last.ID())
		}
		f.wantStatus("/metrics", http.StatusOK, "matchserver_matches 4\n", "matchserver_players 6\n", `refusals_total{reason="full"} 2`, `{reason="admit"} 1`)
		linktest.Must(f, last.Close())
		time.Sleep(time.Second)
		f.join(code, "")
	})
}

func TestGuessingCodesIsSlow(t *testing.T) {
	onFarm(t, matchserver.Options{}, forFour, func(f *farm) {
		f.home = 1
		start := time.Now()
		for range 40 {
			f.wantRefusal("KD4M-7TWP", "", peers.ErrNoRoom)
		}
		if took := time.Since(start); took < 19*time.Second {
			f.Errorf("40 guesses took %v", took)
		}
	})
}

func TestADrainLetsTheMatchesFinishAndTellsTheirPlayers(t *testing.T) {
	onFarm(t, matchserver.Options{}, forFour, func(f *farm) {
		stayer, long := f.join(signal.OpenRoom, "")
		leaver, short := f.join(signal.NewRoom, "")
		f.wantStatus("/healthz", http.StatusOK, "ok")
		start, took := time.Now(), make(chan time.Duration)
		go func() {
			f.Drain()
			took <- time.Since(start)
		}()
		time.Sleep(5 * time.Second)
		linktest.Must(f, leaver.Close())
		f.wantStatus("/healthz", http.StatusServiceUnavailable, "draining")
		f.wantRefusal(signal.OpenRoom, "", peers.ErrBusy)
		friend, _ := f.join(long, "")
		time.Sleep(time.Until(start.Add(10 * time.Second)))
		for _, p := range []*player{stayer, friend} {
			if p.wantEveryTick(f.T); (p.look().closesIn - 15*time.Second).Abs() > 200*time.Millisecond {
				f.Errorf("it is told %v", p.look().closesIn)
			}
		}
		if _, hasEnded := f.endOf(short); !hasEnded {
			f.Error("an empty match goes on")
		}
		if took := <-took; took < 25*time.Second || took > 26*time.Second {
			f.Errorf("it took %v", took)
		}
		time.Sleep(time.Second)
		if end, _ := f.endOf(long); end.Steps < 25*30 || !errors.Is(stayer.look().err, netclock.ErrHostLeft) {
			f.Errorf("the last world is %+v, and its player has %v", end, stayer.look().err)
		}
	})
}

func TestAStuckMatchGetsNoNewcomerAndHoldsUpNoClose(t *testing.T) {
	onFarm(t, matchserver.Options{}, forFour, func(f *farm) {
		culprit, stuck := f.join(signal.OpenRoom, "")
		culprit.order("hang")
		time.Sleep(3 * time.Second)
		f.join(signal.OpenRoom, "")
		start := time.Now()
		linktest.Must(f, f.Close())
		if end, _ := f.endOf(stuck); time.Since(start) > time.Second || !errors.Is(end.fault, matchserver.ErrStuck) {
			f.Errorf("it has closed after %v, with %v", time.Since(start), end.fault)
		}
	})
}

func TestTenThousandMatchesLeaveNothingBehind(t *testing.T) {
	onFarm(t, matchserver.Options{}, func(m *match) error {
		m.OnEnd, m.Linger = nil, 100*time.Millisecond
		return nil
	}, func(f *farm) {
		churn := func(matches int) (goroutines int, bytes int64) {
			for i := range matches {
				code, err := f.Make(nil)
				if linktest.Must(f, err); i%2 == 0 {
					f.End(code, "")
				}
				time.Sleep(5 * time.Millisecond)
			}
			time.Sleep(time.Minute)
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return runtime.NumGoroutine(), int64(stats.HeapAlloc)
		}
		goroutinesBefore, bytesBefore := churn(200)
		if goroutines, bytes := churn(long.Or(10_000, 1000)); goroutines > goroutinesBefore || bytes-bytesBefore > 100_000 {
			f.Errorf("%d more goroutines, and %d more bytes", goroutines-goroutinesBefore, bytes-bytesBefore)
		}
	})
}
